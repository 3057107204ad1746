package ptx

import (
	"fmt"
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
// If there is a condition, zeros are stored where it fails.
func copied(store *flat.Value) (load, condition *flat.Value) {
	if !store.Async || store.Root.Space != flat.Shared || store.Size < 4 {
		return nil, nil
	}
	load, condition = store.Args[1].OrZero()
	if store.Wide() && load.Op == flat.Part {
		load = load.Args[0]
		for i, word := range store.Args[1:] {
			if w, c := word.OrZero(); c != condition || w.Op != flat.Part || w.Args[0] != load || w.Imm != uint64(i) {
				return nil, nil
			}
		}
	}
	if load.Op != flat.Load || load.Root.Space != flat.Buffer || load.Size != store.Size {
		return nil, nil
	}
	return load, condition
}
