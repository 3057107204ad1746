package opt_test

import (
	"flag"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/flat"
	"github.com/weft-gpu/weft/internal/generate"
	"github.com/weft-gpu/weft/internal/opt"
)

var update = flag.Bool("update", false, "rewrite the expected listings")

var load = sync.OnceValues(func() (*generate.Result, error) { return generate.Run("", "./testdata/kernels") })

func expanded(t *testing.T, name string, target abi.Target) *flat.Func {
	t.Helper()
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip("the generator needs the go command")
	}
	result, err := load()
	if err != nil {
		t.Fatal(err)
	}
	k := result.Kernels[slices.IndexFunc(result.Kernels, func(k generate.Kernel) bool { return k.Name() == name })]
	f, err := k.Expand(target, k.Sample)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func lower(f *flat.Func) error {
	last := opt.Final
	if f.Target.Format == abi.Native {
		last = opt.Meaning
	}
	return (&opt.Job{Func: f, Verify: true}).Run(opt.Meaning, last)
}

func lowered(t *testing.T, name string, target abi.Target) *flat.Func {
	t.Helper()
	f := expanded(t, name, target)
	if err := lower(f); err != nil {
		t.Fatal(err)
	}
	return f
}

// TestListings compares a kernel after a pass with testdata/KERNEL.PASS.txt.
func TestListings(t *testing.T) {
	for _, c := range [][2]string{{"scalarised", "variables"}, {"swapped", "variables"}, {"steered", "faults"}, {"message", "atomics"}} {
		f := expanded(t, c[0], abi.CUDA(90))
		var listing string
		job := opt.Job{Func: f, After: func(pass string) {
			if pass == c[1] {
				listing = f.String()
			}
		}}
		if err := job.Run(opt.Meaning, opt.Final); err != nil {
			t.Fatal(err)
		}
		path := "testdata/" + c[0] + "." + c[1] + ".txt"
		if *update {
			if err := os.WriteFile(path, []byte(listing), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		if want, err := os.ReadFile(path); err != nil || strings.ReplaceAll(string(want), "\r", "") != listing {
			t.Errorf("%s (%v): got\n%v", path, err, listing)
		}
	}
}

func TestInstructions(t *testing.T) {
	for _, c := range []struct {
		kernel, instruction string
		present             bool
	}{
		{"cannotFault", "atomic", false},
		{"histogram", "fence", false},
		{"compaction", "fence", false},
		{"message", "fence", true},
		{"narrowRoot", "f64", false},
		{"fused", "muladd", true},
		{"rounded", "muladd", false},
		{"rejoined", "lshr", false},
		{"scalarised", "store local", false},
	} {
		for _, target := range []abi.Target{abi.CUDA(90), abi.Vulkan()} {
			if listing := lowered(t, c.kernel, target).String(); strings.Contains(listing, c.instruction) != c.present {
				t.Errorf("%s: want %s present = %v in\n%s", c.kernel, c.instruction, c.present, listing)
			}
		}
	}
}

func TestWhatTheRuntimeLearns(t *testing.T) {
	if f := lowered(t, "cannotFault", abi.Vulkan()); f.Reports() {
		t.Errorf("cannotFault has sites %v", f.Sites)
	}
	read, write, both := abi.Access{Reads: true}, abi.Access{Writes: true}, abi.Access{Reads: true, Writes: true}
	for name, want := range map[string][]abi.Access{
		"accesses": {read, write, both, {}, read, read},
		"steered":  {{Reads: true, Steers: true}, read, both},
	} {
		if got := lowered(t, name, abi.CPU()).Params; !slices.Equal(got, want) {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
	for name, want := range map[string]bool{"message": true, "compaction": false, "histogram": false, "twoTries": false} {
		if got := lowered(t, name, abi.CPU()).Spins; got != want {
			t.Errorf("%s: Spins = %v", name, got)
		}
	}
}

func TestDeviceLimits(t *testing.T) {
	for _, c := range []struct {
		kernel, want string
		lower        func(*abi.Target)
	}{
		{"wideRoot", "this device has no float64", func(t *abi.Target) { t.Float64 = false }},
		{"roomy", "cannot store 8- or 16-bit values", func(t *abi.Target) { t.Bytes = false }},
		{"roomy", "bytes of shared memory, and this device has 16384", func(t *abi.Target) { t.MaxSharedBytes = 16 << 10 }},
		{"roomy", "a group of 512 items is over this device's limit of 256", func(t *abi.Target) { t.MaxGroupItems = 256 }},
	} {
		target := abi.Vulkan()
		c.lower(&target)
		if err := lower(expanded(t, c.kernel, target)); err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), "kernels.go:") {
			t.Errorf("%s: got %v, want %q", c.kernel, err, c.want)
		}
	}
}
