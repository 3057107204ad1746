package order

import (
	"fmt"
	"slices"
	"strings"
)

// Graph is the order among a list of ops, numbered from 0. The zero Graph is empty.
type Graph[K comparable] struct {
	ops   []vertex
	edges []int32

	histories map[K]*History[number]
	keys      []K   // in order of first use
	tails     clock // the last op of each chain

	touched   []*History[number]
	conflicts []number
}

type vertex struct {
	edgesEnd int32
	level    int32
	chain    int32 // -1 if it is on none
	follows  clock
}

// clock holds an op for each of a few chains, in which each op follows the one
// before. The latest op of each chain that an op follows, directly or not, tells in
// constant time whether an edge is implied by others. A graph that is wider than
// this keeps some edges that it need not.
type clock [8]number

// number is 1 + an op's index.
type number int32

func (n number) Over() bool                     { return n == 0 }
func (n number) Join(readers []number) []number { return append(readers, n) }

// Grow makes room for n more ops.
func (g *Graph[K]) Grow(n int) { g.ops, g.edges = slices.Grow(g.ops, n), slices.Grow(g.edges, n) }

// Add appends an op.
func (g *Graph[K]) Add(accesses []Access[K]) {
	g.touched, g.conflicts = g.touched[:0], g.conflicts[:0]
	for _, a := range accesses {
		h := g.history(a.Of)
		g.touched, g.conflicts = append(g.touched, h), h.Conflicts(g.conflicts, a.Span)
	}
	n := number(len(g.ops) + 1)
	for i, a := range accesses {
		g.touched[i].Note(n, a.Span)
	}
	g.link(n)
}

func (g *Graph[K]) history(key K) *History[number] {
	h := g.histories[key]
	if h == nil {
		if g.histories == nil {
			g.histories = map[K]*History[number]{}
		}
		h = new(History[number])
		g.histories[key], g.keys = h, append(g.keys, key)
	}
	return h
}

// link adds the vertex for n, with an edge from each conflict that no later one implies.
func (g *Graph[K]) link(n number) {
	v := vertex{chain: -1}
	slices.Sort(g.conflicts)
	for _, earlier := range slices.Backward(slices.Compact(g.conflicts)) {
		e := &g.ops[earlier-1]
		if e.chain >= 0 && v.follows[e.chain] >= earlier {
			continue
		}
		g.edges, v.level = append(g.edges, int32(earlier-1)), max(v.level, e.level+1)
		for chain, latest := range e.follows {
			v.follows[chain] = max(v.follows[chain], latest)
		}
	}
	// An unused chain's tail is 0, which every op follows.
	for chain, tail := range g.tails {
		if v.follows[chain] == tail {
			v.chain, v.follows[chain], g.tails[chain] = int32(chain), n, n
			break
		}
	}
	v.edgesEnd = int32(len(g.edges))
	g.ops = append(g.ops, v)
}

// After lists the ops that op must follow directly.
func (g *Graph[K]) After(op int) []int32 {
	if op == 0 {
		return nil
	}
	return g.edges[g.ops[op-1].edgesEnd:g.ops[op].edgesEnd]
}

// Level is the length of the longest path to op. Ops of one level are independent,
// so running them level by level takes the fewest barriers that any order can.
func (g *Graph[K]) Level(op int) int { return int(g.ops[op].level) }

// ByLevel lists the ops by level, and then by number.
func (g *Graph[K]) ByLevel() []int {
	next := make([]int, len(g.ops)+1) // for each level, where its next op goes
	for i := range g.ops {
		next[g.ops[i].level+1]++
	}
	for level := range g.ops {
		next[level+1] += next[level]
	}
	sorted := make([]int, len(g.ops))
	for i := range g.ops {
		at := &next[g.ops[i].level]
		sorted[*at] = i
		*at++
	}
	return sorted
}

// Footprint is what the ops, taken as one, read and write.
func (g *Graph[K]) Footprint() []Access[K] {
	var all []Access[K]
	for _, key := range g.keys {
		for _, p := range g.histories[key].parts {
			a := Access[K]{key, Span{p.lo, p.hi, Read}}
			if p.writer != 0 {
				a.Mode = Write
			}
			if last := len(all) - 1; last >= 0 && all[last].Of == key && all[last].Hi == a.Lo && all[last].Mode == a.Mode {
				all[last].Hi = a.Hi
			} else {
				all = append(all, a)
			}
		}
	}
	return all
}

// Graphviz draws the graph in the DOT language.
func (g *Graph[K]) Graphviz(label func(op int) string) string {
	var text strings.Builder
	text.WriteString("digraph {\n")
	for op := range g.ops {
		fmt.Fprintf(&text, "\t%d [label=%q]\n", op, label(op))
		for _, earlier := range slices.Sorted(slices.Values(g.After(op))) {
			fmt.Fprintf(&text, "\t%d -> %d\n", earlier, op)
		}
	}
	return text.String() + "}\n"
}
