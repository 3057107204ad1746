package gpu_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/x448/float16"

	"github.com/weft-gpu/weft/gpu"
)

// eachRoundingCase visits every float32 that is at or beside a multiple of
// 2^12 in its bits, which covers the values and ties of both 16-bit formats.
func eachRoundingCase(visit func(x float32)) {
	for high := range uint32(1 << 20) {
		for _, low := range []uint32{0, 1, 0xfff} {
			visit(math.Float32frombits(high<<12 | low))
		}
	}
}

func TestToFloat16(t *testing.T) {
	eachRoundingCase(func(x float32) {
		if got, want := gpu.ToFloat16(x).Bits(), float16.Fromfloat32(x).Bits(); got != want {
			t.Fatalf("ToFloat16(%x) = %#x, want %#x", x, got, want)
		}
	})
}

func TestFloat16ToFloat32(t *testing.T) {
	for bits := range 1 << 16 {
		got, want := gpu.Float16FromBits(uint16(bits)).Float32(), float16.Frombits(uint16(bits)).Float32()
		if !sameFloat(got, want) {
			t.Fatalf("Float16 %#x is %x, want %x", bits, got, want)
		}
	}
}

func TestBFloat16(t *testing.T) {
	eachRoundingCase(func(x float32) {
		_, exponent := math.Frexp(float64(x))
		ulp := math.Ldexp(1, max(exponent, -125)-8)
		want := float32(math.RoundToEven(float64(x)/ulp) * ulp)
		if got := gpu.BFloat16FromBits(gpu.ToBFloat16(x).Bits()).Float32(); !sameFloat(got, want) {
			t.Fatalf("ToBFloat16(%x) = %x, want %x", x, got, want)
		}
	})
}

func ExampleFloat16() {
	fmt.Println(gpu.ToFloat16(math.Pi), gpu.ToFloat16(1e5), gpu.ToBFloat16(1e5))
	// Output: 3.140625 +Inf 99840
}
