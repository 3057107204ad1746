package algo

import (
	"fmt"
	"math"
	"math/bits"
	"reflect"

	"github.com/weft-gpu/weft/gpu"
)

// Key is a type that can be sorted. Keys are ordered as by [cmp.Compare]: a NaN is less
// than any number and equal to any NaN, and -0 is equal to 0.
type Key interface {
	gpu.Number | gpu.Float16 | gpu.BFloat16
}

// Order is the direction of a sort.
type Order uint8

// The directions.
const (
	Ascending  Order = iota // the least key first
	Descending              // the greatest key first
)

func (o Order) check() error {
	if o > Descending {
		return fmt.Errorf("order %d is neither Ascending nor Descending", o)
	}
	return nil
}

// Keys are taken a byte at a time.
const (
	digitBits = 8
	digits    = 1 << digitBits
)

// word holds the bits of a key.
type word interface {
	uint8 | uint16 | uint32 | uint64
}

func bitsOf[W word]() uint8 { return uint8(bits.Len64(uint64(^W(0)))) }

// coding turns the bits of keys into ranks: unsigned numbers in the order that is wanted.
type coding[W word] struct {
	sign, infinity W // of a float
	flip           W
	last           W // a key whose rank is all ones, to pad tiles with
}

func codingFor[K Key, W word](order Order) (c coding[W]) {
	sign := W(1) << (bitsOf[W]() - 1)
	switch t := reflect.TypeFor[K](); {
	case t == reflect.TypeFor[gpu.Float16]():
		c.infinity = W(gpu.ToFloat16(gpu.Inf(1)).Bits())
	case t == reflect.TypeFor[gpu.BFloat16]():
		c.infinity = W(gpu.ToBFloat16(gpu.Inf(1)).Bits())
	case t.Kind() == reflect.Float32:
		c.infinity = W(math.Float32bits(gpu.Inf(1)))
	case t.Kind() == reflect.Float64:
		c.infinity = W(math.Float64bits(math.Inf(1)))
	case reflect.Zero(t).CanInt():
		c.flip = sign
	}
	if order == Descending {
		c.flip = ^c.flip
	}
	if c.last = ^c.flip; c.infinity != 0 {
		c.sign, c.last = sign, choose(order == Descending, c.infinity+1, c.infinity)
	}
	return c
}

func (c coding[W]) rank(key W) W {
	if c.infinity != 0 {
		// A number lies at its signed magnitude from zero, which is placed so that +Inf comes last.
		magnitude, negative := key&^c.sign, -(key >> (bitsOf[W]() - 1))
		if key = ^c.infinity + (magnitude ^ negative - negative); magnitude > c.infinity {
			key = 0
		}
	}
	return key ^ c.flip
}

func (c coding[W]) digit(key W, shift uint8) int { return int(uint8(c.rank(key) >> shift)) }
