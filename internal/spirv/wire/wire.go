// Package wire writes SPIR-V's binary form.
package wire

import (
	"encoding/binary"
	"slices"
)

// Magic is a module's first word.
const Magic = 0x07230203

// Section is a list of instructions.
type Section []uint32

// Add appends an instruction.
func (s *Section) Add(op uint32, operands ...uint32) {
	*s = append(append(*s, uint32(1+len(operands))<<16|op), operands...)
}

// Text returns the words of a string operand.
func Text(s string) (words []uint32) {
	for word := range slices.Chunk(append([]byte(s), make([]byte, 4-len(s)%4)...), 4) {
		words = append(words, binary.LittleEndian.Uint32(word))
	}
	return words
}
