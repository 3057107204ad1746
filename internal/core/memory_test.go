package core

import (
	"errors"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/weft-gpu/weft/internal/driver"
)

func eachMemoryModel(t *testing.T, test func(*testing.T, *fakeGPU)) {
	for name, configure := range memoryModels {
		t.Run(name, func(t *testing.T) {
			g := newFakeGPU(t)
			configure(g)
			test(t, g)
		})
	}
}

func TestTransfersMatchAHostSlice(t *testing.T) {
	eachMemoryModel(t, func(t *testing.T, g *fakeGPU) {
		d, random := g.open(), rand.New(rand.NewPCG(1, 2))
		const n = 1000
		b, model := must(Alloc[byte](d, n, true)), make([]byte, n)
		for i := range 2000 {
			size := random.IntN(n + 1)
			lo, from := random.IntN(n-size+1), random.IntN(n-size+1)
			if i%5 == 0 {
				lo &^= driver.Alignment - 1
			}
			part, modelPart := b.Slice(lo, lo+size), model[lo:lo+size]
			switch random.IntN(3) {
			case 0:
				for j := range modelPart {
					modelPart[j] = byte(random.Uint32())
				}
				check(t, part.Write(modelPart))
			case 1:
				copy(modelPart, model[from:])
				check(t, run(d, Copy(part, b.Slice(from, from+size))))
			default:
				wantContents(t, part, modelPart...)
			}
		}
	})
}

func TestTransfersAndMovesOfManyChunks(t *testing.T) {
	g := newFakeGPU(t)
	g.capacity, g.atom = 1<<30, 64
	d, model := g.open(), make([]int64, moveChunk/8+1000)
	for i := range model {
		model[i] = int64(i)
	}
	b, n := upload(d, model...), len(model)
	check(t, run(d, Copy(b.Slice(3, n), b.Slice(0, n-3)), Copy(b.Slice(0, n-7), b.Slice(7, n))))
	copy(model[3:], model)
	copy(model, model[7:])
	wantContents(t, b, model...)
}

func TestReusedMemoryIsZeroedOnce(t *testing.T) {
	eachMemoryModel(t, func(t *testing.T, g *fakeGPU) {
		d := g.open()
		upload[int64](d, 1, 2, 3).Free()
		b := must(Alloc[int64](d, 3, true))
		check(t, b.Slice(1, 2).Write([]int64{9}))
		check(t, run(d, new(addKernel).op(grid(1), b, 4)))
		wantContents(t, b, 4, 9, 0)
	})
}

func TestSteadyAllocationCallsNoDriver(t *testing.T) {
	g := newFakeGPU(t)
	g.capacity = 1 << 30
	d := g.open()
	cycle := func() {
		for _, sizes := range [][]int{{0, 100, 5 << 20}, {65 << 20, 1}} {
			var live []Buffer[byte]
			for _, n := range sizes {
				live = append(live, must(Alloc[byte](d, n, true)))
			}
			for _, b := range live {
				b.Free()
			}
		}
	}
	cycle()
	cycle()
	before := g.calls
	if cycle(); g.calls != before {
		t.Errorf("%d driver calls", g.calls-before)
	}
}

func TestOutOfMemoryIsRecoverable(t *testing.T) {
	g := newFakeGPU(t)
	d := g.open()
	a, b := must(Alloc[byte](d, g.capacity/2, true)), must(Alloc[byte](d, g.capacity/2, true))
	if _, err := Alloc[byte](d, 1, true); !errors.Is(err, driver.ErrOutOfMemory) {
		t.Errorf("got %v", err)
	}
	a.Free()
	b.Free()
	// It fits only if the pool gives both halves back.
	wantContents(t, must(Alloc[byte](d, g.capacity, true)).Slice(0, 2), 0, 0)
}

func TestUnreachableBuffersAreFreed(t *testing.T) {
	g := newFakeGPU(t)
	d := g.open()
	store := must(Alloc[byte](d, g.capacity, true)).span.owner.storage
	for store.acquire() == nil {
		store.release()
		runtime.GC()
	}
	_, err := Alloc[byte](d, g.capacity, true)
	check(t, err)
}

func TestLeasesAreDisjointAndMergeAgain(t *testing.T) {
	g := newFakeGPU(t)
	p, random := newPool(g), rand.New(rand.NewPCG(3, 4))
	defer p.close()
	var live []lease
	for range 5000 {
		if i := random.IntN(100); i < len(live) {
			p.give(live[i])
			live = slices.Delete(live, i, i+1)
			continue
		}
		l := must(p.take(driver.Mapped, random.IntN(100_000)))
		if l.Offset%driver.Alignment != 0 || slices.ContainsFunc(live, func(m lease) bool { return l.Overlaps(m.Region) }) {
			t.Fatalf("the lease of %d bytes at %d is misaligned or in use", l.Size, l.Offset)
		}
		live = append(live, l)
	}
	for _, l := range live {
		p.give(l)
	}
	if p.trim(func(*block) bool { return true }); len(p.blocks) > 0 {
		t.Errorf("a block is left with the gaps %v", p.blocks[0].gaps)
	}
}
