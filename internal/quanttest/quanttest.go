// Package quanttest has slow, plain references for ggml's block formats, which share no code
// with the product's, and makes random blocks.
package quanttest

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/x448/float16"

	"github.com/weft-gpu/weft/tensor/quant"
)

// halvesAt gives the bytes at which a block's float16 fields start.
var halvesAt = map[quant.Format][]int{
	quant.Q4_0: {0}, quant.Q4_1: {0, 2}, quant.Q5_0: {0}, quant.Q5_1: {0, 2}, quant.Q8_0: {0},
	quant.Q2_K: {80, 82}, quant.Q3_K: {108}, quant.Q4_K: {0, 2}, quant.Q5_K: {0, 2}, quant.Q6_K: {208},
	quant.IQ4_NL: {0}, quant.IQ4_XS: {0},
}

// Random returns the blocks of n weights, with any codes and with moderate scales of either
// sign. They are the same in every run.
func Random(f quant.Format, n int) []byte {
	r := rand.New(rand.NewPCG(uint64(f), uint64(n)))
	data := make([]byte, n/f.BlockLen()*f.BlockSize())
	for i := range data {
		data[i] = byte(r.Uint32())
	}
	for block := range slices.Chunk(data, f.BlockSize()) {
		for _, at := range halvesAt[f] {
			binary.LittleEndian.PutUint16(block[at:], float16.Fromfloat32((r.Float32()-0.5)/64).Bits())
		}
		if f == quant.MXFP4 {
			block[0] = byte(120 + r.IntN(8))
		}
	}
	return data
}

// Decode returns the weights in whole blocks.
func Decode(f quant.Format, data []byte) []float32 {
	weights := []float32{}
	for block := range slices.Chunk(data, f.BlockSize()) {
		for i := range f.BlockLen() {
			weights = append(weights, weight(f, block, i))
		}
	}
	return weights
}

func weight(f quant.Format, b []byte, i int) float32 {
	half := func(n int) float32 {
		return float16.Frombits(binary.LittleEndian.Uint16(b[halvesAt[f][n]:])).Float32()
	}
	// field is number n of the fields that start at a byte, and fill a row of bytes before they go on to higher bits.
	field := func(start, row, width, n int) int {
		perRow := row * 8 / width
		return int(b[start+n/perRow*row+n%row]) >> (n % perRow / row * width) & (1<<width - 1)
	}
	iq4 := []float32{-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113}
	switch f {
	case quant.Q4_0:
		return half(0) * float32(field(2, 16, 4, i)-8)
	case quant.Q4_1:
		return half(0)*float32(field(4, 16, 4, i)) + half(1)
	case quant.Q5_0:
		return half(0) * float32(field(6, 16, 4, i)+16*field(2, 1, 1, i)-16)
	case quant.Q5_1:
		return half(0)*float32(field(8, 16, 4, i)+16*field(4, 1, 1, i)) + half(1)
	case quant.Q8_0:
		return half(0) * float32(int8(b[2+i]))
	case quant.Q2_K:
		return half(0)*float32(b[i/16]%16)*float32(field(16, 32, 2, i)) - half(1)*float32(b[i/16]/16)
	case quant.Q3_K:
		scale := field(96, 8, 4, i/16) + 16*field(104, 4, 2, i/16) - 32
		return half(0) * float32(scale) * float32(field(32, 32, 2, i)+4*field(0, 32, 1, i)-4)
	case quant.Q4_K, quant.Q5_K:
		code := field(len(b)-128, 32, 4, i)
		if f == quant.Q5_K {
			code += 16 * field(16, 32, 1, i)
		}
		j := i / 32
		scale, minimum := b[4+j]%64, b[8+j]%64
		if j >= 4 {
			scale, minimum = b[8+j]%16+b[j]/64*16, b[8+j]/16+b[4+j]/64*16
		}
		return half(0)*float32(scale)*float32(code) - half(1)*float32(minimum)
	case quant.Q6_K:
		return half(0) * float32(int8(b[192+i/16])) * float32(field(0, 64, 4, i)+16*field(128, 32, 2, i)-32)
	case quant.IQ4_NL:
		return half(0) * iq4[field(2, 16, 4, i)]
	case quant.IQ4_XS:
		return half(0) * float32(field(4, 1, 4, i/32)+16*field(2, 1, 2, i/32)-32) * iq4[field(8, 16, 4, i)]
	case quant.MXFP4:
		code := field(1, 16, 4, i)
		level := []float64{0, 0.5, 1, 1.5, 2, 3, 4, 6}[code%8]
		if code > 8 {
			level = -level
		}
		return float32(math.Ldexp(level, int(b[0])-127))
	}
	panic("no reference for " + f.String())
}

// Encode returns finite numbers as Q8_0 or Q4_0 blocks.
func Encode(f quant.Format, values []float32) []byte {
	data := []byte{}
	for x := range slices.Chunk(values, 32) {
		var extreme, inverse float32
		for _, v := range x {
			if math.Abs(float64(v)) > math.Abs(float64(extreme)) {
				extreme = v
			}
		}
		scale := extreme / -8
		if f == quant.Q8_0 {
			scale = float32(math.Abs(float64(extreme))) / 127
		}
		if scale != 0 {
			inverse = 1 / scale
		}
		data = binary.LittleEndian.AppendUint16(data, float16.Fromfloat32(scale).Bits())
		nibble := func(v float32) byte { return byte(min(15, float32(v*inverse)+8.5)) }
		for k, v := range x {
			if f == quant.Q8_0 {
				data = append(data, byte(int8(math.Round(float64(float32(v*inverse))))))
			} else if k < 16 {
				data = append(data, nibble(v)+16*nibble(x[k+16]))
			}
		}
	}
	return data
}
