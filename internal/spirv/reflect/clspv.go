package reflect

import (
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/weft-gpu/weft/internal/spirv/spv"
)

// The instructions of NonSemantic.ClspvReflection that need no images or printf.
const (
	clKernel                        = 1
	clArgumentInfo                  = 2
	clArgumentStorageBuffer         = 3
	clArgumentUniform               = 4
	clArgumentPodStorageBuffer      = 5
	clArgumentPodUniform            = 6
	clArgumentPodPushConstant       = 7
	clArgumentWorkgroup             = 11
	clSpecConstantWorkgroupSize     = 12
	clSpecConstantGlobalOffset      = 13
	clSpecConstantWorkDim           = 14
	clPushConstantGlobalOffset      = 15
	clPushConstantEnqueuedLocalSize = 16
	clPushConstantGlobalSize        = 17
	clPushConstantRegionOffset      = 18
	clPushConstantNumWorkgroups     = 19
	clPushConstantRegionGroupOffset = 20
	clConstantDataStorageBuffer     = 21
	clConstantDataUniform           = 22
	clLiteralSampler                = 23
	clPropertyRequiredWorkgroupSize = 24
	clSpecConstantSubgroupMaxSize   = 25
	clArgumentPointerPushConstant   = 26
	clArgumentPointerUniform        = 27
	clPrintfInfo                    = 38
	clPrintfBufferStorageBuffer     = 39
)

// clspvReader finds a kernel's parameters in the reflection that clspv writes. They are
// then those of the OpenCL C function, in its order.
type clspvReader struct {
	*checker
	kernel    *Kernel
	resources []resource
	push      *instruction
	explained map[Slot]bool
	arguments map[int]Param
	slots     map[int]Slot // of the arguments that are in a binding
}

func (c *checker) describeClspv(k *Kernel) {
	r := &clspvReader{checker: c, kernel: k, explained: map[Slot]bool{}, arguments: map[int]Param{}, slots: map[int]Slot{}}
	if r.resources, r.push = c.resources(); r.push != nil {
		k.PushSize = c.layouts[c.roots[r.push.id]].size
	}
	i := slices.IndexFunc(c.clspv, func(in *instruction) bool {
		return in.args[1] == clKernel && len(in.ids) > 1 && in.ids[1] == c.entry.ids[0]
	})
	c.entry.require(i >= 0, "is missing from clspv's reflection")
	record := c.clspv[i]
	for _, c.in = range c.clspv {
		if len(c.in.ids) < 2 || !r.isRecord(c.in.ids[1], clKernel) {
			r.moduleProperty()
		} else if c.in.ids[1] == record.id {
			r.kernelProperty()
		}
	}

	c.in = record
	c.require(len(record.ids) < 4 || r.number(2) == len(r.arguments), "counts other arguments than it describes")
	for _, res := range r.resources {
		if !r.explained[res.Slot] {
			unsupported("binding %d of set %d, which is none of its arguments (printf and program-scope variables make such)", res.Number, res.Set)
		}
		c.require(!res.Filled || res.Size <= max(maxFilled, len(res.Data)), "has too large a block of arguments")
		k.Bindings = append(k.Bindings, res.Binding)
	}
	for ordinal := range len(r.arguments) {
		p, ok := r.arguments[ordinal]
		c.require(ok, "lacks argument %d", ordinal)
		if slot, ok := r.slots[ordinal]; ok {
			p.Binding = slices.IndexFunc(k.Bindings, func(b Binding) bool { return b.Slot == slot })
		}
		k.addParam(p, fmt.Sprint("arg", ordinal))
	}
}

func (r *clspvReader) isRecord(id, kind uint32) bool {
	in := r.defs[id]
	return in.op == spv.OpExtInst && in.ids[0] == r.in.ids[0] && in.args[1] == kind
}

func (r *clspvReader) operand(i int, op uint32) *instruction {
	r.require(i+1 < len(r.in.ids) && r.defs[r.in.ids[i+1]].op == op, "has an invalid operand %d", i)
	return r.defs[r.in.ids[i+1]]
}

func (r *clspvReader) number(i int) int {
	n := r.operand(i, spv.OpConstant).args[0]
	r.require(n <= maxFilled, "has an operand of %d", n)
	return int(n)
}

func (r *clspvReader) moduleProperty() {
	k := r.kernel
	switch op := r.in.args[1]; op {
	case clKernel, clArgumentInfo, clSpecConstantWorkgroupSize, clSpecConstantGlobalOffset:
	case clLiteralSampler, clPrintfInfo, clPrintfBufferStorageBuffer: // these matter only to a kernel that uses their binding
	case clSpecConstantWorkDim:
		k.axesID = new(uint32(r.number(0)))
	case clSpecConstantSubgroupMaxSize:
		k.subgroupID = new(uint32(r.number(0)))
	case clPushConstantGlobalOffset, clPushConstantRegionOffset, clPushConstantRegionGroupOffset: // all zero
	case clPushConstantEnqueuedLocalSize, clPushConstantGlobalSize, clPushConstantNumWorkgroups:
		r.require(r.number(1) == 12, "is not three words")
		k.PushSize = max(k.PushSize, r.number(0)+12)
		k.sizes = append(k.sizes, pushedSize{op, r.number(0)})
	case clConstantDataStorageBuffer, clConstantDataUniform:
		slot := Slot{uint32(r.number(0)), uint32(r.number(1)), op == clConstantDataUniform}
		data, err := hex.DecodeString(r.operand(2, spv.OpString).text)
		r.require(err == nil && len(data) > 0, "has invalid data")
		if slices.ContainsFunc(r.resources, func(res resource) bool { return res.Slot == slot }) {
			res := r.claim(slot, true)
			res.Data, res.Size = data, max(res.Size, len(data))
		}
	default:
		unsupported("instruction %d of clspv's reflection", op)
	}
}

// claim notes that the reflection accounts for a binding.
func (r *clspvReader) claim(slot Slot, filled bool) *resource {
	res := findResource(&r.resources, slot)
	r.require(!r.explained[slot] || filled && res.Filled, "names a binding that is taken")
	r.explained[slot], res.Filled = true, filled
	return res
}

func (r *clspvReader) kernelProperty() {
	op := r.in.args[1]
	if op == clPropertyRequiredWorkgroupSize {
		r.kernel.required = [3]int{r.number(1), r.number(2), r.number(3)}
		return
	}
	ordinal := r.number(1)
	bound := func(uniform bool) Slot {
		r.slots[ordinal] = Slot{uint32(r.number(2)), uint32(r.number(3)), uniform}
		return r.slots[ordinal]
	}
	var p Param
	switch op {
	case clArgumentStorageBuffer, clArgumentUniform:
		res := r.claim(bound(op == clArgumentUniform), false)
		p = r.bufferParam(*res, 0)
		p.Kind, p.Types = Storage, looseTypes(p.Types)
	case clArgumentPodStorageBuffer, clArgumentPodUniform, clArgumentPointerUniform:
		res := r.claim(bound(op != clArgumentPodStorageBuffer), true)
		p = r.value(4, res.variables...)
		res.Size = max(res.Size, p.Offset+p.Types[0].size)
	case clArgumentPodPushConstant, clArgumentPointerPushConstant:
		p = r.value(2, r.push)
		p.Binding, r.kernel.PushSize = Pushed, max(r.kernel.PushSize, p.Offset+p.Types[0].size)
	case clArgumentWorkgroup:
		p = Param{Kind: Local, SpecID: uint32(r.number(2)), Types: []*Type{{class: unsigned, size: 4, align: 4}}}
	default:
		unsupported("an image or a sampler as argument %d", ordinal)
	}
	if op == clArgumentPointerPushConstant || op == clArgumentPointerUniform {
		r.require(p.Types[0].size == 8, "has a pointer that is not 8 bytes")
		p.Kind, p.Written, p.Types = Pointer, true, looseTypes(nil)
	}
	r.addInfo(&p)
	_, repeated := r.arguments[ordinal]
	r.require(!repeated, "describes argument %d again", ordinal)
	r.arguments[ordinal] = p
}

// value reads an offset and a size. clspv spells every integer as unsigned, and may pack
// other types into those, so only floats tell what the source had.
func (r *clspvReader) value(first int, variables ...*instruction) Param {
	offset, size := r.number(first), r.number(first+1)
	r.require(size > 0, "has an argument of no size")
	t := &Type{class: untyped, size: size, align: min(size&-size, 8)}
	if len(variables) > 0 && variables[0] != nil {
		if found := r.layouts[r.roots[variables[0].id]].find(offset, size); found != nil && found.isFloats() {
			t = found
		}
	}
	return Param{Kind: Value, Offset: offset, Types: []*Type{t}}
}

func (t *Type) find(offset, size int) *Type {
	if offset == 0 && t.size == size {
		return t.unwrapped()
	}
	for _, f := range t.fields {
		if offset >= f.offset && offset < f.offset+f.size {
			return f.find(offset-f.offset, size)
		}
	}
	return nil
}

func (t *Type) isFloats() bool { return t.class == float || t.class == array && t.elem.isFloats() }

// looseTypes keeps a buffer's types if all are floats, for the reason that value gives.
func looseTypes(types []*Type) []*Type {
	if len(types) > 0 && !slices.ContainsFunc(types, func(t *Type) bool { return !t.unwrapped().isFloats() }) {
		return types
	}
	return []*Type{{class: array, align: 1, stride: 1, elem: &Type{class: untyped, size: 1, align: 1}}}
}

// addInfo takes the name and the qualifiers from the ArgumentInfo that may end the instruction.
func (r *clspvReader) addInfo(p *Param) {
	const constantSpace, constQualifier = 0x119d, 1 // as in OpenCL's headers
	argument, last := r.in, r.in.ids[len(r.in.ids)-1]
	if !r.isRecord(last, clArgumentInfo) {
		return
	}
	r.in = r.defs[last]
	p.Name = r.operand(0, spv.OpString).text
	if len(r.in.ids) > 5 && (r.number(2) == constantSpace || r.number(4)&constQualifier != 0) {
		p.Written = false
	}
	r.in = argument
}
