package core

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/weft-gpu/weft/internal/kernel"
)

// Consecutive launches of a batch become one where no item touches what another writes.
// That saves launches, and what one kernel stores stays in registers for the next.

// Bounds on a fused kernel, which keep its registers and its compile time moderate.
const (
	maxFusedParts  = 16
	maxFusedCost   = 1024 // instructions
	maxFusedParams = 48
)

// fusion is a run of launches that is being gathered.
type fusion struct {
	launches     []*launch
	cost, params int
}

// fuse replaces the nodes of postponed launches, whose variants are chosen, with fewer.
func (s *submission) fuse(list []postponed) ([]postponed, error) {
	var run fusion
	var gone []int // nodes
	kept := list[:0]
	for i := 0; i < len(list); {
		n, err := s.gather(&run, list[i:])
		if err == nil && n > 1 {
			err = s.join(run.launches)
		}
		if err != nil {
			return nil, err
		}
		p := list[i]
		if p.node -= len(gone); n > 1 {
			p.kernel = run.launches[0].slot
		}
		for j := 1; j < n; j++ {
			gone = append(gone, list[i+j].node)
		}
		kept, i = append(kept, p), i+max(n, 1)
	}
	if s.fusedAway = len(gone); len(gone) > 0 {
		nodes := s.nodes[:0]
		for i, n := range s.nodes {
			if _, found := slices.BinarySearch(gone, i); !found {
				nodes = append(nodes, n)
			}
		}
		clear(s.nodes[len(nodes):])
		s.nodes = nodes
	}
	return kept, nil
}

// gather fills run from the start of list, and returns its length.
func (s *submission) gather(run *fusion, list []postponed) (int, error) {
	*run = fusion{launches: run.launches[:0]}
	for i, p := range list[:min(len(list), maxFusedParts)] {
		n := &s.nodes[p.node]
		if p.foreign != nil || p.node != list[0].node+i || n.device != s.device {
			break
		}
		l := &s.launches[n.launch-1]
		if l.step.overwrites || i > 0 && (l.grid != run.launches[0].grid || l.whole != run.launches[0].whole) {
			break
		}
		if l.cost == 0 {
			var err error
			if l.windows, l.cost, err = l.compiled.Fusible(s.inputsOf(l)); err != nil {
				return 0, err
			}
		}
		if l.windows == nil || i > 0 && !run.admits(l) {
			break
		}
		run.launches, run.cost, run.params = append(run.launches, l), run.cost+l.cost, run.params+len(l.args)
	}
	return len(run.launches), nil
}

func (run *fusion) admits(l *launch) bool {
	return run.cost+l.cost <= maxFusedCost && run.params+len(l.args) <= maxFusedParams && l.compiled.Matches(run.launches[0].compiled) &&
		!slices.ContainsFunc(run.launches, func(earlier *launch) bool { return crosses(earlier, l) })
}

// crosses tells whether an item of one launch may conflict with a different item of another.
func crosses(a, b *launch) bool {
	for i, x := range a.compiled.Params {
		for j, y := range b.compiled.Params {
			conflict := x.Writes && (y.Reads || y.Writes) || x.Reads && y.Writes
			if conflict && a.args[i].Overlaps(b.args[j].Region) && !a.windowOf(i).Join(b.windowOf(j)).Own(a.grid) {
				return true
			}
		}
	}
	return false
}

// windowOf counts bytes from the start of the argument's memory.
func (l *launch) windowOf(arg int) kernel.Window {
	w, start := l.windows[arg], int64(l.args[arg].Offset)
	w.Lo, w.Hi = w.Lo+start, w.Hi+start
	return w
}

// join makes the first of some launches stand for them all.
func (s *submission) join(launches []*launch) (err error) {
	parts, key, first := make([]kernel.Part, len(launches)), []byte(nil), len(s.args)
	for i, l := range launches {
		parts[i].Program, key = l.compiled, appendIdentity(key, l.compiled)
		for _, b := range l.args {
			at := slices.IndexFunc(s.args[first:], func(earlier boundArg) bool {
				return b.Memory != nil && b.Region == earlier.Region && b.len == earlier.len && bytes.Equal(b.bytes, earlier.bytes)
			})
			if at < 0 {
				at, s.args = len(s.args)-first, append(s.args, b)
			}
			parts[i].Params, key = append(parts[i].Params, at), binary.AppendUvarint(key, uint64(at))
		}
	}
	l := launches[0]
	l.args, l.slot = since(s.args, first), s.device.programs.fusedSlot(key)
	l.compiled, err = l.slot.compiled.get(func() (*kernel.Program, error) { return kernel.Fuse(parts) })
	return err
}
