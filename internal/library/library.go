// Package library holds the IR of packages gpu and soft. Kernels are linked to it
// when they are compiled, so that users' generated files need not change with it.
package library

import (
	_ "embed" // for library.ir
	"strings"
	"sync"

	"github.com/weft-gpu/weft/internal/ir"
)

//go:generate go run ./gen library.ir

//go:embed library.ir
var text string

// Module returns the library.
var Module = sync.OnceValues(func() (*ir.Module, error) {
	_, module, _ := strings.Cut(text, "\n") // after the line that marks it as generated
	return ir.Parse(module)
})
