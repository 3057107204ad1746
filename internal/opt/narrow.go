package opt

import (
	"math"

	"github.com/weft-gpu/weft/internal/flat"
	"github.com/weft-gpu/weft/internal/ranges"
)

// dropKnownBranches drops the checks and branches whose outcome is known.
func dropKnownBranches(f *flat.Func) { useFacts(f, ^(ranges.Fits | ranges.OperandsFit)) }

// narrow also does in 32 bits what fits in them.
func narrow(f *flat.Func) { useFacts(f, ^ranges.Fact(0)) }

func useFacts(f *flat.Func, wanted ranges.Fact) {
	n := &narrower{facts: ranges.Analyse(f), wanted: wanted}
	flat.Rewrite(f, func(r *flat.Rewriter, v *flat.Value) *flat.Value {
		n.Rewriter = r
		return n.rewrite(v)
	})
	prune(f)
}

type narrower struct {
	*flat.Rewriter
	facts  ranges.Facts
	wanted ranges.Fact
}

func (n *narrower) has(v *flat.Value, fact ranges.Fact) bool { return n.facts[v.ID]&n.wanted&fact != 0 }

func (n *narrower) low(old *flat.Value) *flat.Value {
	return n.Convert(flat.Narrow, flat.I32, n.Get(old))
}

// widen gives the value of old, which fits, from its low half.
func (n *narrower) widen(old, low *flat.Value) *flat.Value {
	if n.has(old, ranges.NonNegative) {
		return n.Convert(flat.ZExt, flat.I64, low)
	}
	return n.Convert(flat.SExt, flat.I64, low)
}

func (n *narrower) rewrite(v *flat.Value) *flat.Value {
	switch {
	case v.Op == flat.Check && n.has(v, ranges.True):
	case v.Blocks != nil:
		n.construct(v)
	case v.Op == flat.Exit:
		n.Exit(n.Get(v.Target), n.pass(v.Target.Results, v.Args)...)
	case v.Op == flat.Repeat:
		n.Repeat(v, n.pass(v.Target.Params, v.Args))
	case v.Op.Accesses() && n.has(v, ranges.Fits):
		p, operands := n.Operands(v)
		p.Offset = n.offset(flat.SumOf(v.Args[0]))
		return n.Access(v.Op, v.Type, v.Attr, p, operands...)
	case v.Op.Pure():
		return n.compute(v)
	default:
		return nil
	}
	return flat.Done
}

// unsignedForms are cheaper, and the same where no operand is negative.
var unsignedForms = map[flat.Op]flat.Op{flat.SDiv: flat.UDiv, flat.AShr: flat.LShr, flat.SLess: flat.ULess}

func (n *narrower) compute(v *flat.Value) *flat.Value {
	op, natural := v.Op, n.has(v, ranges.OperandsNonNegative)
	if unsigned, ok := unsignedForms[op]; ok && natural {
		op = unsigned
	}
	fits, operandsFit := n.has(v, ranges.Fits), n.has(v, ranges.OperandsFit) && v.Args[0].Type == flat.I64
	switch op {
	case flat.Eq, flat.SLess, flat.ULess, flat.Not, flat.And, flat.Or:
		if n.has(v, ranges.True) || n.has(v, ranges.False) {
			return n.Truth(n.has(v, ranges.True))
		} else if operandsFit && v.Type == flat.Bool {
			return n.Op(op, n.low(v.Args[0]), n.low(v.Args[1]))
		}
	case flat.SToF:
		if operandsFit {
			return n.Convert(op, v.Type, n.low(v.Args[0]))
		}
	case flat.Select:
		if fits {
			return n.widen(v, n.Op(op, n.Get(v.Args[0]), n.low(v.Args[1]), n.low(v.Args[2])))
		}
	case flat.SDiv, flat.SMin, flat.SMax, flat.UDiv, flat.URem, flat.UMin, flat.UMax:
		if signed := op == flat.SDiv || op == flat.SMin || op == flat.SMax; fits && operandsFit && (signed || natural) {
			return n.widen(v, n.Op(op, n.low(v.Args[0]), n.low(v.Args[1])))
		}
	case flat.AShr, flat.LShr:
		if operandsFit && v.Args[1].Max < 32 && (op == flat.AShr || natural) {
			return n.widen(v, n.Op(op, n.low(v.Args[0]), n.Get(v.Args[1])))
		}
	}
	switch {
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
		if n.has(r, ranges.Fits) {
			values[i] = n.low(old[i])
		}
	}
	return values
}

func (n *narrower) receive(old, values []*flat.Value) {
	for i, v := range values {
		if old[i].Op == flat.Param && n.has(old[i], ranges.NonNegative) {
			v.Max = math.MaxInt64 >> (64 - 8*v.Type.Size())
		}
		if n.has(old[i], ranges.Fits) {
			v = n.widen(old[i], v)
		}
		n.Set(old[i], v)
	}
}

func (n *narrower) construct(c *flat.Value) {
	args := n.pass(c.Params, c.Args)
	if n.has(c, ranges.True) || n.has(c, ranges.False) {
		args[0] = n.Truth(n.has(c, ranges.True))
	}
	n.receive(c.Results, n.Construct(c, args, func(b *flat.Block, params []*flat.Value) {
		n.receive(c.Params, params)
		n.Instrs(b.Instrs)
	}))
}
