package ranges

import (
	"math"
	"math/bits"
)

// span holds the values that an integer can have, read as signed. A bool is 0 or 1.
// It is empty where the value is never computed.
type span struct{ lo, hi int64 }

var (
	empty   = span{1, 0}
	any32   = span{math.MinInt32, math.MaxInt32}
	any64   = span{math.MinInt64, math.MaxInt64}
	natural = span{0, math.MaxInt64}
	never   = span{0, 0}
	always  = span{1, 1}
	maybe   = span{0, 1}
)

func (s span) empty() bool { return s.lo > s.hi }

func (s span) within(t span) bool { return s.empty() || t.lo <= s.lo && s.hi <= t.hi }

func (s span) meet(t span) span { return span{max(s.lo, t.lo), min(s.hi, t.hi)} }

func (s span) join(t span) span {
	switch {
	case s.empty():
		return t
	case t.empty():
		return s
	}
	return span{min(s.lo, t.lo), max(s.hi, t.hi)}
}

// The arithmetic gives any64 wherever it could overflow.

func (s span) add(t span) span {
	lo, hi := s.lo+t.lo, s.hi+t.hi
	if (lo < s.lo) != (t.lo < 0) || (hi < s.hi) != (t.hi < 0) {
		return any64
	}
	return span{lo, hi}
}

func (s span) negate() span {
	if s.lo == math.MinInt64 {
		return any64
	}
	return span{-s.hi, -s.lo}
}

func (s span) sub(t span) span {
	if t.lo == math.MinInt64 {
		return any64
	}
	return s.add(t.negate())
}

func (s span) mul(t span) span {
	product := empty
	for _, x := range [2]int64{s.lo, s.hi} {
		for _, y := range [2]int64{t.lo, t.hi} {
			if high, low := bits.Mul64(magnitude(x), magnitude(y)); high != 0 || low > math.MaxInt64 {
				return any64
			}
			product = product.join(span{x * y, x * y})
		}
	}
	return product
}

func magnitude(x int64) uint64 {
	if x < 0 {
		return -uint64(x)
	}
	return uint64(x)
}

// div is signed division by a divisor that is not zero.
func (s span) div(t span) span {
	if t.lo < 0 {
		return s.join(s.negate()).join(never)
	}
	lo, hi := max(t.lo, 1), max(t.hi, 1)
	return span{min(s.lo/lo, s.lo/hi), max(s.hi/lo, s.hi/hi)}
}

// rem has the sign of s, and is smaller than t.
func (s span) rem(t span) span {
	most := int64(max(magnitude(t.lo), magnitude(t.hi), 1) - 1)
	return span{max(min(s.lo, 0), -most), min(max(s.hi, 0), most)}
}

func (s span) shiftRight(count span) span {
	few, many := min(max(count.lo, 0), 63), min(max(count.hi, 0), 63)
	return span{min(s.lo>>few, s.lo>>many), max(s.hi>>few, s.hi>>many)}
}

func (s span) less(t span) span {
	switch {
	case s.hi < t.lo:
		return always
	case s.lo >= t.hi:
		return never
	}
	return maybe
}

// below keeps the values that can be under some value of t, by at least gap.
func (s span) below(t span, gap int64) span {
	if t.hi == math.MinInt64 && gap > 0 {
		return empty
	}
	return span{s.lo, min(s.hi, t.hi-gap)}
}

func (s span) above(t span, gap int64) span {
	if t.lo == math.MaxInt64 && gap > 0 {
		return empty
	}
	return span{max(s.lo, t.lo+gap), s.hi}
}

// without takes a single value off either end.
func (s span) without(t span) span {
	switch {
	case t.lo != t.hi:
	case s.lo == t.lo:
		return s.above(t, 1)
	case s.hi == t.lo:
		return s.below(t, 1)
	}
	return s
}
