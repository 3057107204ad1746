package planner

import (
	"fmt"
	"slices"

	"github.com/weft-gpu/weft/cluster/internal/region"
	"github.com/weft-gpu/weft/cluster/plan"
)

// bufferStep is the part of a step that concerns one buffer.
type bufferStep struct {
	*step
	operand operand
	buffer  *Buffer
	state   *state
}

// want is what a store must be given before the chunks run.
type want struct {
	store  plan.Store
	region region.Region
}

func (s *bufferStep) plan() error {
	if err := s.checkWrites(); err != nil {
		return err
	}
	s.allocate()
	wants := s.bindViews()
	s.send()
	if err := s.fetch(wants); err != nil {
		return err
	}
	if s.operand.isWritten() {
		s.write()
	}
	return nil
}

func (s *bufferStep) checkWrites() error {
	for _, c := range s.chunks {
		writes := s.operand.of(c).writes
		for _, other := range s.operand.writers(writes) {
			if both := writes.Meet(s.operand.of(other).writes); other != c && len(both) > 0 {
				return fmt.Errorf("overlapping writes: chunks %v and %v may both write %v of buffer %q", c.box, other.box, both, s.buffer.Name)
			}
		}
	}
	return nil
}

// allocate gives each view one store on each device, for all of that device's chunks.
func (s *bufferStep) allocate() {
	for device, old := range s.state.stores {
		stores := old
		for view := range s.task.Buffers {
			var box region.Box
			for i, c := range s.chunks {
				switch u := c.views[view]; {
				case !s.operand.isView(view) || s.Chunks[i].Device != device:
				case s.task.OnHost:
					box = box.Join(region.Bounds(u.writes))
				default:
					box = box.Join(u.bounds())
				}
			}
			stores = grown(stores, box)
		}
		s.state.stores[device] = stores
		for _, box := range stores {
			if !slices.Contains(old, box) {
				s.Allocate = append(s.Allocate, s.storeOf(device, box))
			}
		}
		for _, box := range old {
			if !slices.Contains(stores, box) {
				s.replace(plan.Store{Buffer: s.buffer.Buffer, Box: box, Device: device})
			}
		}
	}
}

// grown returns stores of which one holds box. That one swallows all that it overlaps.
func grown(stores []region.Box, box region.Box) []region.Box {
	if box.Empty() || slices.ContainsFunc(stores, func(store region.Box) bool { return store.Holds(box) }) {
		return stores
	}
	stores = slices.Clone(stores)
	for {
		i := slices.IndexFunc(stores, box.Overlaps)
		if i < 0 {
			return append(stores, box)
		}
		box = box.Join(stores[i])
		stores = slices.Delete(stores, i, i+1)
	}
}

func (s *bufferStep) replace(old plan.Store) {
	for _, box := range s.state.held[old.Device].Meet(region.Of(old.Box)) {
		s.Moves = append(s.Moves, plan.Copy{To: s.storeOf(old.Device, box), From: old, Box: box})
	}
	s.Free = append(s.Free, old)
}

// storeOf returns the store that holds a box.
func (s *bufferStep) storeOf(device int, box region.Box) plan.Store {
	stores := s.state.stores[device]
	return plan.Store{Buffer: s.buffer.Buffer, Box: stores[slices.IndexFunc(stores, box.Overlaps)], Device: device}
}

// bindViews fills in the chunks' views, and returns what their stores lack.
func (s *bufferStep) bindViews() (wants []want) {
	for i, c := range s.chunks {
		device := s.Chunks[i].Device
		for view, u := range c.views {
			box := u.bounds()
			if !s.operand.isView(view) || box.Empty() {
				continue
			}
			w := want{region: u.needs}
			if s.task.OnHost {
				w.store = s.temporary(device, u)
			} else {
				w = want{s.storeOf(device, box), u.needs.Minus(s.state.held[device])}
			}
			s.Chunks[i].Views[view] = plan.View{Part: plan.Part{Store: w.store, Box: box}, Writes: len(u.writes) > 0}
			s.waits[i] = s.waits[i] || len(w.region) > 0
			if j := slices.IndexFunc(wants, func(other want) bool { return other.store == w.store }); j >= 0 {
				wants[j].region = wants[j].region.Union(w.region)
			} else {
				wants = append(wants, w)
			}
		}
	}
	return wants
}

// temporary returns host memory for a view, whose writes go on to a device. Keeping it
// would let a program that reads a buffer piece by piece gather all of it on every rank.
func (s *bufferStep) temporary(device int, u use) plan.Store {
	s.temporaries++
	store := plan.Store{Buffer: s.buffer.Buffer, Box: u.bounds(), Temporary: s.temporaries}
	s.Allocate, s.Free = append(s.Allocate, store), append(s.Free, store)
	for _, box := range u.writes {
		s.Results = append(s.Results, plan.Copy{To: s.storeOf(device, box), From: store, Box: box})
	}
	return store
}

// locate returns where the rank's devices hold r, and the rest of it.
func (s *bufferStep) locate(r region.Region) (parts []plan.Part, rest region.Region) {
	for device, held := range s.state.held {
		for _, store := range s.state.stores[device] {
			for _, box := range r.Meet(held).Meet(region.Of(store)) {
				parts = append(parts, plan.Part{Store: s.storeOf(device, box), Box: box})
			}
		}
		r = r.Minus(held)
	}
	return parts, r
}

// send gives other ranks what they need of this one's writes, unless they have it.
func (s *bufferStep) send() {
	var needed shares
	for _, c := range s.operand.users(s.state.owned) {
		if rank := c.device / s.Devices; rank != s.Rank {
			needed.add(rank, s.operand.of(c).needs.Meet(s.state.owned).Minus(s.state.sent.of(rank)))
		}
	}
	for _, share := range needed {
		for _, box := range share.region {
			parts, _ := s.locate(region.Of(box))
			s.Sends = append(s.Sends, plan.Message{Peer: share.rank, Buffer: s.buffer.Buffer, Box: box, Parts: parts})
		}
		if !s.task.OnHost {
			s.state.sent.add(share.rank, share.region)
		}
	}
}

// fetch meets wants from the rank's own devices, or else from the ranks that wrote last.
func (s *bufferStep) fetch(wants []want) error {
	var lacking region.Region
	remote := make([]region.Region, len(wants))
	for i, w := range wants {
		var parts []plan.Part
		parts, remote[i] = s.locate(w.region)
		for _, part := range parts {
			s.Copies = append(s.Copies, plan.Copy{To: w.store, From: part.Store, Box: part.Box})
		}
		lacking = lacking.Union(remote[i])
	}
	owners, unwritten := s.state.owners(lacking, s.Devices)
	for _, c := range s.chunks {
		if bad := s.operand.of(c).reads.Meet(unwritten); len(bad) > 0 {
			return fmt.Errorf("chunk %v reads %v of buffer %q, which nobody has written", c.box, bad, s.buffer.Name)
		}
	}
	for _, share := range owners {
		for _, box := range share.region {
			m := plan.Message{Peer: share.rank, Buffer: s.buffer.Buffer, Box: box}
			for i, w := range wants {
				for _, part := range remote[i].Meet(region.Of(box)) {
					m.Parts = append(m.Parts, plan.Part{Store: w.store, Box: part})
				}
			}
			s.Receives = append(s.Receives, m)
		}
	}
	for _, w := range wants {
		if held := &s.state.held[w.store.Device]; !s.task.OnHost {
			*held = held.Union(w.region.Minus(unwritten))
		}
	}
	return nil
}

// write leaves each chunk's device with the only copy of what it writes.
func (s *bufferStep) write() {
	state := s.state
	for device, held := range state.held {
		state.held[device] = held.Minus(s.operand.written(held))
	}
	lost := s.operand.written(state.owned)
	state.owned, state.sent = state.owned.Minus(lost), state.sent.without(func(region.Region) region.Region { return lost })
	for i, c := range s.chunks {
		writes, held := s.operand.of(c).writes, &state.held[s.Chunks[i].Device]
		*held, state.owned = held.Union(writes), state.owned.Union(writes)
	}
	state.noteWriter(s.operand, s.buffer.Box, s.Devices)
}
