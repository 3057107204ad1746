// Package builtin holds the runtime's own kernels. Launchers would import the
// runtime, so for this package alone weftgen writes nothing but the IR.
package builtin

import (
	"reflect"
	"unsafe"

	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/ir"
	"github.com/weft-gpu/weft/internal/kernel"
	"github.com/weft-gpu/weft/internal/native"
)

//go:generate go tool weftgen

// CopyRows is the kernel copyRows.
var CopyRows = kernel.NewModule(ir.Version, weftIR, weftSource).Func("copyRows")

// Word is a type argument of CopyRows, and what the CPU runs for it.
type Word struct {
	Type reflect.Type
	Run  func(*native.Row)
}

// Words lists them by the logarithm of their size.
var Words = [...]Word{word[uint8](), word[uint16](), word[uint32](), word[uint64]()}

func word[W any]() Word {
	return Word{reflect.TypeFor[W](), func(row *native.Row) {
		words := func(i int) []W { return unsafe.Slice((*W)(row.Args[i].Data), row.Args[i].Len) }
		number := func(i int) int { return *(*int)(row.Args[i].Data) }
		dst, src, rows, step := words(0), words(1), number(2), number(3)
		dstRow, dstPlane, srcRow, srcPlane := number(4), number(5), number(6), number(7)
		for x := row.Lo; x < row.Hi; x++ {
			row.At[0] = x
			copyRows(gpu.Item(row.Item()), dst, src, rows, step, dstRow, dstPlane, srcRow, srcPlane)
		}
	}}
}
