package kernel

import (
	"fmt"
	"io"
)

// Identify writes what is the same in every process, and changes with any edit to f or
// to what it depends on. Params must have succeeded.
func (f *Func) Identify(w io.Writer) {
	p, _ := f.ready()
	fmt.Fprintf(w, " %q %v %v", f.name, f.types, p.Requires)
	for _, n := range p.Uses {
		d := p.Decls[n-1]
		fmt.Fprintf(w, " %q %q %q", d.Package, d.Key, d.Hash)
	}
}
