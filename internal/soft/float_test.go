package soft

import (
	"flag"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/weft-gpu/weft/internal/native"
)

var exhaustive = flag.Bool("exhaustive", false, "try every float32 square root, and many more of the other cases")

func samples() int {
	if *exhaustive {
		return 2_000_000
	}
	return 20_000
}

// withEverySkew runs check with the rough primitives off by each amount up to
// a quarter more than devices may be.
func withEverySkew(check func()) {
	defer func() { native.Skew = 0 }()
	for step := int64(-5); step <= 5; step++ {
		native.Skew = step * native.MaxSkew / 4
		check()
	}
}

func same[F float](a, b F) bool {
	return math.Float64bits(float64(a)) == math.Float64bits(float64(b)) || isNaN(a) && isNaN(b)
}

// width is what the tests need of one format.
type width[F float, W word] struct {
	fromWord func(W) F
	divs     map[string]func(a, b F) F
	roots    map[string]func(F) F
}

var (
	narrow = width[float32, int32]{
		fromWord32,
		map[string]func(a, b float32) float32{"Div32": Div32, "FusedDiv32": FusedDiv32},
		map[string]func(float32) float32{"Sqrt32": Sqrt32, "FusedSqrt32": FusedSqrt32},
	}
	wide = width[float64, int64]{
		fromWord64,
		map[string]func(a, b float64) float64{"Div64": Div64, "FusedDiv64": FusedDiv64},
		map[string]func(float64) float64{"Sqrt64": Sqrt64, "FusedSqrt64": FusedSqrt64},
	}
)

// edges returns the ends of the binades where something changes, in both signs.
// They include zeros, subnormals, infinities and NaNs.
func (w width[F, W]) edges() []F {
	var edges []F
	one, bias, digits := leadingOne[W](), W(exponentBias[W]()), W(fractionBits[W]())
	for _, field := range []W{
		0, 1, 2, digits, bias - 127, bias - 126, bias - 79, bias - 78, bias - 63, bias - 62, bias - 1,
		bias, bias + 1, bias + digits, bias + 61, bias + 62, bias + 125, bias + 126, 2 * bias, 2*bias + 1,
	} {
		for _, fraction := range []W{0, 1, 2, 3, one / 2, one - 2, one - 1} {
			x := w.fromWord(field*one + fraction)
			edges = append(edges, x, -x)
		}
	}
	return edges
}

// random returns any bits at all, or a number of moderate size.
func (w width[F, W]) random(rng *rand.Rand) F {
	if rng.IntN(2) == 0 {
		return w.fromWord(W(rng.Uint64()))
	}
	return F(math.Ldexp(rng.NormFloat64(), rng.IntN(60)-30))
}

// hardDivisions returns pairs whose quotient is as near to a midpoint as can be:
// n·2^shift = d·midpoint + gap.
func (w width[F, W]) hardDivisions(rng *rand.Rand) [][2]F {
	var pairs [][2]F
	one, digits := int64(leadingOne[W]()), uint(fractionBits[W]())
	for i := range int64(samples() / 4) {
		d := 2*one - 1 - 2*(i/2) // the largest are the hardest
		if i%2 == 1 {
			d = one | rng.Int64N(one) | 1
		}
		for _, shift := range []uint{digits + 1, digits + 2} {
			power := new(big.Int).Lsh(big.NewInt(1), shift)
			inverse := power.ModInverse(power, big.NewInt(d)).Int64()
			for _, gap := range []int64{-3, -1, 1, 3} {
				n := (gap*inverse%d + d) % d
				if shift == digits+1 {
					n += d
				}
				pairs = append(pairs, [2]F{F(n), F(d)})
			}
		}
	}
	for n := int64(-40); n < 40; n++ {
		for d := int64(-40); d < 40; d++ {
			pairs = append(pairs, [2]F{F(2*one + max(n, 2*n)), F(2*one + max(d, 2*d))})
		}
	}
	return pairs
}

// hardRoots returns numbers within a small gap of the square of a midpoint.
func (w width[F, W]) hardRoots() []F {
	var hard []F
	digits := fractionBits[W]()
	for gap := int64(-2047); gap < 2048; gap += 8 {
		root := int64(1) // lifted a bit at a time, until root² = gap modulo 2^(digits+4)
		for bit := uint32(3); bit < digits+4; bit++ {
			root += (root*root - gap) >> bit & 1 << (bit - 1)
		}
		for _, r := range []int64{root, -root} {
			midpoint := big.NewInt(r&(2<<digits-1) | 2<<digits)
			square, _ := new(big.Float).SetInt(midpoint.Mul(midpoint, midpoint)).Float64()
			hard = append(hard, F(square))
		}
	}
	return hard
}

func (w width[F, W]) testDivide(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	pairs := w.hardDivisions(rng)
	edges := w.edges()
	for _, a := range edges {
		for _, b := range edges {
			pairs = append(pairs, [2]F{a, b})
		}
	}
	for range samples() {
		a, b := w.random(rng), w.random(rng)
		tiny, small := w.fromWord(W(rng.Int64N(int64(4*leadingOne[W]())))), F(1+rng.IntN(16))
		pairs = append(pairs, [2]F{a, b}, [2]F{a * b, b}, [2]F{tiny, small}, [2]F{tiny, b}, [2]F{a, tiny})
	}
	for name, div := range w.divs {
		withEverySkew(func() {
			for _, p := range pairs {
				if got, want := div(p[0], p[1]), p[0]/p[1]; !same(got, want) {
					t.Fatalf("%s(%x, %x) = %x with skew %d, want %x", name, p[0], p[1], got, native.Skew, want)
				}
			}
		})
	}
}

func (w width[F, W]) checkRoots(t *testing.T, inputs []F) {
	for name, root := range w.roots {
		for _, x := range inputs {
			if got, want := root(x), F(math.Sqrt(float64(x))); !same(got, want) {
				t.Fatalf("%s(%x) = %x with skew %d, want %x", name, x, got, native.Skew, want)
			}
		}
	}
}

func (w width[F, W]) testSqrt(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	inputs := append(w.edges(), w.hardRoots()...)
	for i := range samples() {
		inputs = append(inputs, w.random(rng), F(i)*F(i), w.fromWord(W(rng.Int64N(int64(leadingOne[W]())))))
	}
	withEverySkew(func() { w.checkRoots(t, inputs) })
}

func (w width[F, W]) testMinMax(t *testing.T) {
	edges := w.edges()
	for _, a := range edges {
		for _, b := range edges {
			if low, high := Min(a, b), Max(a, b); !same(low, min(a, b)) || !same(high, max(a, b)) {
				t.Fatalf("Min and Max of %x and %x are %x and %x", a, b, low, high)
			}
		}
	}
}

func TestDiv32(t *testing.T)    { narrow.testDivide(t) }
func TestDiv64(t *testing.T)    { wide.testDivide(t) }
func TestSqrt32(t *testing.T)   { narrow.testSqrt(t) }
func TestSqrt64(t *testing.T)   { wide.testSqrt(t) }
func TestMinMax32(t *testing.T) { narrow.testMinMax(t) }
func TestMinMax64(t *testing.T) { wide.testMinMax(t) }

func TestEverySqrt32(t *testing.T) {
	if !*exhaustive {
		t.Skip("needs -exhaustive")
	}
	checkRange := func(from, to int64) {
		inputs := make([]float32, 1<<16)
		for ; from < to; from += int64(len(inputs)) {
			for i := range inputs {
				inputs[i] = fromWord32(int32(from) + int32(i))
			}
			narrow.checkRoots(t, inputs)
		}
	}
	checkRange(0, 1<<31)
	withEverySkew(func() { checkRange(int64(toWord32(1)), int64(toWord32(4))) })
}

// FMA32 and native.Fused share no method, so each checks the other.
func TestFMA32(t *testing.T) {
	check := func(x, y, z float32) {
		if got, want := FMA32(x, y, z), native.Fused(x, y, z); !same(got, want) {
			t.Fatalf("FMA32(%x, %x, %x) = %x, want %x", x, y, z, got, want)
		}
	}
	// Rounding to float64 first would make this a tie, and lose the 2^-23.
	if got := FMA32(1+0x1p-23, 0x1p-24-0x1p-47, 1+0x1p-23); got != 1+0x1p-23 {
		t.Errorf("got %x, rounded twice", got)
	}
	rng := rand.New(rand.NewPCG(5, 6))
	edges := narrow.edges()
	for range 20 * samples() {
		check(edges[rng.IntN(len(edges))], edges[rng.IntN(len(edges))], edges[rng.IntN(len(edges))])
		x, y := narrow.random(rng), narrow.random(rng)
		check(x, y, narrow.random(rng))
		check(x, y, fromWord32(toWord32(-x*y)+rng.Int32N(5)-2))
		check(float32(rng.IntN(1<<13)), float32(rng.IntN(1<<13)), narrow.random(rng))
	}
}

func TestRounding(t *testing.T) {
	inputs := []float64{math.NaN(), math.Inf(1), 0, 0x1p-1074, 0x1p52 - 0.5, 0x1p52 - 1.5, 0x1p52 + 1, 0x1p63, math.MaxFloat64}
	for quarter := range 20 {
		inputs = append(inputs, float64(quarter)/4, math.Nextafter(float64(quarter)/4, 0), 0x1p30+float64(quarter)/4)
	}
	for i, pair := range [][2]func(float64) float64{{Trunc, math.Trunc}, {Floor, math.Floor}, {Ceil, math.Ceil}, {RoundToEven, math.RoundToEven}} {
		for _, size := range inputs {
			for _, x := range []float64{size, -size} {
				if got, want := pair[0](x), pair[1](x); math.Float64bits(got) != math.Float64bits(want) && (!math.IsNaN(got) || !math.IsNaN(want)) {
					t.Errorf("function %d of %v: got %v, want %v", i, x, got, want)
				}
			}
		}
	}
}
