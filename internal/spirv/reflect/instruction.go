package reflect

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/weft-gpu/weft/internal/spirv/spv"
)

//go:generate go run ./gen

// kind is an enumeration of the grammar. The opcodes are the one named "Op".
type kind struct {
	mask  bool
	forms []form // in order of number
}

// form is an opcode or an enumerant.
type form struct {
	number       uint32
	name         string
	operands     string // their kinds, each with ? if it is optional or * if it repeats
	capabilities string // a module that uses it declares one of them
}

func findForm(kind string, number uint32) *form {
	forms := grammar[kind].forms
	i, ok := slices.BinarySearchFunc(forms, number, func(f form, n uint32) int { return cmp.Compare(f.number, n) })
	if !ok {
		return nil
	}
	return &forms[i]
}

// nameOf spells a number that decoding has accepted.
func nameOf(kind string, number uint32) string { return findForm(kind, number).name }

// instruction has exactly the operands that the grammar gives its opcode.
type instruction struct {
	op      uint32
	at      int      // its first word's place in the file
	typ, id uint32   // 0 if it has none
	args    []uint32 // the words after those

	ids               []uint32 // the args that are ids, but for these:
	scopes, semantics []uint32
	text              string  // the arg that is a string
	forms             []*form // its opcode, then its enumerants
}

// refs lists all the ids that in mentions, but for its own.
func (in *instruction) refs() []uint32 {
	refs := slices.Concat(in.ids, in.scopes, in.semantics)
	if in.typ != 0 {
		refs = append(refs, in.typ)
	}
	return refs
}

func (in *instruction) String() string {
	if len(in.forms) == 0 {
		return fmt.Sprintf("the instruction at word %d", in.at)
	}
	return fmt.Sprintf("%s at word %d", in.forms[0].name, in.at)
}

// require ends the reading of a module that breaks a rule.
func (in *instruction) require(ok bool, format string, args ...any) {
	if !ok {
		damaged("%v %s", in, fmt.Sprintf(format, args...))
	}
}

// opExtInstWithForwardRefs is newer than the grammar. Debug information uses it.
const opExtInstWithForwardRefs = 4433

// operandReader consumes one instruction's words.
type operandReader struct {
	*instruction
	module *module
	rest   []uint32
}

func (m *module) readInstruction(op uint32, at int, words []uint32) *instruction {
	if op == opExtInstWithForwardRefs {
		op = spv.OpExtInst
	}
	r := operandReader{&instruction{op: op, at: at, args: words}, m, words}
	r.form("Op", op)
	if op == spv.OpTypeFloat && len(r.rest) == 1 {
		unsupported("floats with an encoding, such as bfloat16")
	}
	r.require(len(r.rest) == 0, "has too many operands")
	return r.instruction
}

func (r *operandReader) form(kind string, number uint32) {
	f := findForm(kind, number)
	if f == nil {
		unknown := slices.DeleteFunc(slices.Clone(r.module.extensions), func(e string) bool { return slices.Contains(knownExtensions, e) })
		unsupported("%s %d, in %v; its unknown extensions are %v", kind, number, r.instruction, unknown)
	}
	r.forms = append(r.forms, f)
	for operand := range strings.FieldsSeq(f.operands) {
		kind := strings.TrimRight(operand, "?*")
		if len(r.forms) > 1 && strings.HasPrefix(kind, "IdResult") {
			continue // an OpSpecConstantOp has given them
		}
		if kind == operand || len(r.rest) > 0 {
			r.operand(kind)
		}
		for strings.HasSuffix(operand, "*") && len(r.rest) > 0 {
			r.operand(kind)
		}
	}
}

func (r *operandReader) operand(kind string) {
	switch kind {
	case "IdResultType":
		r.typ = r.nextID()
		r.args = r.rest
	case "IdResult":
		r.id = r.nextID()
		r.args = r.rest
	case "IdRef", "PairIdRefIdRef":
		r.ids = append(r.ids, r.nextID())
	case "IdScope":
		r.scopes = append(r.scopes, r.nextID())
	case "IdMemorySemantics":
		r.semantics = append(r.semantics, r.nextID())
	case "LiteralInteger", "LiteralExtInstInteger":
		r.next()
	case "LiteralString":
		r.text = r.nextString()
	case "LiteralContextDependentNumber":
		r.next()
		r.rest = nil
	case "LiteralSpecConstantOpInteger":
		op := r.next()
		r.require(op != spv.OpSpecConstantOp && op != spv.OpSwitch, "cannot compute a constant so")
		r.form("Op", op)
	case "PairIdRefLiteralInteger":
		r.operand("IdRef")
		r.next()
	case "PairLiteralIntegerIdRef": // a case, as wide as its switch's selector
		if r.next(); r.module.isWide(r.ids[0]) {
			r.next()
		}
		r.operand("IdRef")
	default:
		r.enumerant(kind)
	}
}

func (r *operandReader) enumerant(kind string) {
	value := r.next()
	switch {
	case kind == "SourceLanguage": // the list keeps growing, and nothing depends on it
	case kind == "Capability" && findForm(kind, value) == nil: // it matters only once it is used
	case grammar[kind].mask:
		for ; value != 0; value &= value - 1 {
			r.form(kind, value&-value)
		}
	default:
		r.form(kind, value)
	}
}

func (r *operandReader) next() uint32 {
	r.require(len(r.rest) > 0, "has too few operands")
	word := r.rest[0]
	r.rest = r.rest[1:]
	return word
}

func (r *operandReader) nextID() uint32 {
	id := r.next()
	if id == 0 || id >= r.module.bound {
		damaged("%v names %%%d, which is out of bounds", r.instruction, id)
	}
	return id
}

func (r *operandReader) nextString() string {
	var text []byte
	for {
		text = binary.LittleEndian.AppendUint32(text, r.next())
		if end := bytes.IndexByte(text[len(text)-4:], 0); end >= 0 {
			return string(text[:len(text)-4+end])
		}
	}
}
