package source

import (
	"slices"
	"testing"
)

func TestKeys(t *testing.T) {
	var keys []string
	for _, d := range Split([]byte(`package p
import ( "a"; b "x/b" )
import "c"
const ( one = iota; two )
const three = 3
var ( x, y = 1, 2; z = func() { for i := 0; ; i++ {} } )
type ( s struct{ a, b int }; g[T any] []T )
func f[T any]() {}
func (s) m() {}
func (r *g[T]) n() {}
func (*g[_]) o()
`)) {
		keys = append(keys, d.Key)
	}
	want := []string{`import "a"`, `import "x/b"`, `import "c"`, "one", "three", "x", "z", "s", "g", "f", "s.m", "g.n", "g.o"}
	if !slices.Equal(keys, want) {
		t.Errorf("got %q, want %q", keys, want)
	}
}

func TestHash(t *testing.T) {
	const base = "//weft:kernel group=4\nfunc f() { g(a, `x\ny`); h(1) }"
	for text, same := range map[string]bool{
		"// Doc.\r\n//weft:kernel  group=4\r\nfunc f() {\r\n\tg(a,\r\n`x\r\ny`,\r\n) // why\r\n\th(1)\r\n}\r\n": true,
		"//weft:kernel group=8\nfunc f() { g(a, `x\ny`); h(1) }":                                                false,
		"//weft:kernel group=4\nfunc f() { g(a, `x y`); h(1) }":                                                 false,
		"//weft:kernel group=4\nfunc f() { g(a, `x\ny`); h(1.) }":                                               false,
	} {
		if got := Split([]byte(text))[0].Hash() == Split([]byte(base))[0].Hash(); got != same {
			t.Errorf("%q: same hash = %v, want %v", text, got, same)
		}
	}
}
