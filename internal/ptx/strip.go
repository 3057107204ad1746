package ptx

import (
	"fmt"
	"strings"

	"github.com/weft-gpu/weft/internal/flat"
)

// strip is the accumulators of wgmma, which it updates in place.
type strip struct {
	registers []string
	unset     bool
}

const wordsOfSums = 8

func (e *emitter) makeStrip(v *flat.Value) {
	s := strip{unset: len(v.Args) == 0}
	for i := range wordsOfSums * v.Imm {
		if s.registers = append(s.registers, e.temporary(flat.I32)); !s.unset {
			e.line("mov.b32 %s, %s", s.registers[i], e.operand(v.Args[i]))
		}
	}
	e.strips[v] = s
}

func (e *emitter) mulAddStrip(v *flat.Value) string {
	s := e.strips[v.Args[0]]
	e.strips[v] = strip{registers: s.registers}
	factor, keep, transposed := "f16", 1, "0"
	if v.Imm&flat.StripOfBrains != 0 {
		factor = "bf16"
	}
	if v.Imm&flat.StripAcross != 0 {
		transposed = "1"
	}
	if s.unset {
		keep = 0
	}
	left := "#2"
	if len(v.Args) > 3 {
		left = e.vector(v.Args[2:])
	} else {
		transposed = "0, " + transposed
	}
	return fmt.Sprintf("wgmma.mma_async.sync.aligned.m64n%dk16.f32.%s.%[2]s {%s}, %s, #1, %d, 1, 1, %s",
		2*len(s.registers), factor, strings.Join(s.registers, ", "), left, keep, transposed)
}
