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
	Period, Gap       int  // the array has a gap after every so many elements
}

func (s Staging) spread(i int) int {
	gaps, _ := divide(i, s.Period)
	return i + gaps*s.Gap
}

// kth is the number in its tile of an item's kth run. Spare items repeat the last.
func (s Staging) kth(it gpu.Item, k, run, volume int) int {
	at := it.LocalX() + k*it.GroupSizeX()
	if runs, _ := divide(volume, run); !s.Exact {
		return min(at, runs-1)
	}
	return at
}

// Transpose has each group copy a tile, as a layout.Tiling describes it. The result is one row.
// To each Index a row is a run, except that to fetch it is an element.
//
//weft:kernel const=s
func Transpose[T any](it gpu.Item, store Store[T], src []T, origin Origin, read, stage, fetch, write Index, volume int, s Staging) {
	staged := gpu.SharedUninit[T](it, s.Size)
	from, to := origin(it.GroupX())
	var held [MaxHeld]T
	for k := range s.Held / s.ReadRun {
		for j := range s.ReadRun {
			held[k*s.ReadRun+j] = src[from+read(s.kth(it, k, s.ReadRun, volume), j)]
		}
	}
	for k := range s.Held / s.ReadRun {
		for j := range s.ReadRun {
			staged[s.spread(stage(s.kth(it, k, s.ReadRun, volume), 0))+j] = held[k*s.ReadRun+j]
		}
	}
	it.Barrier()
	for k := range s.Held / s.WriteRun {
		for j := range s.WriteRun {
			held[k*s.WriteRun+j] = staged[s.spread(fetch(s.kth(it, k, s.WriteRun, volume)*s.WriteRun+j, 0))]
		}
	}
	for k := range s.Held / s.WriteRun {
		for j := range s.WriteRun {
			store(0, to+write(s.kth(it, k, s.WriteRun, volume), j), held[k*s.WriteRun+j])
		}
	}
}
