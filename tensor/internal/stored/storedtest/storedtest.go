// Package storedtest has what the tests of the file formats share.
package storedtest

import (
	"encoding/binary"
	"runtime"
	"strings"
	"testing"

	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/tensor/internal/stored"
)

// Counting returns an array of 0, 1, 2 and so on.
func Counting(t stored.Type, shape ...int) stored.Array {
	a, n := stored.Array{Type: t, Shape: append([]int{}, shape...), Data: []byte{}}, 1
	for _, size := range shape {
		n *= size
	}
	for i := range n {
		x := float32(i)
		a.Data, _ = binary.Append(a.Data, binary.LittleEndian, map[stored.Type]any{
			stored.Float32: x, stored.Float16: gpu.ToFloat16(x).Bits(), stored.BFloat16: gpu.ToBFloat16(x).Bits(), stored.Float64: float64(i),
			stored.Int32: int32(i), stored.Int64: int64(i), stored.Uint8: uint8(i), stored.Bool: i != 0,
		}[t])
	}
	return a
}

// Refuses checks that read, given a file of some size, returns a short error with part in it, and allocates little.
func Refuses(t *testing.T, size int, part string, read func() error) {
	t.Helper()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	err := read()
	runtime.ReadMemStats(&after)
	if err == nil || !strings.Contains(err.Error(), part) || len(err.Error()) > 500 {
		t.Errorf("got error %.600v, want a short one with %q", err, part)
	}
	if used := after.TotalAlloc - before.TotalAlloc; used > uint64(10*size+1<<17) {
		t.Errorf("%q: a file of %d bytes took %d of memory", part, size, used)
	}
}
