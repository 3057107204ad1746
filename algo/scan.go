package algo

import (
	"errors"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

// Scan sets each dst[i] to the combination of src[0] to src[i]. The buffers have the
// same length, and may be the same buffer.
func Scan[T any](dst, src weft.Buffer[T], op Operator[T]) weft.Op {
	return checkedScan("Scan", dst, src, op, inclusive)
}

// ScanExclusive is [Scan] without src[i] in dst[i], so dst[0] is op's identity.
func ScanExclusive[T any](dst, src weft.Buffer[T], op Operator[T]) weft.Op {
	return checkedScan("ScanExclusive", dst, src, op, exclusive)
}

const inclusive, exclusive = false, true

func checkedScan[T any](name string, dst, src weft.Buffer[T], op Operator[T], exclusive bool) weft.Op {
	return compose(name, func(p plan) error {
		if err := errors.Join(op.check(), needMatch("dst", "src", dst, src)); err != nil {
			return err
		}
		return scan(p, dst, src, op, exclusive)
	})
}

// scan needs to tell each tile what comes before it. Where groups can wait for each
// other they find that out as they go. Elsewhere it takes a pass of its own.
func scan[T any](p plan, dst, src weft.Buffer[T], op Operator[T], exclusive bool) (err error) {
	tiles := parts(src.Len(), tileFor[T, T](p.machine))
	if tiles > 1 && canPost(p.machine, tiles, wordsOf[T]()) {
		return scanWithBoard(p, dst, src, tiles, op, exclusive)
	}
	before := src.Slice(0, 0)
	if tiles > 1 {
		if before, err = weft.Scratch[T](p.Composer, tiles); err != nil {
			return err
		}
		reduceEachSpan(p, before, src, 1, plainly(op))
		if err := scan(p, before, before, op, true); err != nil {
			return err
		}
	}
	if p.serial {
		p.Add(scanRunsOp(weft.Grid(tiles), dst, src, before, exclusive, op.identity, op.combine, op.scan))
	} else {
		p.Add(scanTilesOp(p.groups(tiles), dst, src, before, tilingFor[T, T](p.machine), exclusive, op.identity, op.combine))
	}
	return nil
}

func scanWithBoard[T any](p plan, dst, src weft.Buffer[T], tiles int, op Operator[T], exclusive bool) error {
	if p.wideScans && sizeOf[T]() == 4 && tiles > 16*p.units {
		p.group, tiles = 2*p.group, parts(tiles, 2)
	}
	posts, err := newBoard(p, tiles, wordsOf[T]())
	if err == nil {
		p.Add(scanInOnePassOp(p.groups(tiles), dst, src, posts, wordsOf[T](), tilingFor[T, T](p.machine), exclusive, op.identity, op.combine))
	}
	return err
}

// scanRuns and scanTiles take what comes before each tile, or nothing if there is only one.
//
//weft:kernel
func scanRuns[T any](it gpu.Item, dst, src, before []T, exclusive bool, identity T, combine func(a, b T) T,
	scan func(dst, src []T, before T, exclusive bool, combine func(a, b T) T),
) {
	scan(runOf(it, dst, serialRun), runOf(it, src, serialRun), elementOr(before, it.X(), identity), exclusive, combine)
}

//weft:kernel const=t,exclusive,identity
func scanTiles[T any](it gpu.Item, dst, src, before []T, t tiling, exclusive bool, identity T, combine func(a, b T) T) {
	slots := gpu.SharedSlice[T](it, subgroups(it))
	carry := elementOr(before, it.GroupX(), identity)
	scanTile(it, slots, dst, src, it.GroupX(), t, exclusive, identity, combine, func(T) T { return carry })
}

func elementOr[T any](x []T, i int, otherwise T) T {
	if i < len(x) {
		return x[i]
	}
	return otherwise
}

//weft:kernel const=words,t,exclusive,identity
func scanInOnePass[T any](it gpu.Item, dst, src []T, posts []uint64, words int, t tiling, exclusive bool, identity T, combine func(a, b T) T) {
	slots, levels := gpu.SharedSlice[T](it, subgroups(it)), gpu.SharedSlice[T](it, subgroups(it))
	b := board[T]{posts, it.GridSizeX() / it.GroupSizeX(), words}
	tile := b.claimTile(it)
	scanTile(it, slots, dst, src, tile, t, exclusive, identity, combine, func(total T) T {
		return b.exchange(it, levels, tile, total, identity, combine)
	})
}

// scanTile scans one tile. The whole group calls carry with the tile's total, for what comes before it.
func scanTile[T any](it gpu.Item, slots, dst, src []T, tile int, t tiling, exclusive bool,
	identity T, combine func(a, b T) T, carry func(total T) T,
) {
	var held [maxHeld]T
	start := t.chunkOf(it, tile)
	load(it, t, &held, src, start, identity, itself[T])
	chunk := identity
	for row := range t.rows {
		before, all := scanLanes(it, foldRow(t, &held, row, combine), identity, combine)
		before, chunk = combine(chunk, before), combine(chunk, all)
		for k := range t.width {
			v := &held[row*t.width+k]
			after := combine(before, *v)
			*v, before = choose(exclusive, before, after), after
		}
	}
	before, total := scanSubgroups(it, slots, chunk, identity, combine)
	before = combine(carry(total), before)
	for k := range t.held() {
		held[k] = combine(before, held[k])
	}
	t.each(it, start, len(dst), func(k, i int) { dst[i] = held[k] })
}
