package reflect

import (
	"slices"

	"github.com/weft-gpu/weft/internal/spirv/spv"
)

// block is a node of a function's graph.
type block struct {
	label        *instruction
	code         []*instruction // after the label
	next, before []*block       // each without repeats
	merge, cont  *block         // if it is a header
	claimed      bool           // as some header's merge or continue target

	order        int // from 1, in postorder; 0 if it cannot be reached
	dominator    *block
	dominated    []*block
	first, limit int // its subtree of dominators, numbered in preorder

	within *construct
	caseOf *construct // if it starts a case
	open   bool       // the walk of constructs is still beneath it
}

func (b *block) last() *instruction { return b.code[len(b.code)-1] }

// dominates holds, as in SPIR-V, wherever other cannot be reached.
func (b *block) dominates(other *block) bool {
	return other.order == 0 || b.first <= other.first && other.first < b.limit
}

// buildGraph checks that a function's body is blocks with structured control flow.
func buildGraph(body []*instruction) []*block {
	blocks := splitBlocks(body)
	byLabel := map[uint32]*block{}
	for _, b := range blocks[1:] {
		byLabel[b.label.id] = b
	}
	for _, b := range blocks {
		b.link(func(in *instruction, id uint32) *block {
			in.require(byLabel[id] != nil, "names %%%d, which is no block that it can go to", id)
			return byLabel[id]
		})
	}
	findDominators(blocks[0])
	enter(blocks[0], &construct{})
	return blocks
}

func splitBlocks(body []*instruction) (blocks []*block) {
	var b *block
	for _, in := range body {
		in.require((b == nil) == (in.op == spv.OpLabel), "is outside a block, or starts one inside another")
		if b == nil {
			b = &block{label: in}
			blocks = append(blocks, b)
			continue
		}
		switch b.code = append(b.code, in); in.op {
		case spv.OpBranch, spv.OpBranchConditional, spv.OpSwitch, spv.OpReturn, spv.OpReturnValue, spv.OpUnreachable:
			b = nil
		}
	}
	body[len(body)-1].require(b == nil, "does not end its block")
	return blocks
}

func (b *block) link(find func(*instruction, uint32) *block) {
	last := b.last()
	var targets []uint32
	switch last.op {
	case spv.OpBranch:
		targets = last.ids
	case spv.OpBranchConditional, spv.OpSwitch:
		targets = last.ids[1:]
	}
	for _, id := range targets {
		if to := find(last, id); !slices.Contains(b.next, to) {
			b.next, to.before = append(b.next, to), append(to.before, b)
		}
	}
	for i, in := range b.code {
		isLoop := in.op == spv.OpLoopMerge
		if !isLoop && in.op != spv.OpSelectionMerge {
			continue
		}
		in.require(i == len(b.code)-2 && (last.op == spv.OpBranchConditional || isLoop && last.op == spv.OpBranch || !isLoop && last.op == spv.OpSwitch),
			"is not just before its branch")
		if b.merge = find(in, in.ids[0]); isLoop {
			b.cont = find(in, in.ids[1])
		}
		in.require(b.merge != b && !b.merge.claimed, "names a merge block that is taken")
		if b.merge.claimed = true; isLoop && b.cont != b {
			in.require(!b.cont.claimed, "names a continue target that is taken")
			b.cont.claimed = true
		}
	}
	last.require(last.op != spv.OpSwitch || b.merge != nil, "has no merge block")
}

// findDominators iterates to a fixed point, as Cooper, Harvey and Kennedy do.
func findDominators(entry *block) {
	var postorder []*block
	var visit func(b *block)
	visit = func(b *block) {
		b.order = -1
		for _, to := range b.next {
			if to.order == 0 {
				visit(to)
			}
		}
		postorder = append(postorder, b)
		b.order = len(postorder)
	}
	visit(entry)
	others := postorder[:len(postorder)-1]

	entry.dominator = entry
	for changed := true; changed; {
		changed = false
		for _, b := range slices.Backward(others) {
			var common *block
			for _, p := range b.before {
				if p.dominator != nil {
					common = commonDominator(common, p)
				}
			}
			b.dominator, changed = common, changed || common != b.dominator
		}
	}
	for _, b := range others {
		b.dominator.dominated = append(b.dominator.dominated, b)
	}
	entry.number(0)
}

func commonDominator(a, b *block) *block {
	for a != nil && a != b {
		if a.order < b.order {
			a = a.dominator
		} else {
			b = b.dominator
		}
	}
	return b
}

func (b *block) number(first int) {
	b.first, b.limit = first, first+1
	for _, child := range b.dominated {
		child.number(b.limit)
		b.limit = child.limit
	}
}

// construct is a region with one way in and only structured ways out.
type construct struct {
	kind   constructKind
	header *block
	outer  *construct

	looped              bool       // of a continue construct: its back edge has been seen
	fallsTo, fallenFrom *construct // of a case
}

type constructKind uint8

const (
	functionBody constructKind = iota
	selection
	switchCase
	loopBody
	continuing
)

// enter puts b in a construct, and goes on to all that follows it there.
func enter(b *block, within *construct) {
	if b.within != nil {
		b.label.require(b.within == within && !b.open, "is reached against the structure of the control flow")
		return
	}
	b.within, b.open = within, true
	switch {
	case b.merge == nil:
		inward := 0
		for _, to := range b.next {
			inward += follow(b, to, within)
		}
		b.last().require(inward <= 1, "has no merge block")
	case b.cont != nil:
		enterLoop(b)
	case b.last().op == spv.OpSwitch:
		enterSwitch(b)
	default:
		inner := &construct{kind: selection, header: b, outer: within}
		for _, to := range b.next {
			follow(b, to, inner)
		}
	}
	if b.merge != nil {
		enter(b.merge, within)
	}
	b.open = false
}

func enterLoop(header *block) {
	tail := &construct{kind: continuing, header: header, outer: header.within}
	first := &construct{kind: loopBody, header: header, outer: header.within}
	if header.cont == header {
		first = tail
	}
	for _, to := range header.next {
		follow(header, to, first)
	}
	if header.cont != header {
		enter(header.cont, tail)
	}
	header.label.require(tail.looped, "heads a loop that never branches back")
}

func enterSwitch(header *block) {
	var cases []*block
	for _, to := range header.next {
		if to != header.merge {
			to.label.require(to.within == nil && to.caseOf == nil && !to.claimed, "is a case outside its switch")
			cases, to.caseOf = append(cases, to), &construct{kind: switchCase, header: header, outer: header.within}
		}
	}
	for _, to := range cases {
		enter(to, to.caseOf)
	}
}

// follow checks one edge. It returns 1 if that stays within its construct, and 0 if it leaves.
func follow(from, to *block, within *construct) int {
	branch := from.last()
	switch {
	case within.kind == continuing && to == within.header:
		branch.require(!within.looped, "is its loop's second branch back")
		within.looped = true
	case within.kind == continuing && to == within.header.merge:
		branch.require(slices.Contains(from.next, within.header), "leaves a continue construct early")
	case to.claimed:
		branch.require(within.mayLeaveFor(to), "leaves its construct for the wrong block")
	case to.caseOf != nil:
		branch.require(within.mayFallInto(to.caseOf), "falls through to the wrong case")
		enter(to, to.caseOf)
	default:
		enter(to, within)
		return 1
	}
	return 0
}

// mayLeaveFor allows the construct's own end, a break and a continue.
func (c *construct) mayLeaveFor(to *block) bool {
	pastSwitch := false
	for at := c; at.kind != functionBody && at.kind != continuing; at = at.outer {
		switch {
		case at.kind == loopBody:
			return to == at.header.merge || to == at.header.cont
		case to == at.header.merge:
			return at == c || at.kind == switchCase && !pastSwitch
		}
		pastSwitch = pastSwitch || at.kind == switchCase
	}
	return false
}

func (c *construct) mayFallInto(next *construct) bool {
	ok := c.kind == switchCase && c.header == next.header &&
		(c.fallsTo == nil || c.fallsTo == next) && (next.fallenFrom == nil || next.fallenFrom == c)
	c.fallsTo, next.fallenFrom = next, c
	return ok
}
