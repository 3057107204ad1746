package faults

import (
	"cmp"
	"embed"
	"errors"
	"strings"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/internal/conformance/rig"
)

//go:embed divergence_test.go kinds_test.go place_test.go progress_test.go
var sources embed.FS

// siteIn finds the first line marked "// faults" in the function or method called name.
func siteIn(t *testing.T, name string) (file string, line int) {
	entries, err := sources.ReadDir(".")
	rig.Must(t, err)
	start := "func " + name
	if receiver, method, ok := strings.Cut(name, "."); ok {
		start = receiver + ") " + method
	}
	for _, entry := range entries {
		text, err := sources.ReadFile(entry.Name())
		rig.Must(t, err)
		inside := false
		for i, source := range strings.Split(string(text), "\n") {
			if strings.HasPrefix(source, "func ") {
				inside = strings.Contains(source, start+"(") || strings.Contains(source, start+"[")
			}
			if inside && strings.HasSuffix(strings.TrimSpace(source), "// faults") {
				return entry.Name(), i + 1
			}
		}
	}
	t.Fatalf("%s has no marked line", name)
	return "", 0
}

// faultOf runs ops, which must fault, and checks that the device works afterwards.
func faultOf(t *testing.T, dev *weft.Device, ops ...weft.Op) weft.Fault {
	t.Helper()
	var fault *weft.Fault
	if err := dev.Run(ops...); !errors.As(err, &fault) {
		t.Fatalf("got %v, want a fault", err)
	}
	rig.Equal(t, rig.Map(t, dev, incrementOp, []int32{1, 2, 3}), []int32{2, 3, 4})
	return *fault
}

// expect compares got with want, whose file and line are those marked in its Func.
// An empty Func is the kernel itself.
func expect(t *testing.T, got, want weft.Fault) {
	t.Helper()
	want.Func = cmp.Or(want.Func, want.Kernel)
	want.File, want.Line = siteIn(t, want.Func)
	if got != want {
		t.Errorf("\n got %+v\nwant %+v", got, want)
	}
}

func alongX(x int) [3]int { return [3]int{x} }
