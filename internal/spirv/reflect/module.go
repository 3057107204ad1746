package reflect

import (
	"encoding/binary"
	"strings"

	"github.com/weft-gpu/weft/internal/spirv/spv"
	"github.com/weft-gpu/weft/internal/spirv/wire"
)

const (
	headerWords = 5
	maxBound    = 1<<22 - 1 // SPIR-V's own limit
	version14   = 0x10400
	version16   = 0x10600
)

// module is a decoded file, in which every id that is mentioned is defined once.
type module struct {
	version, bound uint32
	defs           map[uint32]*instruction

	capabilities map[string]bool // with those that they imply
	extensions   []string
	memoryModel  *instruction
	entries      []*instruction
	modes        []*instruction
	names        map[place]string
	decorations  map[place][]decoration
	globals      []*instruction
	functions    [][]*instruction
	clspv        []*instruction // its reflection
	fromClspv    bool
}

// place is what has a name or decorations: an id, or a member of a struct.
type place struct {
	id     uint32
	member int64 // -1 for the whole
}

func whole(id uint32) place           { return place{id, -1} }
func memberOf(id uint32, i int) place { return place{id, int64(i)} }

func readModule(code []byte) *module {
	words := wordsOf(code)
	m := &module{
		version: words[1], bound: words[3], defs: map[uint32]*instruction{},
		capabilities: map[string]bool{}, names: map[place]string{}, decorations: map[place][]decoration{},
	}
	switch {
	case m.version&^0xff00 != 0x10000 || m.bound > maxBound || words[4] != 0:
		damaged("its header is invalid")
	case m.version > version16:
		unsupported("SPIR-V 1.%d", m.version>>8&0xff)
	}

	var all, function []*instruction
	for at := headerWords; at < len(words); {
		end := at + int(words[at]>>16)
		if end == at || end > len(words) {
			damaged("the instruction at word %d has no length, or is cut off", at)
		}
		in := m.readInstruction(words[at]&0xffff, at, words[at+1:end:end])
		if all, at = append(all, in), end; in.id != 0 {
			in.require(m.defs[in.id] == nil, "defines %%%d again", in.id)
			m.defs[in.id] = in
		}
		switch {
		case m.setAside(in):
		case function == nil && in.op != spv.OpFunction:
			m.addGlobal(in)
		case in.op == spv.OpFunctionEnd:
			m.functions, function = append(m.functions, append(function, in)), nil
		default:
			function = append(function, in)
		}
	}
	if function != nil || m.memoryModel == nil {
		damaged("it is cut off")
	}
	for _, in := range all {
		for _, id := range in.refs() {
			if m.defs[id] == nil {
				damaged("%v names %%%d, which nothing defines", in, id)
			}
		}
	}
	return m
}

func wordsOf(code []byte) []uint32 {
	if len(code) >= 4*headerWords && len(code)%4 == 0 {
		for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
			if order.Uint32(code) == wire.Magic {
				words := make([]uint32, len(code)/4)
				_, _ = binary.Decode(code, order, words) // the lengths match
				return words
			}
		}
	}
	damaged("it is not a header and whole words, as a binary .spv file is")
	return nil
}

const clspvImport = "NonSemantic.ClspvReflection."

// setAside takes the instructions that do not affect what code does.
func (m *module) setAside(in *instruction) bool {
	if in.op != spv.OpExtInst {
		return in.op == spv.OpLine || in.op == spv.OpNoLine || in.op == spv.OpNop
	}
	set := m.defs[in.ids[0]]
	in.require(set != nil && set.op == spv.OpExtInstImport, "names no imported set")
	if strings.HasPrefix(set.text, clspvImport) {
		m.clspv = append(m.clspv, in)
	}
	return strings.HasPrefix(set.text, "NonSemantic.") || strings.Contains(set.text, "DebugInfo")
}

func (m *module) addGlobal(in *instruction) {
	switch in.op {
	case spv.OpCapability:
		if len(in.forms) > 1 && !m.capabilities[in.forms[1].name] {
			m.addCapability(in.forms[1].name)
		}
	case spv.OpExtension:
		m.extensions = append(m.extensions, in.text)
	case spv.OpExtInstImport:
		m.fromClspv = m.fromClspv || strings.HasPrefix(in.text, clspvImport)
	case spv.OpMemoryModel:
		in.require(m.memoryModel == nil, "is the second")
		m.memoryModel = in
	case spv.OpEntryPoint:
		m.entries = append(m.entries, in)
	case spv.OpExecutionMode, spv.OpExecutionModeId:
		m.modes = append(m.modes, in)
	case spv.OpName:
		m.names[whole(in.args[0])] = in.text
	case spv.OpMemberName:
		m.names[place{in.args[0], int64(in.args[1])}] = in.text
	case spv.OpDecorate, spv.OpDecorateId, spv.OpDecorateString:
		at := whole(in.args[0])
		m.decorations[at] = append(m.decorations[at], decoration{in, in.args[1], in.args[2:]})
	case spv.OpMemberDecorate, spv.OpMemberDecorateString:
		at := place{in.args[0], int64(in.args[1])}
		m.decorations[at] = append(m.decorations[at], decoration{in, in.args[2], in.args[3:]})
	case spv.OpDecorationGroup, spv.OpGroupDecorate, spv.OpGroupMemberDecorate:
		unsupported("decoration groups, which spirv-opt --flatten-decorations removes")
	case spv.OpString, spv.OpSource, spv.OpSourceContinued, spv.OpSourceExtension, spv.OpModuleProcessed:
	default:
		name := in.forms[0].name
		in.require(strings.HasPrefix(name, "OpType") || strings.Contains(name, "Constant") ||
			in.op == spv.OpVariable || in.op == spv.OpUndef, "is outside any function")
		m.globals = append(m.globals, in)
	}
}

func (m *module) addCapability(name string) {
	m.capabilities[name] = true
	for _, f := range grammar["Capability"].forms {
		if f.name == name {
			for implied := range strings.FieldsSeq(f.capabilities) {
				m.addCapability(implied)
			}
		}
	}
}

// isWide tells whether id is a value of a 64-bit integer type.
func (m *module) isWide(id uint32) bool {
	if value := m.defs[id]; value != nil {
		t := m.defs[value.typ]
		return t != nil && t.op == spv.OpTypeInt && t.args[0] == 64
	}
	return false
}
