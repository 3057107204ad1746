package ptx

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/flat"
)

var products = [...]string{
	abi.HalfTiles:  "m16n8k16.row.col.f32.f16.f16.f32",
	abi.BrainTiles: "m16n8k16.row.col.f32.bf16.bf16.f32",
	abi.ByteTiles:  "m16n8k32.row.col.s32.s8.s8.s32",
}

func (e *emitter) vector(words []*flat.Value) string {
	var registers []string
	for _, v := range words {
		registers = append(registers, e.register(v))
	}
	return "{" + strings.Join(registers, ", ") + "}"
}

func (e *emitter) mulAdd(v *flat.Value) string {
	return e.intoQuad("mma.sync.aligned."+products[v.Imm], e.vector(v.Args[:4]), e.vector(v.Args[4:6]), e.vector(v.Args[6:]))
}

// intoQuad goes by way of four registers. Given a vector for a matrix, ptxas may never end.
func (e *emitter) intoQuad(instruction string, operands ...string) string {
	words := fmt.Sprintf("{%s, %s, %s, %s}", e.temporary(flat.I32), e.temporary(flat.I32), e.temporary(flat.I32), e.temporary(flat.I32))
	return fmt.Sprintf("%s %s, %s; mov.v4.b32 $d, %[2]s", instruction, words, strings.Join(operands, ", "))
}

// copied returns the load from a buffer that an asynchronous store passes on whole, or nil.
func copied(store *flat.Value) *flat.Value {
	if !store.Async || store.Root.Space != flat.Shared || store.Size < 4 {
		return nil
	}
	load := store.Args[1]
	if store.Wide() && load.Op == flat.Part {
		load = load.Args[0]
		i := uint64(0)
		if slices.ContainsFunc(store.Args[1:], func(w *flat.Value) bool { i++; return w.Op != flat.Part || w.Args[0] != load || w.Imm != i-1 }) {
			return nil
		}
	}
	if load.Op != flat.Load || load.Root.Space != flat.Buffer || load.Size != store.Size {
		return nil
	}
	return load
}
