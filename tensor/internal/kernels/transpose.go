package kernels

import "github.com/weft-gpu/weft/gpu"

// MaxHeld is the most elements that an item keeps in its registers.
const MaxHeld = 32

// Origin gives where a tile starts in the source and in the result.
type Origin = func(tile int) (from, to int)

// FirstTile is the [Origin] of a copy with one tile.
//
//weft:func
func FirstTile(int) (from, to int) { return 0, 0 }

// StepTiles adds to an [Origin] a faster axis of tiles, as a layout.Step describes it.
//
//weft:func bind=slower,tiles,size,last,fromStride,toStride
func StepTiles(slower Origin, tiles, size, last, fromStride, toStride int, tile int) (from, to int) {
	tile, at := divide(tile, tiles)
	from, to = slower(tile)
	start := min(at*size, last)
	return from + start*fromStride, to + start*toStride
}

// Staging is how a group moves a tile.
type Staging struct {
	Size              int // of the shared array
	Held              int // elements for each item
	ReadRun, WriteRun int
	Exact             bool // the items hold just the tile's volume
}

// element is the number in its tile of the first of an item's kth run. Spare items repeat the last.
func (s Staging) element(it gpu.Item, k, run, volume int) int {
	at := it.LocalX() + k*it.GroupSizeX()
	if !s.Exact {
		runs, _ := divide(volume, run)
		at = min(at, runs-1)
	}
	return at * run
}

// Transpose has each group copy a tile, as a layout.Tiling describes it. The result is one row.
//
//weft:kernel const=s
func Transpose[T any](it gpu.Item, store Store[T], src []T, origin Origin, read, stage, fetch, write Index, volume int, s Staging) {
	staged := gpu.SharedSlice[T](it, s.Size)
	from, to := origin(it.GroupX())
	var held [MaxHeld]T
	for k := range s.Held / s.ReadRun {
		first := from + read(0, s.element(it, k, s.ReadRun, volume))
		for j := range s.ReadRun {
			held[k*s.ReadRun+j] = src[first+j]
		}
	}
	for k := range s.Held / s.ReadRun {
		first := stage(0, s.element(it, k, s.ReadRun, volume))
		for j := range s.ReadRun {
			staged[first+j] = held[k*s.ReadRun+j]
		}
	}
	it.Barrier()
	for k := range s.Held / s.WriteRun {
		at := s.element(it, k, s.WriteRun, volume)
		for j := range s.WriteRun {
			held[k*s.WriteRun+j] = staged[fetch(0, at+j)]
		}
	}
	for k := range s.Held / s.WriteRun {
		first := to + write(0, s.element(it, k, s.WriteRun, volume))
		for j := range s.WriteRun {
			store(0, first+j, held[k*s.WriteRun+j])
		}
	}
}
