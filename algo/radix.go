package algo

import (
	"math"

	"github.com/weft-gpu/weft"
)

// radixSort sorts by each digit in turn, from the lowest. A pass counts the digits in each
// span of the keys, scans the counts to find where each span's keys go, and moves them.
// Only that small scan may have groups wait for each other.
func radixSort[W word, V any](p plan, dst, src pairs[W, V], code coding[W]) error {
	n, passes := src.keys.Len(), sizeOf[W]()
	l := layOut(p.machine, n, sizeOf[W]()+sizeOf[V]())
	if !p.serial && l.tiles == 1 {
		p.Add(sortOneTileOp(p.groups(1), dst.keys, dst.values, src.keys, src.values, passes, l.held, code))
		return nil
	}
	// The passes go to and fro between spare and dst, and end in dst.
	spare, err := scratchPairs[W, V](p, choose(passes > 1 || dst.keys == src.keys || dst.values == src.values, n, 0))
	if err != nil {
		return err
	}
	if passes == 1 && spare.keys.Len() > 0 {
		p.Add(weft.Copy(spare.keys, src.keys), weft.Copy(spare.values, src.values))
		src = spare
	}
	if p.serial && l.spans == 1 {
		p.Add(sortOneRunOp(weft.Grid(1), dst.keys, dst.values, spare.keys, spare.values, src.keys, src.values, passes, code))
		return nil
	}
	starts, err := weft.Scratch[int](p.Composer, digits*l.spans)
	if err != nil {
		return err
	}
	inSpan, err := weft.Scratch[uint32](p.Composer, digits*l.tiles)
	if err != nil {
		return err
	}
	for pass := range passes {
		to, shift := choose((passes-pass)%2 == 1, dst, spare), uint8(pass*digitBits)
		if p.serial {
			p.Add(countRunsOp(weft.Grid(l.spans), starts, src.keys, l.steps*serialRun, shift, code))
		} else {
			width := min(accessBytes/sizeOf[W](), l.held&-l.held)
			p.Add(countTilesOp(p.groups(l.spans), starts, inSpan, src.keys, l.steps, shift, tiling{l.held / width, width}, code))
		}
		if err := scan(p, starts, starts, Sum[int](), exclusive); err != nil {
			return err
		}
		if p.serial {
			p.Add(moveRunsOp(weft.Grid(l.spans), to.keys, to.values, src.keys, src.values, starts, l.steps*serialRun, shift, code))
		} else {
			// Bare integers that no earlier pass has ordered are not the worse for changing places.
			stable := pass > 0 || sizeOf[V]() > 0 || code.infinity != 0
			p.Add(moveTilesOp(p.groups(l.tiles), to.keys, to.values, src.keys, src.values, starts, inSpan, l.steps, shift,
				l.held, code, stable, l.tiles*l.held*p.group <= math.MaxUint32))
		}
		src = to
	}
	return nil
}

// layout is how a sort divides its keys.
type layout struct {
	held         int // by each item of a tile
	tiles, spans int
	steps        int // the tiles in a span
}

// layOut takes the largest tiles, since those write the longest runs, that fit in shared
// memory and still keep the device busy.
func layOut(m machine, n, pairBytes int) (l layout) {
	if m.serial {
		l.steps = max(parts(n, serialRun*4*m.units), 4)
		l.spans = parts(n, l.steps*serialRun)
		return l
	}
	const (
		reserved     = 256 // bytes, for scanDigits and the compiler
		spansPerUnit = 32  // fewer leave units idle at the end, and more lengthen the scan
	)
	most := min((m.shared-reserved-digits*(8+4*m.group/m.lanes))/(m.group*pairBytes), m.held)
	l.held = 1
	for _, held := range []int{2, 4, 8, 12, 16, maxHeld} { // each is compiled apart
		oneTile := n > l.held*m.group && n <= most*m.group
		if held <= most && (held <= 4 || oneTile || n >= 2*m.units*held*m.group) {
			l.held = held
		}
	}
	l.tiles = parts(n, l.held*m.group)
	l.steps = clamp(l.tiles/(spansPerUnit*m.units), 1, maxSteps)
	l.spans = parts(l.tiles, l.steps)
	return l
}
