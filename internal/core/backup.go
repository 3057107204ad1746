package core

import (
	"cmp"
	"errors"
	"slices"

	"github.com/weft-gpu/weft/internal/driver"
	"github.com/weft-gpu/weft/internal/order"
)

// footprint is the parts of users' buffers that some ops use.
type footprint struct{ read, written []access }

// add takes in a submission that has been planned and built.
func (f *footprint) add(s *submission) {
	note := func(a access, reads, writes bool) {
		if a.Lo == a.Hi || !slices.Contains(s.used, a.Of) {
			return
		}
		if reads {
			f.read = append(f.read, a)
		}
		if writes {
			f.written = append(f.written, a)
		}
	}
	for i := range s.nodes {
		n := &s.nodes[i]
		if n.launch == 0 {
			for _, a := range n.accesses {
				note(a, a.Mode != order.Overwrite, a.Mode != order.Read)
			}
			continue
		}
		// Its accesses do not tell whether it reads what it writes.
		l := &s.launches[n.launch-1]
		note(l.sizes.as(order.Read), true, false)
		for j, use := range l.program.Params {
			note(l.args[j].as(order.Read), use.Reads, use.Writes)
		}
	}
}

// joined returns the same bytes as parts, with none twice.
func joined(parts []access) (runs []access) {
	byPlace := func(a, b access) int {
		return cmp.Or(cmp.Compare(a.Of.lease.Address(), b.Of.lease.Address()), cmp.Compare(a.Lo, b.Lo))
	}
	for _, a := range slices.SortedFunc(slices.Values(parts), byPlace) {
		if last := len(runs) - 1; last >= 0 && runs[last].Of == a.Of && a.Lo <= runs[last].Hi {
			runs[last].Hi = max(runs[last].Hi, a.Hi)
		} else {
			runs = append(runs, a)
		}
	}
	return runs
}

// backup is a copy of what some ops write.
type backup struct {
	device *Device
	copies []*owner
	all    []Op // that put it back
	inputs []Op // those of them whose bytes the ops also read
}

func (d *Device) save(f *footprint) (_ *backup, err error) {
	b := &backup{device: d}
	defer func() {
		if err != nil {
			b.free()
		}
	}()
	// What has been freed since it was planned was an op's own temporary memory.
	written := slices.DeleteFunc(f.written, func(a access) bool { return a.Of.state.Load()&freedFlag != 0 })
	var saves []Op
	for _, a := range joined(written) {
		size := a.Hi - a.Lo
		o, err := d.allocate(driver.DeviceLocal, size, false)
		if errors.Is(err, driver.ErrOutOfMemory) {
			o, err = d.allocate(driver.Staging, size, false)
		}
		if err != nil {
			return nil, err
		}
		original := span{owner: &owner{storage: a.Of, borrowed: true}, offset: a.Lo - a.Of.lease.Offset, size: size, len: size}
		spare := span{owner: o, size: size, len: size}
		back := Op{&copyStep{original, spare}}
		b.copies, b.all, saves = append(b.copies, o), append(b.all, back), append(saves, Op{&copyStep{spare, original}})
		if slices.ContainsFunc(f.read, func(r access) bool { return r.Of == a.Of && r.Lo < a.Hi && a.Lo < r.Hi }) {
			b.inputs = append(b.inputs, back)
		}
	}
	return b, d.runNested(sequenceStep(saves))
}

// restore is b's last use.
func (b *backup) restore() error {
	defer b.free()
	return b.device.runNested(sequenceStep(b.all))
}

func (b *backup) free() {
	for _, o := range b.copies {
		o.cleanup.Stop()
		o.free()
	}
}
