package gpu

import "math"

// Dot4 adds to sum the products of the four signed bytes in a with those in b.
func Dot4(a, b uint32, sum int32) int32 { return dot4[int8, int8](a, b, sum) }

// Dot4Unsigned is [Dot4] for unsigned bytes.
func Dot4Unsigned(a, b, sum uint32) uint32 {
	// Written out so that Go inlines it, and drops the terms where b is a constant with zeros.
	return sum + a&0xff*(b&0xff) + a>>8&0xff*(b>>8&0xff) + a>>16&0xff*(b>>16&0xff) + a>>24*(b>>24)
}

// Dot4Mixed is [Dot4] for signed bytes in a and unsigned ones in b.
func Dot4Mixed(a, b uint32, sum int32) int32 { return dot4[int8, uint8](a, b, sum) }

func dot4[A, B int8 | uint8](a, b uint32, sum int32) int32 {
	product := func(shift uint32) int32 { return int32(A(a>>shift)) * int32(B(b>>shift)) }
	return sum + product(0) + product(8) + product(16) + product(24)
}

// Float16x2 is two [Float16] that are computed with at once, each correctly rounded.
// In memory it is as [2]Float16, but aligned to four bytes.
type Float16x2 struct{ bits uint32 }

// PairOf joins two numbers.
func PairOf(first, second Float16) Float16x2 {
	return Float16x2{uint32(first.bits) | uint32(second.bits)<<16}
}

// Split undoes [PairOf].
func (p Float16x2) Split() (first, second Float16) {
	return Float16{uint16(p.bits)}, Float16{uint16(p.bits >> 16)}
}

// Neg returns -p.
func (p Float16x2) Neg() Float16x2 { return Float16x2{p.bits ^ 0x8000_8000} }

// Add returns p + q.
func (p Float16x2) Add(q Float16x2) Float16x2 {
	return eachHalf(p, q, q, func(x, y, _ float32) float32 { return x + y })
}

// Mul returns p * q.
func (p Float16x2) Mul(q Float16x2) Float16x2 {
	return eachHalf(p, q, q, func(x, y, _ float32) float32 { return x * y })
}

// FMA returns p*q + r, with one rounding.
func (p Float16x2) FMA(q, r Float16x2) Float16x2 {
	return eachHalf(p, q, r, func(x, y, z float32) float32 { return sumToOdd(float32(x*y), z) })
}

// eachHalf rounds twice, which is harmless for one operation, as float32 is over twice as precise.
func eachHalf(p, q, r Float16x2, op func(x, y, z float32) float32) Float16x2 {
	half := func(shift uint32) Float16 {
		of := func(pair Float16x2) float32 { return Float16{uint16(pair.bits >> shift)}.Float32() }
		return ToFloat16(op(of(p), of(q), of(r)))
	}
	return PairOf(half(0), half(16))
}

// sumToOdd takes the odd neighbour of an inexact sum, so that it can be rounded again.
func sumToOdd(x, y float32) float32 {
	sum := x + y
	part := sum - x
	lost, bits := (x-(sum-part))+(y-part), math.Float32bits(sum)
	if !(Abs(lost) > 0) {
		return sum
	}
	if signbit(lost) != signbit(sum) {
		bits--
	}
	return math.Float32frombits(bits | 1)
}
