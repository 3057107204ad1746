package gguf_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/weft-gpu/weft/gguf"
	"github.com/weft-gpu/weft/internal/gguftest"
)

// sample has every kind of value, and tensors that need padding.
func sample() gguftest.File {
	return gguftest.File{
		Metadata: gguf.Metadata{
			"u8": uint8(200), "i8": int8(-3), "u16": uint16(60000), "i16": int16(-300), "u32": uint32(1 << 31), "i32": int32(-7),
			"u64": uint64(math.MaxUint64), "i64": int64(-1 << 40), "f32": float32(1.5), "f64": 0.25, "bool": true, "text": "größe",
			"ints": []int32{1, -2}, "floats": []float32{1, 2}, "bools": []bool{true, false}, "texts": []string{"a", "", "bc"},
			"none": []uint8{}, "nested": []any{[]uint16{1}, []any{[]string{"deep"}}},
		},
		Tensors: []gguf.Tensor{
			gguftest.Floats("matrix", []float32{1, 2, 3, 4, 5, 6}, 2, 3),
			{Name: "empty", Type: gguf.Q8_0, Shape: []int{0, 32}},
			{Name: "blocks", Type: gguf.Q4_0, Shape: []int{3, 32}, Data: bytes.Repeat([]byte{7}, 54)},
		},
	}
}

func open(t *testing.T, path string) *gguf.File {
	t.Helper()
	f, err := gguf.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := errors.Join(f.Close(), f.Close()); err != nil {
			t.Error(err)
		}
	})
	return f
}

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want an error with %q", err, words)
	}
}

func TestReadsWhatWasWritten(t *testing.T) {
	for _, version := range []uint32{2, 3} {
		for _, alignment := range []uint32{1, 8, 24, 32, 64, 4096} {
			for _, padded := range []bool{false, true} {
				want := sample()
				want.Version, want.Padded, want.Metadata["general.alignment"] = version, padded, alignment
				got := open(t, want.Write(t))
				if got.Version != int(version) || !reflect.DeepEqual(got.Metadata, want.Metadata) || !reflect.DeepEqual(got.Tensors, want.Tensors) {
					t.Errorf("version %d, alignment %d, padded %v: got %v", version, alignment, padded, got)
				}
			}
		}
	}
}

func TestFindsTensorsWithoutCopying(t *testing.T) {
	data := sample().Bytes()
	f, err := gguf.Parse(data)
	if err != nil {
		t.Fatal(err)
	}
	if got, found := f.Tensor("blocks"); !found || got.Len() != 96 || &got.Data[53] != &data[len(data)-1] {
		t.Errorf("got %v, %v", got, found)
	}
	if _, found := f.Tensor("absent"); found {
		t.Error("found a tensor that is absent")
	}
}

func TestGet(t *testing.T) {
	m := sample().Metadata
	for key, want := range map[string]int{"u8": 200, "i8": -3, "u32": 1 << 31, "i64": -1 << 40, "absent": 9} {
		if got, err := gguf.GetOr(m, key, 9); got != want || err != nil {
			t.Errorf("%s: got %d, %v", key, got, err)
		}
	}
	if got, err := gguf.Get[float32](m, "f64"); got != 0.25 || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
	if got, err := gguf.Get[[]int](m, "ints"); !slices.Equal(got, []int{1, -2}) || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
	for _, key := range []string{"u64", "f32", "text", "ints", "bool"} {
		_, err := gguf.GetOr(m, key, 0)
		wantError(t, err, "key "+key+" holds")
	}
	_, err := gguf.Get[[]string](m, "nested")
	wantError(t, err, "key nested holds")
	if _, err := gguf.Get[bool](m, "absent"); !errors.Is(err, gguf.ErrNoKey) {
		t.Errorf("got %v", err)
	}
}

func TestEveryCutIsAnError(t *testing.T) {
	data := sample().Bytes()
	for n := 4; n < len(data); n++ {
		_, err := gguf.Parse(data[:n:n])
		wantError(t, err, "cut off")
	}
}

// patched overwrites the bytes that lie some way after the last occurrence of a name.
func patched(name string, skip int, value any) []byte {
	data := sample().Bytes()
	if _, err := binary.Encode(data[bytes.LastIndex(data, []byte(name))+len(name)+skip:], binary.LittleEndian, value); err != nil {
		panic(err)
	}
	return data
}

func withKey(key string, value any) []byte {
	f := sample()
	f.Metadata[key] = value
	return f.Bytes()
}

func withTensor(name string, kind gguf.Type, shape ...int) []byte {
	f := sample()
	f.Tensors = append(f.Tensors, gguf.Tensor{Name: name, Type: kind, Shape: shape, Data: make([]byte, 64)})
	return f.Bytes()
}

// damaged maps the words of an error to a file that must get it.
func damaged() map[string][]byte {
	deep := []any{}
	for range 8 {
		deep = []any{deep}
	}
	return map[string][]byte{
		`starts with "version https://git-lfs.`: []byte("version https://git-lfs.github.com/spec/v1"),
		"version 1 is not":                      patched("GGUF", 0, uint32(1)),
		"version 4 is not":                      patched("GGUF", 0, uint32(4)),
		"big-endian":                            patched("GGUF", 0, uint32(3<<24)),
		"tensors cannot fit":                    patched("GGUF", 4, uint64(1<<62)),
		"keys cannot fit":                       patched("GGUF", 12, int64(-1)),
		"strings cannot fit":                    patched("texts", 8, uint64(1<<30)),
		"numbers cannot fit":                    patched("floats", 8, uint64(1<<62)),
		"bytes of text cannot fit":              patched("texts", 16, uint64(1<<63)),
		`"u16": unknown value type 13`:          patched("u16", 0, uint32(13)),
		`"i16": it occurs twice`:                patched("u16", -3, byte('i')),
		"not a multiple of the alignment":       patched("blocks", 24, uint64(33)),
		"from offset 18446744073709551584":      patched("blocks", 24, int64(-32)),
		"overlap":                               patched("blocks", 24, uint64(0)),
		"nested more than 8":                    withKey("deep", deep),
		"general.alignment is 0":                withKey("general.alignment", uint32(0)),
		"general.alignment holds a string":      withKey("general.alignment", "32"),
		`two tensors are named "matrix"`:        withTensor("matrix", gguf.F32, 1),
		"block type 99 is unknown":              withTensor("x", 99, 1),
		"rows of 16 are not whole Q4_0 blocks":  withTensor("x", gguf.Q4_0, 2, 16),
		"5 axes":                                withTensor("x", gguf.F32, 1, 1, 1, 1, 1),
		"4294967296 makes it too large":         withTensor("x", gguf.F32, 1<<32, 1<<32),
		"18446744073709551615 makes it too":     withTensor("x", gguf.F32, -1, 0),
	}
}

func TestDamageIsNamed(t *testing.T) {
	for words, data := range damaged() {
		_, err := gguf.Parse(data)
		wantError(t, err, words)
	}
}

func TestOpenRefusesWhatIsNoModel(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{"blank": "", "page": "<html>"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for name, words := range map[string]string{".": "not a regular file", "blank": "is empty", "page": "page: not a GGUF file", "absent": "absent"} {
		_, err := gguf.Open(filepath.Join(dir, name))
		wantError(t, err, words)
	}
}

// writeParts splits the sample into a part with only metadata and one for each tensor.
func writeParts(t *testing.T, change func(parts []gguftest.File)) (paths []string) {
	whole, dir := sample(), t.TempDir()
	parts := []gguftest.File{{Metadata: whole.Metadata}}
	for i := range whole.Tensors {
		parts = append(parts, gguftest.File{Metadata: gguf.Metadata{}, Tensors: whole.Tensors[i : i+1]})
	}
	for i, p := range parts {
		p.Metadata["split.no"], p.Metadata["split.count"], p.Metadata["split.tensors.count"] = uint16(i), uint16(4), int32(3)
	}
	change(parts)
	for i, p := range parts {
		paths = append(paths, filepath.Join(dir, fmt.Sprintf("m-%05d-of-00004.gguf", i+1)))
		p.WriteAs(t, paths[i])
	}
	return paths
}

func TestSplit(t *testing.T) {
	paths := writeParts(t, func([]gguftest.File) {})
	for _, path := range paths {
		if f := open(t, path); !reflect.DeepEqual(f.Tensors, sample().Tensors) || f.Metadata["text"] != "größe" {
			t.Errorf("%s: got %v", path, f)
		}
	}

	paths = writeParts(t, func([]gguftest.File) {})
	if err := os.Rename(paths[2], paths[2]+".old"); err != nil {
		t.Fatal(err)
	}
	_, err := gguf.Open(paths[0])
	wantError(t, err, "part 3 of 4")
	_, err = gguf.Open(paths[2] + ".old")
	wantError(t, err, "must end in -00003-of-00004.gguf")

	for words, change := range map[string]func([]gguftest.File){
		"says that it is part 4 of 4": func(p []gguftest.File) { p[1].Metadata["split.no"] = uint16(3) },
		"hold 2 tensors":              func(p []gguftest.File) { p[3].Tensors = nil },
		"two tensors are named":       func(p []gguftest.File) { p[3].Tensors = p[1].Tensors },
		"split.count holds":           func(p []gguftest.File) { p[0].Metadata["split.count"] = "4" },
	} {
		_, err := gguf.Open(writeParts(t, change)[0])
		wantError(t, err, words)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample().Bytes())
	for _, data := range damaged() {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		file, err := gguf.Parse(data)
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; used > uint64(64*len(data)+1<<20) {
			t.Errorf("%d bytes made it allocate %d", len(data), used)
		}
		if err != nil {
			return
		}
		total := 0
		for _, tensor := range file.Tensors {
			values, size := tensor.Type.Block()
			if total += len(tensor.Data); len(tensor.Data) != tensor.Len()/values*size || total > len(data) {
				t.Errorf("%s %v %v has %d bytes", tensor.Name, tensor.Type, tensor.Shape, len(tensor.Data))
			}
		}
	})
}
