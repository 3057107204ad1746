// Package spv holds the SPIR-V numbers that the emitter uses. To gain one, use
// it in the parent package and run go generate here, with the headers that subset.Khronos finds.
//
// Opcodes are Op<Name> (OpIAdd), enumerants are <Kind><Name> (CapabilityInt64;
// a bit enum's are masks), and GLSL.std.450 instructions are GLSL<Name> (GLSLFma).
package spv

//go:generate go run ./gen

type key struct {
	kind   string
	number uint32
}

// Spelling is a number's name in assembly and, for an instruction, the kinds of its operands.
type Spelling struct{ Name, Operands string }

// Spell looks up one of this package's constants. kind is "Op", "GLSL", or one of
// the grammar's operand kinds.
func Spell(kind string, number uint32) Spelling { return spellings[key{kind, number}] }
