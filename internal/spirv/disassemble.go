package spirv

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/weft-gpu/weft/internal/spirv/spv"
)

// Disassemble lists a module that Emit made, in the syntax of spirv-as.
func Disassemble(code []byte) string {
	words := make([]uint32, len(code)/4)
	for i := range words {
		words[i] = binary.LittleEndian.Uint32(code[4*i:])
	}
	var out strings.Builder
	floats := map[id]bool{}
	for words = words[5:]; len(words) > 0; words = words[words[0]>>16:] {
		op, operands := words[0]&0xffff, words[1:words[0]>>16]
		if op == spv.OpTypeFloat {
			floats[operands[0]] = true
		}
		out.WriteString(spell(op, operands, floats) + "\n")
	}
	return out.String()
}

func name(kind string, number uint32) string {
	return spv.Spell(kind, number).Name
}

func spell(op uint32, words []uint32, floats map[id]bool) string {
	spelling := spv.Spell("Op", op)
	kinds, result, line := strings.Fields(spelling.Operands), "", spelling.Name
	for i := 0; i < len(words); i++ {
		kind, word := kinds[0], words[i]
		switch {
		case len(kinds) > 1:
			kinds = kinds[1:]
		case kind == "Decoration" && word == spv.DecorationBuiltIn:
			kinds = []string{"BuiltIn"}
		case kind != "IdRef": // the parameters of an enumerant
			kinds = []string{"LiteralInteger"}
		}
		switch {
		case kind == "IdResult":
			result = fmt.Sprintf("%%%d = ", word)
		case strings.HasPrefix(kind, "Id"):
			line += fmt.Sprintf(" %%%d", word)
		case kind == "LiteralString":
			raw, _ := binary.Append(nil, binary.LittleEndian, words[i:])
			s, _, _ := strings.Cut(string(raw), "\x00")
			line, i = line+` "`+s+`"`, i+len(s)/4
		case kind == "LiteralContextDependentNumber":
			line, i = line+" "+literal(words[i:], floats[words[0]]), len(words)
		case kind == "LiteralExtInstInteger":
			line += " " + name("GLSL", word)
		case kind == "LiteralInteger":
			line += fmt.Sprint(" ", word)
		case kind == "MemoryAccess", kind == "CooperativeMatrixOperands", strings.HasSuffix(kind, "Control"):
			line += " " + mask(kind, word)
		default:
			line += " " + name(kind, word)
		}
	}
	return fmt.Sprintf("%10s%s", result, line)
}

func mask(kind string, bits uint32) string {
	if bits == 0 {
		return "None"
	}
	var names []string
	for ; bits != 0; bits &= bits - 1 {
		names = append(names, name(kind, bits&-bits))
	}
	return strings.Join(names, "|")
}

func literal(words []uint32, isFloat bool) string {
	bits, x := uint64(words[0]), float64(math.Float32frombits(words[0]))
	if len(words) == 2 {
		bits |= uint64(words[1]) << 32
		x = math.Float64frombits(bits)
	}
	switch {
	case !isFloat:
		return fmt.Sprint(bits)
	case math.IsInf(x, 0) || math.IsNaN(x): // which have no spelling but their words
		return "!" + strings.ReplaceAll(strings.Trim(fmt.Sprint(words), "[]"), " ", " !")
	}
	return strconv.FormatFloat(x, 'g', -1, 32*len(words))
}
