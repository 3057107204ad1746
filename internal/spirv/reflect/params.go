package reflect

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/weft-gpu/weft/internal/spirv/spv"
)

// maxFilled bounds a block that a launch fills from values.
const maxFilled = 64 << 10

// resource is the variables that share a binding.
type resource struct {
	Binding
	variables []*instruction
}

// resources lists the bindings in order, and returns the push constants, if any.
func (c *checker) resources() (list []resource, push *instruction) {
	for _, v := range c.variables {
		c.in = v
		switch class, block := v.args[0], c.roots[v.id]; class {
		case spv.StorageClassPushConstant:
			c.require(push == nil && c.layouts[block].size <= maxFilled, "is a second block of push constants, or too large")
			push = v
		case spv.StorageClassUniform, spv.StorageClassStorageBuffer:
			set, _ := c.decoration(whole(v.id), spv.DecorationDescriptorSet)
			number, _ := c.decoration(whole(v.id), spv.DecorationBinding)
			r := findResource(&list, Slot{set, number, !c.isStorage(class, block)})
			r.variables, r.Size = append(r.variables, v), max(r.Size, c.layouts[block].size)
		}
	}
	slices.SortFunc(list, func(a, b resource) int { return cmp.Or(cmp.Compare(a.Set, b.Set), cmp.Compare(a.Number, b.Number)) })
	return list, push
}

// findResource adds one if need be.
func findResource(list *[]resource, slot Slot) *resource {
	const maxNumber = 1<<16 - 1 // drivers size tables by the highest
	if slot.Set > maxNumber || slot.Number > maxNumber {
		damaged("it has binding %d of set %d", slot.Number, slot.Set)
	}
	for i := range *list {
		if r := &(*list)[i]; r.Set == slot.Set && r.Number == slot.Number {
			if r.Uniform != slot.Uniform {
				damaged("binding %d of set %d is both a uniform and a storage buffer", slot.Number, slot.Set)
			}
			return r
		}
	}
	*list = append(*list, resource{Binding: Binding{Slot: slot}})
	return &(*list)[len(*list)-1]
}

// describe finds a kernel's parameters from its variables and constants.
func (c *checker) describe(k *Kernel) {
	resources, push := c.resources()
	for i, r := range resources {
		c.in = r.variables[0]
		p := c.bufferParam(r, i)
		fallback := fmt.Sprint("binding", r.Number)
		if r.Set > 0 {
			fallback = fmt.Sprint("set", r.Set, ".", fallback)
		}
		// A user cannot put addresses in a buffer, so the launch does.
		if r.Filled = r.Uniform && p.Types[0].holdsAddress(); r.Filled {
			c.require(r.Size <= maxFilled, "is too large")
			c.addFields(k, p.Types[0], Param{Binding: i}, "", fallback+".")
		} else {
			p.Name = c.blockName(r.variables[0])
			k.addParam(p, fallback)
		}
		k.Bindings = append(k.Bindings, r.Binding)
	}
	if push != nil {
		c.in = push
		block := c.layouts[c.roots[push.id]]
		k.PushSize = block.size
		c.addFields(k, block, Param{Binding: Pushed}, "", "push")
	}
	c.addConstants(k)
}

func (c *checker) bufferParam(r resource, index int) Param {
	p := Param{Kind: Storage, Binding: index}
	if r.Uniform {
		p.Kind = Uniform
	}
	for _, v := range r.variables {
		block := c.roots[v.id]
		p.Types = append(p.Types, c.layouts[block])
		p.Written = p.Written || !r.Uniform && !c.has(whole(v.id), spv.DecorationNonWritable) && !c.isReadOnly(block)
	}
	return p
}

func (c *checker) isReadOnly(t *typ) bool {
	for i := range t.members {
		if !c.has(memberOf(t.id, i), spv.DecorationNonWritable) {
			return false
		}
	}
	return len(t.members) > 0
}

// blockName is what the source calls a block's contents.
func (c *checker) blockName(v *instruction) string {
	block := c.roots[v.id]
	name := c.names[whole(v.id)]
	if len(block.members) == 1 {
		name = cmp.Or(name, c.names[memberOf(block.id, 0)])
	}
	return cmp.Or(name, c.names[whole(block.id)])
}

// addFields makes a parameter of each field. It goes into the structs that hold addresses.
func (c *checker) addFields(k *Kernel, t *Type, at Param, prefix, fallback string) {
	for _, f := range t.fields {
		p := Param{Kind: Value, Binding: at.Binding, Offset: at.Offset + f.offset, Types: []*Type{f.Type}}
		if f.name != "" {
			p.Name = prefix + f.name
		}
		switch {
		case f.class == address:
			p.Kind, p.Written, p.Types[0] = Pointer, !c.isReadOnly(f.target), c.pointee(f.target)
		case f.class == structure && f.holdsAddress():
			c.addFields(k, f.Type, p, p.Name+".", fallback)
			continue
		case f.holdsAddress():
			unsupported("an array of pointers among its arguments")
		}
		k.addParam(p, fmt.Sprint(fallback, p.Offset))
	}
}

// pointee is what a buffer holds that is passed as a pointer to t.
func (c *checker) pointee(t *typ) *Type {
	l := c.layout(t, matrixLayout{})
	if t.op == spv.OpTypeStruct {
		return l
	}
	return &Type{class: array, align: l.align, elem: l, stride: max(l.size, 1)}
}

// addConstants also lists those that the kernel never reads, so that all of a module's
// kernels can be given the same ones.
func (c *checker) addConstants(k *Kernel) {
	seen := map[uint32]bool{}
	for _, in := range c.module.globals {
		id, ok := c.specID(in.id)
		if !ok || seen[id] {
			continue
		}
		seen[id] = true
		t := c.declaredScalar(in.typ)
		if t == nil {
			damaged("%v has a SpecId, but is not a scalar", in)
		}
		// The source's name may be on another constant with the same id.
		name := ""
		for _, twin := range c.module.globals {
			if other, ok := c.specID(twin.id); ok && other == id {
				name = cmp.Or(name, c.names[whole(twin.id)])
			}
		}
		k.addParam(Param{Name: name, Kind: Constant, SpecID: id, Types: []*Type{t}}, fmt.Sprint("constant", id))
	}
}

// declaredScalar describes a type that may lie outside the kernel, and so be unchecked.
func (m *module) declaredScalar(id uint32) *Type {
	in := m.defs[id]
	switch {
	case in == nil:
	case in.op == spv.OpTypeBool:
		return scalarType(&typ{op: in.op, size: 4})
	case (in.op == spv.OpTypeInt || in.op == spv.OpTypeFloat) && slices.Contains([]uint32{8, 16, 32, 64}, in.args[0]):
		return scalarType(&typ{op: in.op, size: int(in.args[0] / 8), signed: in.op == spv.OpTypeInt && in.args[1] == 1})
	}
	return nil
}

// addParam names p by its place if the module gives it no name of its own.
func (k *Kernel) addParam(p Param, fallback string) {
	taken := func(name string) bool { return k.Param(name) != nil }
	if p.Name == "" || taken(p.Name) {
		for p.Name = fallback; taken(p.Name); {
			p.Name += "_"
		}
	}
	k.Params = append(k.Params, p)
}
