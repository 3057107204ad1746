package algo_test

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/algo"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/conformance/rig"
)

// sortedPositions lists the positions of keys as a stable sort leaves them.
func sortedPositions[K any](keys []K, order algo.Order, compare func(a, b K) int) []int32 {
	positions := rig.Tabulate(len(keys), func(i int) int32 { return int32(i) })
	slices.SortFunc(positions, func(a, b int32) int {
		if order == algo.Descending {
			return cmp.Or(compare(keys[b], keys[a]), int(a-b))
		}
		return cmp.Or(compare(keys[a], keys[b]), int(a-b))
	})
	return positions
}

func pick[T any](from []T, positions []int32) []T {
	return rig.Tabulate(len(positions), func(i int) T { return from[positions[i]] })
}

// atMostOneMillion keeps the host's own sort short.
func atMostOneMillion(n int) int { return min(n, 1<<20+77) }

func testSort[K algo.Key](t *testing.T, dev *weft.Device, n int, order algo.Order, compare func(a, b K) int) {
	t.Helper()
	keys := random(atMostOneMillion(n), anyBits[K])
	want := pick(keys, sortedPositions(keys, order, compare))
	src, dst := rig.Upload(t, dev, keys), unwritten[K](t, dev, len(keys))
	rig.Run(t, dev, algo.Sort(dst, src, order))
	wantBits(t, rig.Read(t, dst), want)
	wantBits(t, rig.Read(t, src), keys)
	rig.Run(t, dev, algo.Sort(src, src, order))
	wantBits(t, rig.Read(t, src), want)
}

func TestSort(t *testing.T) {
	eachMachine(t, func(t *testing.T, dev *weft.Device, n int) { testSort[uint16](t, dev, n, algo.Ascending, cmp.Compare) })
}

func byValue[H interface{ Float32() float32 }](a, b H) int {
	return cmp.Compare(a.Float32(), b.Float32())
}

func TestSortOrdersEachType(t *testing.T) {
	eachDevice(t, func(t *testing.T, dev *weft.Device, n int) {
		if dev.Info().Kind == weft.Software && n < 1000 || n == 3000 || n == 8192 {
			return // each length is compiled anew for each type
		}
		testSort[int8](t, dev, n, algo.Descending, cmp.Compare)
		testSort[float32](t, dev, n, algo.Ascending, cmp.Compare)
		testSort[float64](t, dev, n, algo.Descending, cmp.Compare)
		if dev.Info().Kind != weft.Software {
			testSort[uint32](t, dev, n, algo.Descending, cmp.Compare)
			testSort[int](t, dev, n, algo.Ascending, cmp.Compare)
			testSort[gpu.Float16](t, dev, n, algo.Descending, byValue)
			testSort[gpu.BFloat16](t, dev, n, algo.Ascending, byValue)
		}
	})
}

func testSortPairs[K cmp.Ordered, V any](t *testing.T, dev *weft.Device, keys []K, values []V, order algo.Order,
	sort func(weft.Buffer[K], weft.Buffer[V], weft.Buffer[K], weft.Buffer[V], algo.Order) weft.Op,
) {
	t.Helper()
	want := sortedPositions(keys, order, cmp.Compare)
	k, v := rig.Upload(t, dev, keys), rig.Upload(t, dev, values)
	dstKeys, dstValues := unwritten[K](t, dev, len(keys)), unwritten[V](t, dev, len(keys))
	rig.Run(t, dev, sort(dstKeys, dstValues, k, v, order), sort(k, v, k, v, order))
	for _, got := range []weft.Buffer[K]{dstKeys, k} {
		wantBits(t, rig.Read(t, got), pick(keys, want))
	}
	for _, got := range []weft.Buffer[V]{dstValues, v} {
		wantBits(t, rig.Read(t, got), pick(values, want))
	}
}

func TestSortPairsIsStable(t *testing.T) {
	eachMachine(t, func(t *testing.T, dev *weft.Device, n int) {
		n = atMostOneMillion(n)
		keys := random(n, func(r *rand.Rand) int16 { return anyBits[int16](r) &^ 0x0ff0 })
		testSortPairs(t, dev, keys, random(n, (*rand.Rand).Uint32), algo.Descending, algo.SortPairs)
	})
}

func TestSortPairsWithLargeValues(t *testing.T) {
	eachDevice(t, func(t *testing.T, dev *weft.Device, n int) {
		n = atMostOneMillion(n)
		testSortPairs(t, dev, random(n, anyBits[uint8]), rig.Tabulate(n, func(i int) [5]int32 { return [5]int32{0: int32(i), 4: int32(-i)} }), algo.Ascending, algo.SortPairs)
	})
}

func testTopK[K interface {
	algo.Key
	cmp.Ordered
}](t *testing.T, dev *weft.Device, keys []K, order algo.Order, ks ...int) {
	t.Helper()
	want, src := sortedPositions(keys, order, cmp.Compare), rig.Upload(t, dev, keys)
	for _, k := range ks {
		dst := unwritten[algo.Indexed[K]](t, dev, min(k, len(keys)))
		rig.Run(t, dev, algo.TopK(dst, src, order))
		got := rig.Read(t, dst)
		wantBits(t, rig.Tabulate(len(got), func(i int) int32 { return int32(got[i].Index) }), want[:len(got)])
		wantBits(t, rig.Tabulate(len(got), func(i int) K { return got[i].Value }), pick(keys, want[:len(got)]))
	}
}

func TestTopK(t *testing.T) {
	eachDevice(t, func(t *testing.T, dev *weft.Device, n int) {
		testTopK(t, dev, random(atMostOneMillion(n), anyBits[float32]), algo.Descending, 0, 40, n)
	})
}

func TestTopKAmongEquals(t *testing.T) {
	eachMachine(t, func(t *testing.T, dev *weft.Device, n int) {
		testTopK(t, dev, random(atMostOneMillion(n), func(r *rand.Rand) int16 { return int16(r.IntN(n/8+1) - 500) }), algo.Ascending, 50)
	})
}
