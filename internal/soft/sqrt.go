package soft

import (
	"math"

	"github.com/weft-gpu/weft/internal/native"
)

// Sqrt32 is √x, correctly rounded, on any device.
func Sqrt32(x float32) float32 { return fromWord32(squareRoot[float32](toWord32(x))) }

// Sqrt64 is √x, correctly rounded, on any device.
func Sqrt64(x float64) float64 { return fromWord64(squareRoot[float64](toWord64(x))) }

func squareRoot[F float, W word](x W) W {
	if x <= 0 || x >= infinity[W]() {
		if magnitude(x) == 0 || x == infinity[W]() {
			return x
		}
		return quietNaN[W]()
	}
	n, exponent := unpack(x)
	return pack(rootOfSignificand[F](n<<uint32(exponent&1)), exponent>>1)
}

// rootOfSignificand returns the root of n, which stands for a number in [1, 4),
// as pack wants it.
func rootOfSignificand[F float, W word](n W) W {
	x := F(n) * epsilon[F, W]()
	inverse := native.RoughRsqrt(x)
	if isWide[W]() {
		inverse += 0.5 * inverse * (1 - x*inverse*inverse)
		inverse += 0.5 * inverse * (1 - x*inverse*inverse)
	}
	// q is less than 16 off, so the remainder fits though both its terms wrap.
	q := W(x * inverse * F(2*leadingOne[W]()))
	n *= 4 * leadingOne[W]()
	q += nearest[F, W](F(n-q*q) * inverse * (0.25 * epsilon[F, W]()))
	return withSticky(q, n-q*q)
}

// FusedSqrt32 is Sqrt32 for devices with a true fused multiply-add.
func FusedSqrt32(x float32) float32 {
	// In this range no remainder is subnormal.
	const low, high = (127 - 78) << 23, 255 << 23
	if math.Float32bits(x)-low >= high-low {
		return Sqrt32(x)
	}
	return fusedRoot(x, native.RoughRsqrt(x)*(1-0x1p-20), toWord32, fromWord32)
}

// FusedSqrt64 is Sqrt64 for devices with a true fused multiply-add.
func FusedSqrt64(x float64) float64 {
	const low, high = (1023 - 126) << 20, (1023 + 126) << 20
	if highHalf(x)-low >= high-low {
		return Sqrt64(x)
	}
	inverse := native.RoughRsqrt(x)
	inverse *= native.Fused(x*inverse, -0.5*inverse, 1.5-0x1p-40)
	return fusedRoot(x, inverse, toWord64, fromWord64)
}

// fusedRoot returns √x, given an underestimate of 1/√x with well over half of
// its bits right.
//
// A step of Newton's method from there falls short by a sliver of an ulp, so it
// rounds to the answer or to the float below. Tuckerman's test tells which:
// √x is above the midpoint of two neighbours just when x is above their product.
func fusedRoot[F float, W word](x, inverse F, toWord func(F) W, fromWord func(W) F) F {
	root := x * inverse
	root = native.Fused(native.Fused(-root, root, x), 0.5*inverse, root)
	next := fromWord(toWord(root) + 1)
	if native.Fused(root, next, -x) < 0 {
		return next
	}
	return root
}
