package opt

import (
	"math"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/flat"
	"github.com/weft-gpu/weft/internal/ranges"
)

// narrow drops the checks and branches whose outcome is known, does in 32 bits what
// fits in them, and notes how accesses are aligned.
func narrow(j *Job) error {
	n := &narrower{Facts: j.Facts}
	if n.Facts == nil {
		n.Facts = ranges.Compile(j.Func).Facts(nil)
	}
	flat.Rewrite(j.Func, func(r *flat.Rewriter, v *flat.Value) *flat.Value {
		n.Rewriter = r
		return n.rewrite(v)
	})
	prune(j.Func)
	return nil
}

type narrower struct {
	*flat.Rewriter
	*ranges.Facts
}

func (n *narrower) low(old *flat.Value) *flat.Value {
	return n.Convert(flat.Narrow, flat.I32, n.Get(old))
}

// widen gives the value of old, which fits, from its low half.
func (n *narrower) widen(old, low *flat.Value) *flat.Value {
	if n.Has(old, ranges.NonNegative) {
		return n.Convert(flat.ZExt, flat.I64, low)
	}
	return n.Convert(flat.SExt, flat.I64, low)
}

func (n *narrower) rewrite(v *flat.Value) *flat.Value {
	switch {
	case v.Op == flat.Check && n.Has(v, ranges.True):
	case v.Blocks != nil:
		n.construct(v)
	case v.Op == flat.Exit:
		n.Exit(n.Get(v.Target), n.pass(v.Target.Results, v.Args)...)
	case v.Op == flat.Repeat:
		n.Repeat(v, n.pass(v.Target.Params, v.Args))
	case v.Op.Accesses():
		return n.access(v)
	case v.Op.Pure():
		if v.Op == flat.Arg && v.Input.Source == abi.ParamLen && n.Has(v, ranges.Fits) {
			n.Short |= 1 << v.Input.Index
		}
		return n.compute(v)
	default:
		return nil
	}
	return flat.Done
}

func (n *narrower) access(v *flat.Value) *flat.Value {
	p, operands := n.Operands(v)
	sum, attr := flat.SumOf(v.Args[0]), v.Attr
	if n.Has(v, ranges.Fits) {
		p.Offset = n.offset(sum)
	}
	if align := n.Alignment(v); align > 0 {
		attr.Align, attr.Phase = uint8(align), uint8(sum.Constant&int64(align-1))
	}
	return n.Access(v.Op, v.Type, attr, p, operands...)
}

// divide multiplies by the reciprocal that the host has worked out, in 32 bits.
func (n *narrower) divide(v *flat.Value) *flat.Value {
	x, word := n.low(v.Args[0]), n.Reciprocal(v)
	high, shift := n.Op(flat.MulHigh, x, n.Arg(flat.I32, abi.Derived, word)), n.Arg(flat.I32, abi.Derived, word+1)
	quotient := n.Op(flat.LShr, n.Op(flat.Add, high, x), shift)
	if !n.Has(v, ranges.OperandsNonNegative) { // the sum has 33 bits
		first := n.With(flat.UMin, shift, 1)
		quotient = n.Op(flat.LShr, n.Op(flat.Add, high, n.Op(flat.LShr, n.Op(flat.Sub, x, high), first)), n.Op(flat.Sub, shift, first))
	}
	if v.Op == flat.SDiv || v.Op == flat.UDiv {
		return quotient
	}
	return n.Op(flat.Sub, x, n.Op(flat.Mul, quotient, n.low(v.Args[1])))
}

// unsignedForms are cheaper, and the same where no operand is negative.
var unsignedForms = map[flat.Op]flat.Op{flat.SDiv: flat.UDiv, flat.SRem: flat.URem, flat.AShr: flat.LShr}

func (n *narrower) compute(v *flat.Value) *flat.Value {
	op, natural := v.Op, n.Has(v, ranges.OperandsNonNegative)
	if unsigned, ok := unsignedForms[op]; ok && natural {
		op = unsigned
	}
	fits, operandsFit := n.Has(v, ranges.Fits), n.Has(v, ranges.OperandsFit)
	if (op == flat.UDiv || op == flat.URem) && n.Has(v, ranges.KnownDivisor) && (v.Type == flat.I32 || operandsFit && natural) {
		return n.Convert(flat.ZExt, v.Type, n.divide(v))
	}
	switch op {
	case flat.Eq, flat.SLess, flat.ULess, flat.Not, flat.And, flat.Or:
		if n.Has(v, ranges.True) || n.Has(v, ranges.False) {
			return n.Truth(n.Has(v, ranges.True))
		} else if operandsFit && v.Type == flat.Bool {
			return n.Op(op, n.low(v.Args[0]), n.low(v.Args[1]))
		}
	case flat.SToF, flat.UToF:
		if operandsFit && (op == flat.SToF || natural) {
			return n.Convert(op, v.Type, n.low(v.Args[0]))
		}
	case flat.Select:
		if fits {
			return n.widen(v, n.Op(op, n.Get(v.Args[0]), n.low(v.Args[1]), n.low(v.Args[2])))
		}
	case flat.SDiv, flat.SRem, flat.SMin, flat.SMax, flat.UDiv, flat.URem, flat.UMin, flat.UMax:
		if signed := op == flat.SDiv || op == flat.SRem || op == flat.SMin || op == flat.SMax; fits && operandsFit && (signed || natural) {
			return n.widen(v, n.Op(op, n.low(v.Args[0]), n.low(v.Args[1])))
		}
	case flat.AShr, flat.LShr:
		if operandsFit && v.Args[1].Max < 32 && (op == flat.AShr || natural) {
			return n.widen(v, n.Op(op, n.low(v.Args[0]), n.Get(v.Args[1])))
		}
	}
	switch {
	case op != v.Op && fits:
		return n.widen(v, n.Convert(flat.Narrow, flat.I32, n.Op(op, n.All(v.Args)...)))
	case op != v.Op:
		return n.Op(op, n.All(v.Args)...)
	case fits && op != flat.SExt && op != flat.ZExt:
		return n.widen(v, n.Convert(flat.Narrow, flat.I32, n.Copy(v)))
	}
	return nil
}

// offset leaves one widening multiplication and a constant, which an address can
// absorb. What a loop does not change is added first, so that it can be hoisted.
func (n *narrower) offset(sum flat.Sum) *flat.Value {
	stride, index := sum.Stride(), n.Int(flat.I32, 0)
	for _, t := range sum.Terms {
		term := n.low(t.X)
		if t.Y != nil {
			term = n.Op(flat.Mul, term, n.low(t.Y))
		}
		index = n.Op(flat.Add, index, n.With(flat.Mul, term, int(t.K/stride)))
	}
	return n.With(flat.Add, n.With(flat.Mul, n.Convert(flat.SExt, flat.I64, index), int(stride)), int(sum.Constant))
}

// pass returns the values for parameters or results, narrowed for those that fit.
func (n *narrower) pass(receivers, old []*flat.Value) []*flat.Value {
	values := n.All(old)
	for i, r := range receivers {
		if n.Has(r, ranges.Fits) {
			values[i] = n.low(old[i])
		}
	}
	return values
}

func (n *narrower) receive(old, values []*flat.Value) {
	for i, v := range values {
		if old[i].Op == flat.Param && n.Has(old[i], ranges.NonNegative) {
			v.Max = math.MaxInt64 >> (64 - 8*v.Type.Size())
		}
		if n.Has(old[i], ranges.Fits) {
			v = n.widen(old[i], v)
		}
		n.Set(old[i], v)
	}
}

func (n *narrower) construct(c *flat.Value) {
	args := n.pass(c.Params, c.Args)
	if n.Has(c, ranges.True) || n.Has(c, ranges.False) {
		args[0] = n.Truth(n.Has(c, ranges.True))
	}
	n.receive(c.Results, n.Construct(c, args, func(b *flat.Block, params []*flat.Value) {
		n.receive(c.Params, params)
		n.Instrs(b.Instrs)
	}))
}
