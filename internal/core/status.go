package core

import (
	"os"
	"slices"
	"sync"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/driver"
)

// status is where one node's kernels report. Each node in flight has its own, so a
// fault is laid to the right op and disturbs no other. One that reported nothing is
// as good as new, so the good path costs no command.
type status struct {
	pool     *statusPool
	onDevice driver.Region // an abi.Status that points to report
	mapped   driver.Region // the abi.Report
	dirty    bool          // onDevice must be written before it is used
}

const (
	statusSize = int(unsafe.Sizeof(abi.Status{}))
	reportSize = int(unsafe.Sizeof(abi.Report{}))
	// statusSlab is how many statuses are made at a time, which takes a round trip.
	statusSlab = 2048
)

func pointerTo[T any](bytes []byte) *T { return (*T)(unsafe.Pointer(unsafe.SliceData(bytes))) }

// statusPool holds the statuses that are not in use. They last until the device closes.
type statusPool struct {
	mu   sync.Mutex
	idle []*status
}

// giveBack goes in reverse, so that the same ops get the same statuses again.
func giveBack(statuses []*status) {
	for _, st := range slices.Backward(statuses) {
		st.pool.mu.Lock()
		st.pool.idle = append(st.pool.idle, st)
		st.pool.mu.Unlock()
	}
}

// takeStatus returns one that lasts until the release.
func (s *submission) takeStatus() (*status, error) {
	for p := &s.device.statuses; ; {
		p.mu.Lock()
		st, ok := popLast(&p.idle)
		p.mu.Unlock()
		if ok {
			s.statuses = append(s.statuses, st)
			return st, nil
		}
		if err := s.device.makeStatuses(); err != nil {
			return nil, err
		}
	}
}

func (d *Device) makeStatuses() error {
	onDevice, err := d.take(driver.DeviceLocal, statusSlab*statusSize)
	if err != nil {
		return err
	}
	mapped, err := d.take(driver.Mapped, statusSlab*reportSize)
	if err != nil {
		d.memory.give(onDevice)
		return err
	}
	clear(mapped.Host())
	made, images := make([]*status, statusSlab), make([]abi.Status, statusSlab)
	for i := range made {
		made[i] = &status{&d.statuses, onDevice.Slice(i*statusSize, statusSize), mapped.Slice(i*reportSize, reportSize), false}
		images[i].Report = made[i].mapped.Address()
	}
	if err := d.runNested(setupStep(appendUpdates(nil, onDevice.Region, bytesOf(images)))); err != nil {
		d.memory.give(onDevice)
		d.memory.give(mapped)
		return err
	}
	giveBack(made)
	return nil
}

// printLog is the log that a submission's nodes take turns to fill.
type printLog struct {
	*abi.Log
	address uint64
}

// report gives n a status, and writes to image the abi.Status that its kernels must find.
func (s *submission) report(n *node, prints bool, image *abi.Status) (err error) {
	if n.status, err = s.takeStatus(); err != nil {
		return err
	}
	*image = abi.Status{Report: n.status.mapped.Address()}
	if !prints {
		return nil
	}
	if s.log.Log == nil {
		e, err := s.scratch(driver.Mapped, int(unsafe.Sizeof(abi.Log{})))
		if err != nil {
			return err
		}
		clear(e.Host())
		s.log = printLog{pointerTo[abi.Log](e.Host()), e.Address()}
	}
	n.log, image.Log = s.log.Log, s.log.address
	return nil
}

// collectReport writes out the prints of a node that has ended, and returns its
// fault, unless it has failed in some other way.
func (n *node) collectReport() (fault abi.Fault, found bool) {
	if n.status == nil {
		return n.nativeFault()
	}
	report := pointerTo[abi.Report](n.status.mapped.Host())
	sound := n.failure == nil && report.Site == 0 && n.log == nil
	if n.stage == nil { // a replay has an abi.Status of its own
		n.status.dirty = !sound
	}
	if sound {
		return fault, false
	}
	defer clear(n.status.mapped.Host())
	if n.log != nil {
		// As with fmt.Printf on the CPU, a broken standard output fails no launch.
		_ = n.log.Drain(os.Stdout, report, func(tag uint32) *abi.Program { return &n.launches[tag].program.Program.Program })
	}
	if n.failure != nil || report.Site == 0 {
		return fault, false
	}
	l := &n.launches[report.Tag]
	return l.program.Fault(report, l.whole), true
}
