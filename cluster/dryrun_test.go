package cluster_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/cluster"
	"github.com/weft-gpu/weft/cluster/plan"
)

func TestDryRunShowsAnyRanksShare(t *testing.T) {
	var plans []*plan.Plan
	c, err := cluster.Open(cluster.DryRun(500, 1024, 1), cluster.WithPlans(func(p *plan.Plan) { plans = append(plans, p) }))
	must(t, err)
	const side = 1 << 20
	u, next := newBuffer(t, c, "u", side, side), newBuffer(t, c, "next", side, side)
	must(t, u.Fill(0), c.Submit(smoothOp(weft.Grid(side, side), next, u, [3]int{1, 1})), c.Close())
	dot := plan.NewGraph(plans...).Graphviz()
	for _, want := range []string{"digraph", `"receive u [0,1048576)x[511999,512000) from rank 499"`, `"send u [0,1048576)x[513023,513024) to rank 501"`, "0 -> 1"} {
		if !strings.Contains(dot, want) {
			t.Errorf("%s lacks %s", dot, want)
		}
	}
}

// stepper returns a function that plans a stencil's step for the rank at the grid's centre,
// whose neighbours are the hardest to find. Unless steps repeat, each has new buffers, and
// plans their filling too.
func stepper(t testing.TB, ranks int, tiles, repeat bool) func() {
	const side = 1 << 16
	var hints []cluster.Hint
	rank := ranks / 2
	if tiles {
		hints, rank = append(hints, cluster.Tiles()), rank+ranks/64
	}
	c, err := cluster.Open(cluster.DryRun(rank, ranks, 1))
	must(t, err)
	var u, next *buffer
	return func() {
		if u == nil || !repeat {
			u, next = newBuffer(t, c, "u", side, side), newBuffer(t, c, "next", side, side)
			must(t, u.Fill(0, hints...))
		}
		if err := c.Submit(smoothOp(weft.Grid(side, side), next, u, [3]int{1, 1}), hints...); err != nil {
			t.Fatal(err)
		}
		u, next = next, u
	}
}

// Each of the planner's operations allocates, so allocations count its work where a clock cannot.
func TestPlanningFor1024RanksCostsLittleMore(t *testing.T) {
	for _, tiles := range []bool{false, true} {
		few, many := testing.AllocsPerRun(3, stepper(t, 4, tiles, false)), testing.AllocsPerRun(3, stepper(t, 1024, tiles, false))
		if many > 10*few {
			t.Errorf("with tiles %v, a rank of 4 allocates %v times, and one of 1024 %v times", tiles, few, many)
		}
	}
}

func BenchmarkPlanning(b *testing.B) {
	for _, name := range []string{"new-slabs", "new-tiles", "repeated-slabs", "repeated-tiles"} {
		for _, ranks := range []int{4, 1024} {
			b.Run(fmt.Sprint(name, "/", ranks), func(b *testing.B) {
				step := stepper(b, ranks, strings.HasSuffix(name, "tiles"), strings.HasPrefix(name, "repeated"))
				for b.Loop() {
					step()
				}
			})
		}
	}
}
