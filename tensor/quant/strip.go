package quant

import (
	"math"

	"github.com/weft-gpu/weft/gpu"
)

// Strip is 16 consecutive weights that share a scale, with their codes still packed. Each
// weight is its code's level times the scale, plus an offset in some formats. Kernels can
// call its methods.
type Strip struct {
	codes         codes
	scale, offset float32
	// The rest is constant for a format, so branches on it vanish from GPU code.
	zero      float32     // the code of level 0, if levels are evenly spaced
	levels    levelsTable // if they are not
	hasOffset bool
}

// StripLen is the number of weights in a [Strip].
const StripLen = 16

type levelsTable uint8

const (
	evenLevels levelsTable = iota
	iq4Levels
	fp4Levels
)

var (
	iq4Table = [16]float32{-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113}
	// fp4Table is twice the numbers with two bits of exponent and one of fraction.
	fp4Table = [16]float32{0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12}
)

// Half returns the strip's first eight weights if i is 0, and its last eight otherwise.
func (s *Strip) Half(i int) (weights [8]float32) {
	first, second := s.codes.w0, s.codes.w1
	if i != 0 {
		first, second = s.codes.w2, s.codes.w3
	}
	weights[0], weights[1], weights[2], weights[3] = s.levelsOf(first)
	weights[4], weights[5], weights[6], weights[7] = s.levelsOf(second)
	for k := range weights {
		// Where there is an offset the product is exact, so fusing the two changes nothing.
		if weights[k] *= s.scale; s.hasOffset {
			weights[k] += s.offset
		}
	}
	return weights
}

// Dot adds to sum the products of the weights with x. It scales once, not for each weight.
func (s *Strip) Dot(x *[StripLen]float32, sum float32) float32 {
	a, b, c, d := s.levelsOf(s.codes.w0)
	dot := a*x[0] + b*x[1] + c*x[2] + d*x[3]
	for i, word := range [...]uint32{s.codes.w1, s.codes.w2, s.codes.w3} {
		a, b, c, d = s.levelsOf(word)
		dot = dot + a*x[4*i+4] + b*x[4*i+5] + c*x[4*i+6] + d*x[4*i+7]
	}
	sum += s.scale * dot
	if s.hasOffset {
		total := x[0] // strips that meet the same x share this on a GPU
		for k := 1; k < StripLen; k++ {
			total += x[k]
		}
		sum += s.offset * total
	}
	return sum
}

// levelsOf returns the levels of the four codes in a word.
func (s *Strip) levelsOf(word uint32) (a, b, c, d float32) {
	switch s.levels {
	case iq4Levels:
		return lookUp(&iq4Table, word)
	case fp4Levels:
		return lookUp(&fp4Table, word)
	}
	// A GPU converts integers slowly. So each byte is added to the bits of the float whose last
	// bit is worth 1, which a dot product does in one instruction.
	const unit = 1 << 23
	level := func(pick uint32) float32 {
		return math.Float32frombits(gpu.Dot4Unsigned(word, pick, math.Float32bits(unit))) - (unit + s.zero)
	}
	return level(1), level(1 << 8), level(1 << 16), level(1 << 24)
}

func lookUp(table *[16]float32, word uint32) (a, b, c, d float32) {
	return table[word&15], table[word>>8&15], table[word>>16&15], table[word>>24&15]
}
