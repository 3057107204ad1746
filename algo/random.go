package algo

import (
	"math"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

// Rand names an endless sequence of random numbers, any of which can be had at once and is
// the same on every device, bit for bit. Sequences that differ in either field are
// independent. The generator is Philox4x32-10, which is not for cryptography.
//
// Its methods work in kernels and in ordinary Go. They draw on the same bits, so give
// each use a Stream of its own.
type Rand struct{ Seed, Stream uint64 }

// RandomBits sets each dst[i] to r.Uint32(i).
func RandomBits(dst weft.Buffer[uint32], r Rand) weft.Op { return fillRandom(dst, r, bitsBlockFn) }

// RandomUniform sets each dst[i] to r.Uniform(i).
func RandomUniform(dst weft.Buffer[float32], r Rand) weft.Op {
	return fillRandom(dst, r, uniformBlockFn)
}

// RandomNormal sets each dst[i] to r.Normal(i).
func RandomNormal(dst weft.Buffer[float32], r Rand) weft.Op { return fillRandom(dst, r, normalBlockFn) }

// Block returns the numbers from Uint32(4*n) to Uint32(4*n+3), for the cost of one.
func (r Rand) Block(n int) [4]uint32 {
	const rounds, multiplier0, multiplier1, bump0, bump1 = 10, 0xD2511F53, 0xCD9E8D57, 0x9E3779B9, 0xBB67AE85
	a, b, c, d := uint32(n), uint32(uint64(n)>>32), uint32(r.Stream), uint32(r.Stream>>32)
	key0, key1 := uint32(r.Seed), uint32(r.Seed>>32)
	for range rounds {
		x, y := uint64(a)*multiplier0, uint64(c)*multiplier1
		a, b, c, d = uint32(y>>32)^b^key0, uint32(y), uint32(x>>32)^d^key1, uint32(x)
		key0, key1 = key0+bump0, key1+bump1
	}
	return [4]uint32{a, b, c, d}
}

// Uint32 returns the ith 32 random bits.
func (r Rand) Uint32(i int) uint32 {
	first, second := r.pair(i)
	return choose(i&1 == 0, first, second)
}

// Uniform returns the ith random multiple of 2^-24 from 0 up to, but not including, 1.
func (r Rand) Uniform(i int) float32 { return uniform(r.Uint32(i)) }

// Normal returns the ith number from the normal distribution with mean 0 and variance 1.
// None is beyond ±6.77.
func (r Rand) Normal(i int) float32 {
	first, second := normals(r.pair(i))
	return choose(i&1 == 0, first, second)
}

// pair returns numbers i&^1 and i|1. Indexing the block would keep it out of registers.
func (r Rand) pair(i int) (first, second uint32) {
	b := r.Block(i >> 2)
	return choose(i&2 == 0, b[0], b[2]), choose(i&2 == 0, b[1], b[3])
}

func fillRandom[T any](dst weft.Buffer[T], r Rand, block weft.Func[func(r Rand, n int) (a, b, c, d T)]) weft.Op {
	return compose("Random", func(p plan) error {
		each := choose(p.serial, 256, 1)
		p.Add(fillBlocksOp(weft.Grid(parts(dst.Len(), 4*each)), dst, r, each, block))
		return nil
	})
}

//weft:kernel const=each
func fillBlocks[T any](it gpu.Item, dst []T, r Rand, each int, block func(r Rand, n int) (a, b, c, d T)) {
	for k := range each {
		n := it.X()*each + k
		a, b, c, d := block(r, n)
		if n >= len(dst)/4 {
			copy(dst[4*n:], []T{a, b, c})
			return
		}
		dst[4*n], dst[4*n+1], dst[4*n+2], dst[4*n+3] = a, b, c, d
	}
}

//weft:func
func bitsBlock(r Rand, n int) (a, b, c, d uint32) {
	x := r.Block(n)
	return x[0], x[1], x[2], x[3]
}

//weft:func
func uniformBlock(r Rand, n int) (a, b, c, d float32) {
	x := r.Block(n)
	return uniform(x[0]), uniform(x[1]), uniform(x[2]), uniform(x[3])
}

//weft:func
func normalBlock(r Rand, n int) (a, b, c, d float32) {
	x := r.Block(n)
	a, b = normals(x[0], x[1])
	c, d = normals(x[2], x[3])
	return a, b, c, d
}

func uniform(x uint32) float32 { return float32(x>>8) * 0x1p-24 }

// normals is the Box-Muller transform. The functions of package gpu can differ between
// devices in their last bits, so it has its own, in which every step is rounded.
func normals(x, y uint32) (first, second float32) {
	radius := gpu.Sqrt(-2 * logOfFraction(x))

	// Bits 0 to 28 give an angle in the first eighth of the circle, and the others its reflections.
	angle := float32((float32(y<<3>>9) + 0.5) * (math.Pi / 4 * 0x1p-23))
	square := float32(angle * angle)
	sin := float32(angle * polynomial(square, 1, -1.0/6, 1.0/120, -1.0/5040, 1.0/362880))
	cos := polynomial(square, 1, -1.0/2, 1.0/24, -1.0/720, 1.0/40320)

	a, b := math.Float32bits(radius*cos), math.Float32bits(radius*sin)
	swap := (a ^ b) & -(y >> 29 & 1)
	return math.Float32frombits(a ^ swap ^ y>>30<<31), math.Float32frombits(b ^ swap ^ y>>31<<31)
}

// logOfFraction returns the natural logarithm of the float32 nearest to (x+½) / 2^32.
func logOfFraction(x uint32) float32 {
	// That is m × 2^exponent, with m from √½ up to √2.
	const rootOfHalf, mantissaBits = 0x3F3504F3, 23
	whole := int32(math.Float32bits(float32(x) + 0.5))
	exponent := (whole - rootOfHalf) >> mantissaBits
	m := math.Float32frombits(uint32(whole - exponent<<mantissaBits))
	s := (m - 1) / (m + 1)
	return float32(float32(exponent-32)*math.Ln2) + float32(s*polynomial(float32(s*s), 2, 2.0/3, 2.0/5, 2.0/7, 2.0/9))
}

// polynomial rounds each product, so that no device fuses it.
func polynomial(x, c0, c1, c2, c3, c4 float32) float32 {
	return c0 + float32(x*(c1+float32(x*(c2+float32(x*(c3+float32(x*c4)))))))
}
