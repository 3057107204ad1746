package reflect

import (
	"encoding/binary"
	"slices"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/spirv/spv"
	"github.com/weft-gpu/weft/internal/spirv/wire"
)

// extract is the part of a module that one kernel reaches.
type extract struct {
	*module
	entry     *instruction
	byDefault bool // no launch has given its constants yet
	uses      map[uint32]bool
	modes     []*instruction
	globals   []*instruction
	functions [][]*instruction
}

func (m *module) extract(entry *instruction) *extract {
	x := &extract{module: m, entry: entry, byDefault: true, uses: map[uint32]bool{}}
	bodies := map[uint32][]*instruction{}
	for _, f := range m.functions {
		bodies[f[0].id] = f
	}
	running := map[uint32]bool{}
	var reach func(id uint32)
	reach = func(id uint32) {
		if x.uses[id] {
			return
		}
		x.uses[id], running[id] = true, true
		body := bodies[id]
		if body == nil {
			body = []*instruction{m.defs[id]}
		}
		for _, in := range body {
			in.require(in.op != spv.OpFunctionCall || bodies[in.ids[0]] == nil || !running[in.ids[0]], "is recursive")
			for _, ref := range in.refs() {
				reach(ref)
			}
		}
		delete(running, id)
	}

	entry.require(bodies[entry.ids[0]] != nil, "names no function")
	reach(entry.ids[0])
	for _, mode := range m.modes {
		if mode.ids[0] == entry.ids[0] {
			x.modes = append(x.modes, mode)
			for _, id := range mode.ids {
				reach(id)
			}
		}
	}
	for _, in := range m.globals {
		if m.isGroupSize(in.id) {
			reach(in.id)
		}
	}

	for _, in := range m.globals {
		if x.uses[in.id] || in.op == spv.OpTypeForwardPointer && x.uses[in.ids[0]] {
			x.globals = append(x.globals, in)
		}
	}
	for _, f := range m.functions {
		if x.uses[f[0].id] {
			x.functions = append(x.functions, f)
		}
	}
	return x
}

// specialized returns x with other defaults for the constants whose SpecIds are given.
func (x extract) specialized(values map[uint32]uint64) *extract {
	x.byDefault, x.globals = false, slices.Clone(x.globals)
	for i, in := range x.globals {
		id, isSpec := x.specID(in.id)
		value, given := values[id]
		if !isSpec || !given {
			continue
		}
		changed := *in
		switch x.globals[i] = &changed; {
		case in.op == spv.OpSpecConstant:
			if t := x.declaredScalar(in.typ); t.class == signed && t.size < 4 {
				value = uint64(signExtend(value, &typ{width: 8 * t.size})) // as a word must hold it
			}
			changed.args = []uint32{uint32(value), uint32(value >> 32)}[:len(in.args)]
		case value != 0:
			changed.op = spv.OpSpecConstantTrue
		default:
			changed.op = spv.OpSpecConstantFalse
		}
	}
	return &x
}

// encode writes what c has checked as a module of its own. The entry point and its
// group's size are written afresh, in the form that asks least of a device.
func (c *checker) encode() []byte {
	w := wire.Section{wire.Magic, c.version, 0, c.bound, 0}
	for _, f := range grammar["Capability"].forms {
		if c.capabilities[f.name] && slices.Contains(knownCapabilities, f.name) {
			w.Add(spv.OpCapability, f.number)
		}
	}
	for _, extension := range knownExtensions {
		if slices.Contains(c.extensions, extension) {
			w.Add(spv.OpExtension, wire.Text(extension)...)
		}
	}
	copyInto(&w, c.imports...)
	copyInto(&w, c.memoryModel)

	function := c.entry.ids[0]
	entry := append([]uint32{spv.ExecutionModelGLCompute, function}, wire.Text(abi.Entry)...)
	for _, v := range c.variables {
		if c.version >= version14 || v.args[0] == spv.StorageClassInput {
			entry = append(entry, v.id)
		}
	}
	c.entry.require(len(entry) < 0xffff, "uses too many variables")
	w.Add(spv.OpEntryPoint, entry...)
	w.Add(spv.OpExecutionMode, function, spv.ExecutionModeLocalSize, uint32(c.group[0]), uint32(c.group[1]), uint32(c.group[2]))
	copyInto(&w, c.floatModes...)
	copyInto(&w, c.annotations...)
	copyInto(&w, c.globals...)
	for _, f := range c.functions {
		copyInto(&w, f...)
	}
	code, _ := binary.Append(nil, binary.LittleEndian, []uint32(w)) // words have a fixed size
	return code
}

func copyInto(w *wire.Section, list ...*instruction) {
	for _, in := range list {
		own := slices.DeleteFunc([]uint32{in.typ, in.id}, func(id uint32) bool { return id == 0 })
		w.Add(in.op, append(own, in.args...)...)
	}
}
