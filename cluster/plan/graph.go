package plan

import (
	"fmt"
	"math/big"
	"slices"
	"strings"
)

// Graph is the steps of some plans, in order, and what each must wait for.
type Graph []Step

// Step is a copy, a message or a chunk.
type Step struct {
	Label string
	After []int // the steps that it directly waits for

	uses    []View
	follows big.Int // a bit for each step that it waits for, directly or not
}

// NewGraph orders the steps of consecutive plans of one rank.
func NewGraph(plans ...*Plan) (g Graph) {
	for _, p := range plans {
		g.addCopies("move", p.Moves)
		g.addMessages("send %s %v to rank %d", p.Sends, false)
		g.addMessages("receive %s %v from rank %d", p.Receives, true)
		g.addCopies("copy", p.Copies)
		for _, c := range p.Chunks {
			g.add(fmt.Sprintf("%s %v on device %d", p.Task, c.Box, c.Device), c.Views...)
		}
		g.addCopies("copy", p.Results)
	}
	return g
}

func (g *Graph) addCopies(verb string, copies []Copy) {
	for _, c := range copies {
		label := fmt.Sprintf("%s %s %v from %s to %s", verb, c.To.Buffer.Name, c.Box, c.From.place(), c.To.place())
		g.add(label, View{Part{c.To, c.Box}, true}, View{Part{c.From, c.Box}, false})
	}
}

func (s Store) place() string {
	if s.Temporary != 0 {
		return "the host"
	}
	return fmt.Sprint("device ", s.Device)
}

func (g *Graph) addMessages(format string, messages []Message, writes bool) {
	for _, m := range messages {
		var uses []View
		for _, part := range m.Parts {
			uses = append(uses, View{part, writes})
		}
		g.add(fmt.Sprintf(format, m.Buffer.Name, m.Box, m.Peer), uses...)
	}
}

func (g *Graph) add(label string, uses ...View) {
	step := Step{Label: label, uses: uses}
	for i := len(*g) - 1; i >= 0; i-- {
		if earlier := &(*g)[i]; step.follows.Bit(i) == 0 && slices.ContainsFunc(uses, earlier.conflicts) {
			step.After = append(step.After, i)
			step.follows.Or(&step.follows, &earlier.follows).SetBit(&step.follows, i, 1)
		}
	}
	*g = append(*g, step)
}

func (s *Step) conflicts(v View) bool {
	return slices.ContainsFunc(s.uses, func(u View) bool {
		return (u.Writes || v.Writes) && u.Store == v.Store && u.Box.Overlaps(v.Box)
	})
}

// Concurrent tells whether neither of two steps needs the other to have ended.
func (g Graph) Concurrent(i, j int) bool { return g[max(i, j)].follows.Bit(min(i, j)) == 0 }

// Graphviz returns the graph in the DOT language.
func (g Graph) Graphviz() string {
	var dot strings.Builder
	dot.WriteString("digraph {\n\tnode [shape=box]\n")
	for i, step := range g {
		fmt.Fprintf(&dot, "\t%d [label=%q]\n", i, step.Label)
		for _, earlier := range step.After {
			fmt.Fprintf(&dot, "\t%d -> %d\n", earlier, i)
		}
	}
	return dot.String() + "}\n"
}
