package core

import (
	"os"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/driver"
)

// status is where one submission's launches report. As nothing else shares it, a
// fault goes to the Run that caused it; as the launches run in order, the
// earliest one's fault is the one kept.
type status struct {
	onDevice lease // an abi.Status
	mailbox  lease
	log      lease // an abi.Log, held only by a submission that prints

	wanted bool // by a launch of this submission
	clean  bool // the device's copy is as the mailbox's image, and nothing is reported
}

// mailbox is the part of a status in Mapped memory.
type mailbox struct {
	image  abi.Status // copied to the device to reset it
	report abi.Report
}

const statusSize = int(unsafe.Sizeof(abi.Status{}))

func hostPointer[T any](l lease) *T { return (*T)(unsafe.Pointer(unsafe.SliceData(l.Host()))) }

// reserve returns the address of the abi.Status for a launch of p.
func (st *status) reserve(d *Device, p *abi.Program) (address uint64, err error) {
	if st.onDevice.block == nil {
		if st.onDevice, err = d.take(driver.DeviceLocal, statusSize); err != nil {
			return 0, err
		}
	}
	if st.mailbox.block == nil {
		if st.mailbox, err = d.take(driver.Mapped, int(unsafe.Sizeof(mailbox{}))); err != nil {
			return 0, err
		}
	}
	if len(p.Prints) > 0 && st.log.block == nil {
		if st.log, err = d.take(driver.Mapped, int(unsafe.Sizeof(abi.Log{}))); err != nil {
			return 0, err
		}
		clear(st.log.Host())
		st.clean = false
	}
	st.wanted = true
	return st.onDevice.Address(), nil
}

// prepare adds to s the command that resets the status, if one is needed.
func (st *status) prepare(s *submission) {
	if !st.wanted {
		return
	}
	if !st.clean {
		box := hostPointer[mailbox](st.mailbox)
		*box = mailbox{image: abi.Status{Report: st.mailbox.Address() + uint64(unsafe.Offsetof(box.report))}}
		if st.log.block != nil {
			box.image.Log = st.log.Address()
		}
		s.copy(st.onDevice.Slice(0, statusSize), st.mailbox.Slice(0, statusSize))
	}
	st.clean = false // until collect has seen otherwise
}

// collect writes out the prints of launches that have ended, and returns their fault.
func (st *status) collect(launches []launched) (fault abi.Fault, found bool) {
	if !st.wanted {
		return fault, false
	}
	report := &hostPointer[mailbox](st.mailbox).report
	if st.log.block != nil {
		// As with fmt.Printf on the CPU, a broken standard output fails no launch.
		_ = hostPointer[abi.Log](st.log).Drain(os.Stdout, report, func(tag uint32) *abi.Program {
			return &launches[tag].program.Program.Program
		})
	}
	if report.Site == 0 {
		st.clean = st.log.block == nil
		return fault, false
	}
	l := launches[report.Tag]
	return l.program.Fault(report, l.grid), true
}

func (st *status) release(d *Device) {
	if st.log.block != nil {
		d.memory.give(st.log)
	}
	st.log, st.wanted = lease{}, false
}
