package arena

import (
	"math"
	"math/rand/v2"
	"testing"
)

// randomGraph has a block for each step, most of them used soon and some much later.
func randomGraph(r *rand.Rand) []*Block {
	blocks := make([]*Block, 1+r.IntN(200))
	for step := range blocks {
		life := 1 + r.IntN(3)
		if r.IntN(8) == 0 {
			life += r.IntN(30)
		}
		blocks[step] = &Block{Size: (1 + r.IntN(1000)) << r.IntN(8), First: step, Last: step + life}
	}
	return blocks
}

func TestPlace(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for trial := range 1000 {
		blocks, limit := randomGraph(r), math.MaxInt
		if trial%4 == 0 {
			limit = 150_000
		}
		sizes := Place(blocks, limit)
		for i, a := range blocks {
			if a.Offset%Alignment != 0 || a.Offset+a.Size > sizes[a.Arena] || sizes[a.Arena] > limit {
				t.Fatalf("trial %d: %+v is misplaced in arenas of %v", trial, a, sizes)
			}
			for _, b := range blocks[:i] {
				if a.Arena == b.Arena && a.First <= b.Last && b.First <= a.Last && a.Offset < b.Offset+b.Size && b.Offset < a.Offset+a.Size {
					t.Fatalf("trial %d: %+v and %+v overlap", trial, a, b)
				}
			}
		}
		if live := Live(blocks); limit == math.MaxInt && float64(sum(sizes)) > 1.2*float64(live) {
			t.Errorf("trial %d: %d bytes hold a live set of %d", trial, sum(sizes), live)
		}
	}
}
