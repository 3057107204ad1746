// Package gguftest writes small GGUF files for tests, and reads the compressed ones among the test data.
package gguftest

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/binary"
	"io"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/weft-gpu/weft/gguf"
	"github.com/weft-gpu/weft/internal/testfiles"
)

// File is what to write. Nothing is checked, so that tests can write bad files.
type File struct {
	Version  uint32 // 0 means 3
	Metadata gguf.Metadata
	Tensors  []gguf.Tensor
	// Padded asks for padding after the last tensor too.
	Padded bool
}

// Bytes encodes the file.
func (f File) Bytes() []byte {
	alignment, _ := gguf.GetOr(f.Metadata, "general.alignment", 32)
	pad := func(b []byte) []byte {
		step := max(alignment, 1)
		return append(b, make([]byte, (step-len(b)%step)%step)...)
	}
	out := put([]byte("GGUF"), cmp.Or(f.Version, 3), uint64(len(f.Tensors)), uint64(len(f.Metadata)))
	for _, key := range slices.Sorted(maps.Keys(f.Metadata)) {
		out = put(out, key, kinds[reflect.TypeOf(f.Metadata[key]).Kind()], f.Metadata[key])
	}
	var data []byte
	for _, t := range f.Tensors {
		out = put(out, t.Name, uint32(len(t.Shape)))
		for _, size := range slices.Backward(t.Shape) {
			out = put(out, uint64(size))
		}
		data = pad(data)
		out = put(out, t.Type, uint64(len(data)))
		data = append(data, t.Data...)
	}
	if f.Padded {
		data = pad(data)
	}
	if len(data) == 0 && !f.Padded {
		return out
	}
	return append(pad(out), data...)
}

// Write saves the file in a new temporary directory, and returns its path.
func (f File) Write(t testing.TB) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "model.gguf")
	f.WriteAs(t, path)
	return path
}

// WriteAs saves the file.
func (f File) WriteAs(t testing.TB, path string) {
	t.Helper()
	if err := os.WriteFile(path, f.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
}

// Floats makes an F32 tensor.
func Floats(name string, values []float32, shape ...int) gguf.Tensor {
	data, _ := binary.Append(nil, binary.LittleEndian, values)
	return gguf.Tensor{Name: name, Type: gguf.F32, Shape: shape, Data: data}
}

// Unzip returns the contents of a .gz file among the test data.
func Unzip(t testing.TB, name string) []byte {
	t.Helper()
	packed, err := os.ReadFile(testfiles.Path(t, name))
	if err != nil {
		t.Fatal(err)
	}
	r, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		t.Fatal(err)
	}
	data, err := io.ReadAll(r)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

var kinds = map[reflect.Kind]uint32{
	reflect.Uint8: 0, reflect.Int8: 1, reflect.Uint16: 2, reflect.Int16: 3, reflect.Uint32: 4, reflect.Int32: 5,
	reflect.Float32: 6, reflect.Bool: 7, reflect.String: 8, reflect.Slice: 9, reflect.Interface: 9,
	reflect.Uint64: 10, reflect.Int64: 11, reflect.Float64: 12,
}

func put(out []byte, values ...any) []byte {
	for _, value := range values {
		switch v := reflect.ValueOf(value); v.Kind() {
		case reflect.String:
			out = append(put(out, uint64(v.Len())), v.String()...)
		case reflect.Slice:
			out = put(out, kinds[v.Type().Elem().Kind()], uint64(v.Len()))
			for i := range v.Len() {
				out = put(out, v.Index(i).Interface())
			}
		default:
			var err error
			if out, err = binary.Append(out, binary.LittleEndian, value); err != nil {
				panic(err)
			}
		}
	}
	return out
}
