package kernel

import (
	"fmt"
	"strings"
	"testing"

	"github.com/weft-gpu/weft/internal/source"
)

func TestIdentityFollowsWhatAKernelUses(t *testing.T) {
	identity := func(text string) string {
		var code, id strings.Builder
		for _, d := range source.Split([]byte(text)) {
			fmt.Fprintf(&code, "decl \"\" \"k.go\" %q hash=%s\n", d.Key, d.Hash())
		}
		code.WriteString("kernel \"k\" uses=1,2\n\nfunc \"k\" @1 { v1:{}\n}\n")
		k := Draft(code.String(), func(_, file string) (string, []byte, error) { return file, []byte(text), nil }).Func("k")
		if _, err := k.Params(); err != nil {
			t.Fatal(err)
		}
		k.Identify(&id)
		return id.String()
	}
	const text = "package p\nfunc k(it gpu.Item) { used(1) }\nfunc used(int) { _ = 2 }\nfunc other() { _ = 3 }\n"
	for old, counts := range map[string]bool{"1": true, "2": true, "3": false} {
		if changed := identity(strings.Replace(text, old, "4", 1)) != identity(text); changed != counts {
			t.Errorf("after an edit to the %s, changed is %v", old, changed)
		}
	}
}
