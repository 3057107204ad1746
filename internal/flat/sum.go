package flat

import (
	"cmp"
	"encoding/binary"
	"slices"
)

// Sum is an I64 as a polynomial of degree two in other values. It is exact in
// wrapping arithmetic.
type Sum struct {
	Terms    []Term // in the order of their factors' definitions
	Constant int64
}

// Term is K*X*Y, or K*X if Y is nil.
type Term struct {
	K    int64
	X, Y *Value // X is the later
}

// sumDepth bounds how far SumOf looks.
const sumDepth = 8

// SumOf multiplies v out.
func SumOf(v *Value) Sum { return sumOf(v, sumDepth) }

func sumOf(v *Value, depth int) Sum {
	switch {
	case v.Op == Const:
		return Sum{Constant: v.Int()}
	case constantOperand(Add, v) != nil: // at no cost, so that neighbours are multiplied out alike
		return sumOf(v.Args[0], depth).Plus(1, Sum{Constant: v.Args[1].Int()})
	case depth == 0:
	case v.Op == Add:
		return sumOf(v.Args[0], depth-1).Plus(1, sumOf(v.Args[1], depth-1))
	case v.Op == Sub:
		return sumOf(v.Args[0], depth-1).Plus(-1, sumOf(v.Args[1], depth-1))
	case v.Op == Mul:
		if product, ok := sumOf(v.Args[0], depth-1).times(sumOf(v.Args[1], depth-1)); ok {
			return product
		}
	}
	return Sum{Terms: []Term{{K: 1, X: v}}}
}

func id(v *Value) int {
	if v == nil {
		return -1
	}
	return v.ID
}

func compareTerms(a, b Term) int {
	return cmp.Or(cmp.Compare(a.X.ID, b.X.ID), cmp.Compare(id(a.Y), id(b.Y)))
}

// Plus returns s + k*t.
func (s Sum) Plus(k int64, t Sum) Sum {
	sum := Sum{slices.Clone(s.Terms), s.Constant + k*t.Constant}
	for _, term := range t.Terms {
		term.K *= k
		if i, found := slices.BinarySearchFunc(sum.Terms, term, compareTerms); found {
			sum.Terms[i].K += term.K
		} else {
			sum.Terms = slices.Insert(sum.Terms, i, term)
		}
	}
	sum.Terms = slices.DeleteFunc(sum.Terms, func(t Term) bool { return t.K == 0 })
	return sum
}

func (s Sum) times(t Sum) (Sum, bool) {
	if len(s.Terms) > 1 && len(t.Terms) > 1 {
		return Sum{}, false
	}
	product := Sum{}.Plus(t.Constant, s).Plus(s.Constant, Sum{Terms: t.Terms})
	for _, a := range s.Terms {
		for _, b := range t.Terms {
			if a.Y != nil || b.Y != nil {
				return Sum{}, false
			}
			term := Term{a.K * b.K, a.X, b.X}
			if term.X.ID < term.Y.ID {
				term.X, term.Y = term.Y, term.X
			}
			product = product.Plus(1, Sum{Terms: []Term{term}})
		}
	}
	return product, true
}

// Stride is the greatest number that divides every term's K, or 0 if there are none.
func (s Sum) Stride() (stride int64) {
	for _, t := range s.Terms {
		for k := t.K; k != 0; {
			stride, k = k, stride%k
		}
	}
	return max(stride, -stride)
}

// Key is the same for sums that differ only in their constants.
func (s Sum) Key() string {
	var key []byte
	for _, t := range s.Terms {
		key = binary.AppendVarint(binary.AppendUvarint(binary.AppendUvarint(key, uint64(t.X.ID)), uint64(id(t.Y)+1)), t.K)
	}
	return string(key)
}

// SplitConstant returns x and c if v is x + c, and otherwise v and 0.
func (v *Value) SplitConstant() (x *Value, c int64) {
	if constant := constantOperand(Add, v); constant != nil {
		return v.Args[0], constant.Int()
	}
	return v, 0
}

// OrZero returns x and c if v is x where c holds and 0 elsewhere, and otherwise v and nil.
func (v *Value) OrZero() (x, c *Value) {
	if v.Op == Select && v.Args[2].Is(0) {
		return v.Args[1], v.Args[0]
	}
	return v, nil
}
