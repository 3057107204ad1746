package order

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

type op = []Access[string]

func reads(of string, lo, hi int) Access[string]  { return Access[string]{of, Span{lo, hi, Read}} }
func writes(of string, lo, hi int) Access[string] { return Access[string]{of, Span{lo, hi, Write}} }

func graphOf(ops ...op) *Graph[string] {
	g := new(Graph[string])
	for _, accesses := range ops {
		g.Add(accesses)
	}
	return g
}

func edgesOf(g *Graph[string]) (edges []string) {
	for i := range g.ops {
		for _, earlier := range g.After(i) {
			edges = append(edges, fmt.Sprintf("%d>%d", earlier, i))
		}
	}
	return edges
}

func TestSentences(t *testing.T) {
	for sentence, c := range map[string]struct {
		ops  []op
		want string
	}{
		"readers are concurrent":           {[]op{{reads("a", 0, 8)}, {reads("a", 0, 8)}}, "[]"},
		"neighbouring writes are too":      {[]op{{writes("a", 0, 4)}, {writes("a", 4, 8)}, {writes("b", 0, 8)}}, "[]"},
		"one shared byte is a conflict":    {[]op{{writes("a", 0, 5)}, {reads("a", 4, 8)}}, "[0>1]"},
		"a writer follows every reader":    {[]op{{reads("a", 0, 8)}, {reads("a", 2, 3)}, {writes("a", 0, 8)}}, "[1>2 0>2]"},
		"an op does not follow itself":     {[]op{{reads("a", 0, 8), writes("a", 0, 8)}}, "[]"},
		"an implied edge is left out":      {[]op{{writes("a", 0, 8)}, {reads("a", 0, 8), writes("b", 0, 8)}, {reads("a", 0, 8), reads("b", 0, 8)}}, "[0>1 1>2]"},
		"a reader follows each part's own": {[]op{{writes("a", 0, 4)}, {writes("a", 6, 8)}, {reads("a", 0, 8)}}, "[1>2 0>2]"},
	} {
		if got := fmt.Sprint(edgesOf(graphOf(c.ops...))); got != c.want {
			t.Errorf("%s: got the edges %s, want %s", sentence, got, c.want)
		}
	}
}

func TestIndependentChainsShareLevels(t *testing.T) {
	a, b := op{writes("a", 0, 1)}, op{writes("b", 0, 1)}
	if got, want := graphOf(a, a, a, b, b, b).ByLevel(), []int{0, 3, 1, 4, 2, 5}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestFootprint(t *testing.T) {
	g := graphOf(op{reads("a", 0, 10), writes("a", 2, 4)}, op{writes("a", 4, 6), reads("b", 1, 2)})
	if got, want := g.Footprint(), (op{reads("a", 0, 2), writes("a", 2, 6), reads("a", 6, 10), reads("b", 1, 2)}); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func conflict(a, b op) bool {
	for _, x := range a {
		for _, y := range b {
			if x.Of == y.Of && x.Lo < y.Hi && y.Lo < x.Hi && (x.Mode != Read || y.Mode != Read) {
				return true
			}
		}
	}
	return false
}

func TestRandomGraphsOrderExactlyWhatConflicts(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		ops := make([]op, 64)
		for i := range ops {
			for range 1 + random.IntN(3) {
				lo := random.IntN(60)
				span := Span{lo, lo + 1 + random.IntN(1<<random.IntN(7)), Mode(max(0, random.IntN(5)-2))}
				ops[i] = append(ops[i], Access[string]{fmt.Sprint(random.IntN(3)), span})
			}
		}
		g := graphOf(ops...)
		var got, want [64]uint64 // each op's ancestors
		for i := range ops {
			for _, j := range g.After(i) {
				if got[i] |= got[j] | 1<<j; g.Level(int(j)) >= g.Level(i) {
					t.Fatalf("op %d is on no later level than %d in %v", i, j, ops)
				}
			}
			for j := range i {
				if conflict(ops[i], ops[j]) {
					want[i] |= want[j] | 1<<j
				}
			}
		}
		if got != want {
			t.Fatalf("the edges %v are wrong for %v", edgesOf(g), ops)
		}
	}
}

// chain is a model's layers: each op reads a table and what the last wrote.
func chain(n int) []op {
	ops := []op{{writes("table", 0, 8), writes("1", 0, 8)}}
	for i := range n - 1 {
		ops = append(ops, op{reads("table", 0, 8), reads(fmt.Sprint(1-i%2), 0, 8), writes(fmt.Sprint(i%2), 0, 8)})
	}
	return ops
}

func TestAChainHasOneEdgeForEachLink(t *testing.T) {
	if got := len(graphOf(chain(838)...).edges); got != 837 {
		t.Errorf("got %d edges", got)
	}
}

func BenchmarkChain(b *testing.B) {
	for _, n := range []int{838, 83_800} {
		ops := chain(n)
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				graphOf(ops...)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*n), "ns/link")
		})
	}
}

// passing is a user that is over as soon as it has been noted.
type passing struct{}

func (passing) Over() bool                       { return true }
func (passing) Join(readers []passing) []passing { return readers }

func TestHistoryForgetsWhatIsOver(t *testing.T) {
	var h History[passing]
	for i := range 10_000 {
		h.Note(passing{}, Span{i, i + 1, Mode(i % 2)})
	}
	if len(h.parts) > 2*fewParts {
		t.Errorf("%d parts are kept", len(h.parts))
	}
}
