package algo

import "github.com/weft-gpu/weft/gpu"

const (
	maxHeld     = 32  // the most elements that an item keeps in registers
	heldBytes   = 128 // what they may take: enough loads in flight to fill the memory bus
	accessBytes = 16  // of the widest load
	// maxSteps bounds the tiles that one group loops over, for lavapipe's limit on iterations.
	maxSteps = 128
	// serialRun is the elements for one item of a serial machine. It is the same on
	// every host, and so float sums are too.
	serialRun = 1 << 14
)

// tiling says which of a tile's elements each item of a group holds. A tile has one chunk
// for each subgroup, a chunk has rows, and a row has width elements for each lane.
// So a subgroup reads a row in one access.
type tiling struct{ rows, width int }

// tilingFor suits elements that are read as T and held as A.
func tilingFor[T, A any](m machine) tiling {
	held := clamp(heldBytes/max(sizeOf[A](), 1), 1, m.held)
	width := clamp(accessBytes/max(sizeOf[T](), 1), 1, held)
	return tiling{held / width, width}
}

func (t tiling) held() int { return t.rows * t.width }

// chunk is the length of one.
func (t tiling) chunk(it gpu.Item) int { return t.held() * it.SubgroupSize() }

// chunkOf returns where the item's chunk of a tile starts.
func (t tiling) chunkOf(it gpu.Item, tile int) int {
	return (tile*subgroups(it) + it.Subgroup()) * t.chunk(it)
}

// each visits the item's elements, of the first n, in the chunk at start. Its kth is element i.
func (t tiling) each(it gpu.Item, start, n int, visit func(k, i int)) {
	first := it.Lane() * t.width
	if start <= n-t.chunk(it) { // with no test for each element, the accesses become wide
		for k := range t.held() {
			visit(k, start+first+t.offset(it, k))
		}
		return
	}
	for k := range t.held() {
		if i := start + first + t.offset(it, k); i < n {
			visit(k, i)
		}
	}
}

func (t tiling) offset(it gpu.Item, k int) int {
	return k/t.width*t.width*it.SubgroupSize() + k%t.width
}

// load fills held from the chunk at start, with lift of each element and pad beyond src's end.
func load[T, A any](it gpu.Item, t tiling, held *[maxHeld]A, src []T, start int, pad A, lift func(v T, i int) A) {
	for k := range t.held() {
		held[k] = pad
	}
	t.each(it, start, len(src), func(k, i int) { held[k] = lift(src[i], i) })
}

//weft:func
func itself[T any](v T, _ int) T { return v }

// runOf returns the part of x that falls to an item of a serial machine.
func runOf[T any](it gpu.Item, x []T, run int) []T {
	return x[it.X()*run : min((it.X()+1)*run, len(x))]
}
