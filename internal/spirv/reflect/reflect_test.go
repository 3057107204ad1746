package reflect

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/spirv/reflect/sample"
	"github.com/weft-gpu/weft/internal/spirv/spv"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func kernelOf(module string, i int) *Kernel { return must(Parse(sample.Module(module)))[i] }

// signature has each parameter's name, kind, place and type, with ! if it is written.
func signature(k *Kernel) string {
	if k.Unsupported != nil {
		return k.Name + " unsupported"
	}
	var params []string
	for _, p := range k.Params {
		place := "push"
		if p.Kind == Constant || p.Kind == Local {
			place = fmt.Sprint("#", p.SpecID)
		} else if p.Binding != Pushed {
			place = fmt.Sprint(k.Bindings[p.Binding].Set, ".", k.Bindings[p.Binding].Number)
		}
		if p.Kind == Value || p.Kind == Pointer {
			place += fmt.Sprint("+", p.Offset)
		}
		kind := [...]string{Storage: "storage", Uniform: "uniform", Pointer: "pointer", Value: "value", Constant: "constant", Local: "local"}[p.Kind]
		params = append(params, fmt.Sprintf("%s %s %s %s%s", p.Name, kind, place, p.Type(), map[bool]string{true: "!"}[p.Written]))
	}
	return fmt.Sprintf("%s%v(%s)", k.Name, k.Group, strings.Join(params, ", "))
}

func TestSignatures(t *testing.T) {
	const saxpy = "main[64 1 1](y storage 0.0 []float32!, x storage 0.1 []float32, a value push+0 float32, n value push+4 uint32)"
	for name, want := range map[string][]string{
		"saxpy":       {saxpy},
		"saxpy_debug": {saxpy},
		"saxpy_stripped": {"main[64 1 1](binding0 storage 0.0 []float32!, binding1 storage 0.1 []float32, " +
			"push0 value push+0 float32, push4 value push+4 uint32)"},
		"sum": {"main[8 1 1](sums storage 0.0 []float32!, x storage 0.1 []float32, constant0 constant #0 uint32, " +
			"perItem constant #1 int32, scale constant #2 float32, negate constant #3 bool)"},
		"pointers": {"main[4 1 1](dst pointer push+0 []float32!, src pointer push+8 []float32, n value push+16 uint32)"},
		"layouts": {"main[1 1 1](bodies storage 0.3 []struct{position [3]float32; id uint32}!, moves storage 0.5 [][3]float32, " +
			"settings uniform 2.0 struct{step float32; first uint32}, log storage 2.1 struct{count uint32; ids []uint32}!, " +
			"scales storage 2.2 []float32, wind value push+0 [3]float32, turn value push+32 [2][2]float32)"},
		"slang": {
			"scale[4 1 1](globalParams uniform 0.0 float32, result storage 0.1 []float32!, source storage 0.2 []float32, by value push+0 float32)",
			"fill[2 1 1](globalParams uniform 0.0 float32, span.data pointer push+0 []float32!, span.n value push+8 uint32)",
			"paint unsupported",
		},
		"clspv": {
			"affine[1 1 1](y storage 0.0 []float32!, a value push+32 float32, x storage 0.1 []float32, b value push+36 [4]byte)",
			"reverse[1 1 1](arg0 storage 0.0 []byte!, arg1 local #3 uint32, arg2 value 0.2+0 [4]byte, arg3 storage 0.1 []byte)",
			"sizes[2 1 1](out storage 0.0 []byte!)",
		},
	} {
		code := sample.Module(name)
		for range 2 {
			var got []string
			for _, k := range must(Parse(code)) {
				got = append(got, signature(k))
			}
			if !slices.Equal(got, want) {
				t.Errorf("%s:\n got %q\nwant %q", name, got, want)
			}
			for word := range slices.Chunk(code, 4) { // into the other byte order
				slices.Reverse(word)
			}
		}
	}
}

func TestModuleWithNoUsableKernel(t *testing.T) {
	if _, err := Parse(sample.Module("image")); !errors.Is(err, errors.ErrUnsupported) || !strings.Contains(err.Error(), "OpTypeImage") {
		t.Errorf("got %v", err)
	}
}

// checkBuilt requires that a kernel's code is a sound module of that kernel alone.
func checkBuilt(t *testing.T, p Program) {
	t.Helper()
	m := readModule(p.Code)
	if len(m.entries) != 1 || m.entries[0].text != abi.Entry || len(m.names) > 0 || m.fromClspv {
		t.Errorf("the code has %d entry points, %d names, or clspv's reflection", len(m.entries), len(m.names))
	}
	if err := attempt(func() {
		if c := m.extract(m.entries[0]).specialized(nil).check(); c.group != p.Group || c.sharedBytes != p.SharedBytes {
			t.Errorf("the code has groups of %v and %d shared bytes; want %v and %d", c.group, c.sharedBytes, p.Group, p.SharedBytes)
		}
	}); err != nil {
		t.Error(err)
	}
}

func TestBuiltCodeIsValid(t *testing.T) {
	for _, name := range sample.Names() {
		kernels, _ := Parse(sample.Module(name))
		for _, k := range kernels {
			if k.Unsupported != nil {
				continue
			}
			p := must(k.Build(Variant{}))
			if checkBuilt(t, p); os.Getenv("WEFT_TEST_CHECK_CODE") == "1" {
				cmd := exec.Command("spirv-val", "--target-env", "vulkan1.3", "-")
				cmd.Stdin = bytes.NewReader(p.Code)
				if out, err := cmd.CombinedOutput(); err != nil {
					t.Errorf("%s of %s: %v\n%s", k.Name, name, err, out)
				}
			}
		}
	}
}

func TestConstantsSizeGroupsAndArrays(t *testing.T) {
	sum := kernelOf("sum", 0)
	p := must(sum.Build(Variant{Constants: map[uint32]uint64{0: 2, 1: 3}, Group: [3]int{5, 1, 1}}))
	if checkBuilt(t, p); p.Group != [3]int{5, 1, 1} || p.SharedBytes != 4*5*3 {
		t.Errorf("got groups of %v and %d shared bytes", p.Group, p.SharedBytes)
	}
	for want, build := range map[string]func() (Program, error){
		"has no elements":           func() (Program, error) { return sum.Build(Variant{Constants: map[uint32]uint64{1: 0}}) },
		"uses the number -8":        func() (Program, error) { return sum.Build(Variant{Constants: map[uint32]uint64{1: 1<<32 - 1}}) },
		"fixes them at [64 1 1]":    func() (Program, error) { return kernelOf("saxpy", 0).Build(Variant{Group: [3]int{32, 1, 1}}) },
		"must be [2 1 1], not [4 1": func() (Program, error) { return kernelOf("clspv", 2).Build(Variant{Group: [3]int{4, 1, 1}}) },
	} {
		if _, err := build(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestDefaultsNeedNotBeValidLengths(t *testing.T) {
	k := must(Parse(edit("sum", spv.OpSpecConstant, 2, func(w []uint32) { w[3] = 0 })))[0] // perItem
	if _, err := k.Build(Variant{}); err == nil {
		t.Error("built an array of no elements")
	}
	checkBuilt(t, must(k.Build(Variant{Constants: map[uint32]uint64{1: 2}})))
}

func TestConstantArithmetic(t *testing.T) {
	word := &typ{width: 32}
	a := scalar(1<<32-7, word).bits
	for op, want := range map[uint32]int32{
		spv.OpSDiv: -3, spv.OpSRem: -1, spv.OpSMod: 1, spv.OpUDiv: 1<<31 - 4, spv.OpUMod: 1, spv.OpIMul: -14, spv.OpISub: -9,
		spv.OpShiftRightArithmetic: -2, spv.OpShiftRightLogical: 1<<30 - 2, spv.OpSLessThan: 1, spv.OpULessThan: 0, spv.OpSNegate: 7,
	} {
		if got, ok := arithmetic(op, a, 2, signExtend(a, word), 2); !ok || !got.known || int32(got.bits) != want {
			t.Errorf("%s of -7 and 2 is %+v, want %d", nameOf("Op", op), got, want)
		}
	}
	if got, _ := arithmetic(spv.OpSDiv, 1, 0, 1, 0); got.known {
		t.Error("a division by zero has a value")
	}
}
