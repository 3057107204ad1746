package reflect

import (
	"encoding/binary"
	"reflect"
	"strings"
	"testing"

	"github.com/weft-gpu/weft/internal/spirv/reflect/sample"
	"github.com/weft-gpu/weft/internal/spirv/spv"
)

func bytesOf(words []uint32) []byte { return must(binary.Append(nil, binary.LittleEndian, words)) }

// edit changes the nth instruction with an opcode, given with its first word.
func edit(module string, op uint32, n int, change func(words []uint32)) []byte {
	words := wordsOf(sample.Module(module))
	for at := headerWords; ; at += int(words[at] >> 16) {
		if words[at]&0xffff == op {
			if n--; n < 0 {
				change(words[at : at+int(words[at]>>16)])
				return bytesOf(words)
			}
		}
	}
}

func erase(words []uint32) {
	for i := range words {
		words[i] = 1<<16 | spv.OpNop
	}
}

// operandOf reads what edit would change.
func operandOf(module string, op uint32, n, word int) (value uint32) {
	edit(module, op, n, func(w []uint32) { value = w[word] })
	return value
}

func TestDamageIsNamed(t *testing.T) {
	set := func(word int, value uint32) func([]uint32) { return func(w []uint32) { w[word] = value } }
	saxpy := func(op uint32, n, word int) uint32 { return operandOf("saxpy", op, n, word) }
	for want, code := range map[string][]byte{
		"not a header and whole words":      sample.Module("saxpy")[:101],
		"has no length":                     edit("saxpy", spv.OpLoad, 0, set(0, spv.OpLoad)),
		"out of bounds":                     edit("saxpy", spv.OpLoad, 0, set(3, 1<<20)),
		"which nothing defines":             edit("saxpy", spv.OpLoad, 0, erase),
		"again":                             edit("saxpy", spv.OpLoad, 1, set(2, saxpy(spv.OpLoad, 0, 2))),
		"has no compute kernel":             edit("saxpy", spv.OpEntryPoint, 0, erase),
		"for OpenCL, not for Vulkan":        edit("saxpy", spv.OpCapability, 0, set(1, spv.CapabilityKernel)),
		"lacks capability Int64":            edit("saxpy", spv.OpTypeInt, 0, set(2, 64)),
		"has groups of [0 1 1]":             edit("slang", spv.OpExecutionMode, 0, func(w []uint32) { w[3] = 0 }),
		"operand of the wrong type":         edit("saxpy", spv.OpFMul, 0, set(3, saxpy(spv.OpLoad, 0, 2))),
		"is not a value there":              edit("saxpy", spv.OpFMul, 0, set(3, saxpy(spv.OpFAdd, 0, 2))),
		"has no merge block":                edit("saxpy", spv.OpSelectionMerge, 0, erase),
		"against the structure":             edit("saxpy", spv.OpBranch, 0, set(1, saxpy(spv.OpLabel, 1, 1))),
		"no block that it can go to":        edit("saxpy", spv.OpBranch, 0, set(1, saxpy(spv.OpLabel, 0, 1))),
		"starts one inside another":         edit("saxpy", spv.OpBranch, 0, erase),
		"without an offset":                 edit("pointers", spv.OpMemberDecorate, 0, erase),
		"overlaps another":                  edit("pointers", spv.OpMemberDecorate, 1, set(4, 4)),
		"do not suit it":                    edit("pointers", spv.OpStore, 1, set(4, 3)),
		"leaves a continue construct early": edit("sum", spv.OpBranch, 3, set(1, operandOf("sum", spv.OpLoopMerge, 0, 1))),
		"is recursive":                      edit("medley", spv.OpFunctionCall, 0, set(3, operandOf("medley", spv.OpFunction, 0, 2))),
		"repeats a case":                    edit("medley", spv.OpSwitch, 0, set(5, 0)),
		"does not branch here":              edit("medley", spv.OpPhi, 0, func(w []uint32) { w[4] = w[6] }),
		"counts other arguments":            edit("clspv", spv.OpExtInst, 5, erase),
	} {
		if _, err := Parse(code); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestEveryCutIsAnError(t *testing.T) {
	for _, name := range []string{"saxpy", "slang", "clspv"} {
		code := sample.Module(name)
		for n := range code {
			if _, err := Parse(code[:n]); err == nil {
				t.Errorf("accepted %d of %s's %d bytes", n, name, len(code))
			}
		}
	}
}

// exercise uses all that Parse returns, which must not panic.
func exercise(t *testing.T, code []byte) {
	kernels, err := Parse(code)
	if (err == nil) == (len(kernels) == 0) {
		t.Fatalf("got %d kernels and %v", len(kernels), err)
	}
	for _, k := range kernels {
		if k.Unsupported != nil {
			continue
		}
		constants := map[uint32]uint64{}
		for _, p := range k.Params {
			_, _ = p.Encode(1)
			_, _ = p.Encode([2]float32{})
			_ = p.CheckElements(reflect.TypeFor[[3]float32]())
			room := k.PushSize
			if p.Kind == Constant || p.Kind == Local {
				constants[p.SpecID] = 3
				continue
			} else if p.Binding != Pushed {
				room = k.Bindings[p.Binding].Size
			}
			if p.Kind == Value && p.Offset+p.Size() > room || p.Kind == Pointer && p.Offset+8 > room {
				t.Errorf("%s, %s at %d, lies outside %d bytes", p.Name, p.Type(), p.Offset, room)
			}
		}
		k.PushSizes(make([]byte, k.PushSize), k.Group, k.Group)
		if p, err := k.Build(Variant{Constants: constants, Axes: 1}); err == nil {
			checkBuilt(t, p)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, name := range sample.Names() {
		f.Add(sample.Module(name))
	}
	f.Fuzz(exercise)
}

// FuzzWords gets further than FuzzParse, since a changed word leaves a module whole. Each
// five bytes are a place, a way to change it, and an operand.
func FuzzWords(f *testing.F) {
	names := sample.Names()
	for i := range names {
		f.Add(uint8(i), []byte{200, 0, 0, 7, 0})
	}
	f.Fuzz(func(t *testing.T, module uint8, changes []byte) {
		words := wordsOf(sample.Module(names[int(module)%len(names)]))
		for ; len(changes) >= 5; changes = changes[5:] {
			word, operand := &words[int(binary.LittleEndian.Uint16(changes))%len(words)], uint32(binary.LittleEndian.Uint16(changes[3:]))
			*word = [...]uint32{operand % words[3], *word&^0xffff | operand%400, *word ^ 1<<(operand%32), words[int(operand)%len(words)]}[changes[2]%4]
			words[3] = max(words[3], 1)
		}
		exercise(t, bytesOf(words))
	})
}

func TestEveryWordMayBeWrong(t *testing.T) {
	for _, name := range []string{"sum", "clspv"} {
		words := wordsOf(sample.Module(name))
		for i, word := range words {
			for _, words[i] = range []uint32{word + 1, word - 1, 1<<32 - 1} {
				exercise(t, bytesOf(words))
			}
			words[i] = word
		}
	}
}
