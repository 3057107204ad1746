package core

import (
	"math/rand/v2"
	"testing"
)

// The fake runs a recording in the least helpful order that its edges allow, and other
// commands backwards between barriers.
func TestEdgesAndBarriersSuffice(t *testing.T) {
	eachMemoryModel(t, func(t *testing.T, g *fakeGPU) {
		d, add, random := g.open(), new(addKernel), rand.New(rand.NewPCG(5, 6))
		const n = 100
		b, model := must(Alloc[int64](d, n, true)), make([]int64, n)
		for range 100 {
			var ops []Op
			var effects []func()
			for range 1 + random.IntN(30) {
				size := 1 + random.IntN(20)
				lo, from, k := random.IntN(n-size), random.IntN(n-size), random.Int64N(5)
				part, modelPart := b.Slice(lo, lo+size), model[lo:lo+size]
				if random.IntN(3) == 0 {
					ops, effects = append(ops, Copy(part, b.Slice(from, from+size))), append(effects, func() { copy(modelPart, model[from:]) })
					continue
				}
				ops, effects = append(ops, add.op(grid(size), part, k)), append(effects, func() {
					for i := range modelPart {
						modelPart[i] += k
					}
				})
			}
			batch := must(d.Record(ops))
			check(t, run(d, batch.Op(), Sequence(ops), batch.Op()))
			batch.Free()
			for i := range 3 * len(effects) {
				effects[i%len(effects)]()
			}
			wantContents(t, b, model...)
		}
	})
}
