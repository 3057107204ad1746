package kernel

import (
	"fmt"
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/expand"
	"github.com/weft-gpu/weft/internal/ir"
	"github.com/weft-gpu/weft/internal/native"
)

// Explain places and words a panic of the natively running kernel as a GPU would:
// at the innermost line outside Go's library and Weft. stack comes from
// runtime.Callers in the deferred function that recovered.
func (p *Program) Explain(recovered any, stack []uintptr) (abi.Place, string) {
	msg := fmt.Sprint(recovered)
	if _, ok := recovered.(runtime.Error); ok {
		msg = strings.TrimPrefix(msg, "runtime error: ")
	}
	for frames, more := runtime.CallersFrames(stack), len(stack) > 0; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		for _, f := range p.funcs {
			ready, _ := f.ready() // it has compiled
			for _, n := range ready.Uses {
				d := f.module.decl(n)
				if !d.holds(frame) {
					continue
				}
				if _, ok := recovered.(native.AssertionFailed); ok {
					msg = expand.AssertionMessage(assertionsAt(ready.Unit, n, frame.Line))
				}
				return abi.Place{Func: d.Key, File: d.File, Line: frame.Line}, msg
			}
		}
	}
	return abi.Place{Func: p.Kernel}, msg
}

func (d *placedDecl) holds(frame runtime.Frame) bool {
	name := d.Key[strings.LastIndex(d.Key, ".")+1:]
	return d.File == path.Base(frame.File) && d.Lines[0] <= frame.Line && frame.Line <= d.Lines[1] && strings.Contains(frame.Function, "."+name)
}

// assertionsAt quotes those on one line. A stack does not say which of them failed.
func assertionsAt(u *expand.Unit, decl, line int) string {
	var texts []string
	for _, name := range u.Names() {
		if f, err := u.Func(name); err == nil && f.Decl == decl {
			f.Body.Walk(func(in *ir.Instr) {
				if in.Op == ir.Assert && u.Locate(decl, in.Pos).Line == line {
					texts = append(texts, in.Text)
				}
			})
		}
	}
	return strings.Join(slices.Compact(texts), ", or ")
}
