package reflect

import (
	"slices"

	"github.com/weft-gpu/weft/internal/spirv/spv"
)

func (c *checker) function(code []*instruction) {
	c.start(code[0])
	signature := c.typeOf(c.in.ids[0])
	c.require(signature.op == spv.OpTypeFunction && signature.elem == c.typeOf(c.in.typ), "disagrees with its type")
	c.returns = signature.elem
	c.decorate()

	body := code[1 : len(code)-1]
	c.require(len(body) > len(signature.members), "has no body")
	for i, t := range signature.members {
		c.start(body[i])
		c.require(c.in.op == spv.OpFunctionParameter && c.typeOf(c.in.typ) == t, "is not the parameter that its function's type has")
		c.values[c.in.id] = t
		c.decorate()
	}
	blocks := buildGraph(body[len(signature.members):])
	for _, c.block = range blocks {
		c.checkBlock(c.block == blocks[0])
	}
	for _, b := range blocks {
		for _, in := range b.code {
			if in.op == spv.OpPhi {
				c.phi(in, b)
			}
		}
	}
	for _, in := range body {
		delete(c.values, in.id)
	}
	c.block = nil
}

func (c *checker) checkBlock(isFirst bool) {
	leading := uint32(spv.OpPhi)
	if isFirst {
		leading = spv.OpVariable
	}
	for i, in := range c.block.code {
		c.start(in)
		switch in.op {
		case spv.OpPhi, spv.OpVariable:
			c.require(in.op == leading && (i == 0 || c.block.code[i-1].op == leading), "is misplaced")
			if in.op == spv.OpVariable {
				c.require(in.args[0] == spv.StorageClassFunction, "is not local")
				c.variable()
			}
		case spv.OpSelectionMerge, spv.OpLoopMerge:
			const doAndDont = 3 // flatten, or unroll
			c.require(in.args[len(in.ids)]&doAndDont != doAndDont, "contradicts itself")
		case spv.OpBranch, spv.OpUnreachable:
		case spv.OpBranchConditional:
			c.require(c.value(in.ids[0]).op == spv.OpTypeBool && (len(in.args) == 3 || len(in.args) == 5), "has invalid operands")
		case spv.OpSwitch:
			c.cases()
		case spv.OpReturn:
			c.require(c.returns.op == spv.OpTypeVoid, "lacks a value")
		case spv.OpReturnValue:
			c.require(c.value(in.ids[0]) == c.returns && c.isChoosable(c.returns), "has the wrong type")
		case spv.OpExtInst:
			c.extended()
		default:
			r, ok := rules()[in.op]
			if !ok {
				unsupported("%v", in)
			}
			c.apply(r, in.ids)
		}
		if in.id != 0 {
			c.values[in.id], c.homes[in.id] = c.typeOf(in.typ), c.block
			c.decorate()
		}
	}
}

// value returns the type of an operand, which must have been computed on every path here.
func (c *checker) value(id uint32) *typ {
	t, home := c.values[id], c.homes[id]
	if t == nil || !t.isData() || home != nil && !home.dominates(c.block) {
		damaged("%v uses %%%d, which is not a value there", c.in, id)
	}
	return t
}

func (c *checker) phi(in *instruction, b *block) {
	c.in = in
	t := c.typeOf(in.typ)
	c.require(c.isChoosable(t) && len(in.ids) > 0 && len(in.ids) == 2*len(b.before), "has an invalid type, or not one value for each way in")
	from := slices.Clone(b.before)
	for pair := range slices.Chunk(in.ids, 2) {
		i := slices.IndexFunc(from, func(p *block) bool { return p.label.id == pair[1] })
		c.require(i >= 0, "names a block that does not branch here")
		c.block = from[i]
		from = slices.Delete(from, i, i+1)
		c.require(c.value(pair[0]) == t, "has a value of the wrong type")
	}
}

func (c *checker) cases() {
	selector := c.value(c.in.ids[0])
	c.require(selector.op == spv.OpTypeInt, "selects on no integer")
	seen := map[uint64]bool{}
	for words := range slices.Chunk(c.in.args[2:], 1+(selector.width+31)/32) {
		value := scalar(uint64(words[0])|uint64(words[len(words)-2])<<32, selector).bits
		c.require(!seen[value], "repeats a case")
		seen[value] = true
	}
}

func (c *checker) call(result *typ, _ []*typ) bool {
	callee := c.defs[c.in.ids[0]]
	c.require(callee.op == spv.OpFunction, "calls no function")
	signature := c.typeOf(callee.ids[0])
	return signature.elem == result && slices.EqualFunc(c.in.ids[1:], signature.members, func(id uint32, t *typ) bool { return c.value(id) == t })
}
