package expand

import "github.com/weft-gpu/weft/internal/flat"

// defineBits builds math/bits on 32-bit instructions, which are all that Vulkan has.
func defineBits() {
	for name, f := range map[string]func(e *expander, x *flat.Value, width int) *flat.Value{
		"Len": (*expander).bitLen, "OnesCount": (*expander).onesCount,
		"TrailingZeros": (*expander).trailingZeros, "Reverse": (*expander).reverse,
	} {
		for _, suffix := range []string{"", "8", "16", "32", "64"} {
			primitives["math/bits:"+name+suffix] = func(e *expander, c call) *flat.Value {
				return e.Convert(flat.ZExt, c.resultType(), f(e, c.args[0].scalar, 8*c.args[0].typ.Size))
			}
		}
	}
	specials["math/bits:Mul64"] = func(e *expander, c call) []value {
		return append(c.wrap(e.Op(flat.MulHigh, c.scalars()...)), c.wrap(e.Op(flat.Mul, c.scalars()...))...)
	}
}

func (e *expander) bitLen(x *flat.Value, width int) *flat.Value {
	if width < 64 {
		return e.Op(flat.BitLen, x)
	}
	low, high := e.Halves(x)
	return e.Op(flat.Select, e.With(flat.Eq, high, 0), e.Op(flat.BitLen, low), e.With(flat.Add, e.Op(flat.BitLen, high), 32))
}

func (e *expander) onesCount(x *flat.Value, width int) *flat.Value {
	if width < 64 {
		return e.Op(flat.OnesCount, x)
	}
	low, high := e.Halves(x)
	return e.Op(flat.Add, e.Op(flat.OnesCount, low), e.Op(flat.OnesCount, high))
}

func (e *expander) trailingZeros(x *flat.Value, width int) *flat.Value {
	below := e.Op(flat.And, e.With(flat.Add, x, -1), e.With(flat.Xor, x, -1))
	return e.With(flat.UMin, e.onesCount(below, width), width)
}

func (e *expander) reverse(x *flat.Value, width int) *flat.Value {
	if width < 64 {
		return e.With(flat.LShr, e.Op(flat.Reverse, x), 32-width)
	}
	low, high := e.Halves(x)
	return e.Join(e.Op(flat.Reverse, high), e.Op(flat.Reverse, low))
}
