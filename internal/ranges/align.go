package ranges

import (
	"math/bits"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/flat"
)

// This file counts the low bits of values that are sure to be zero. The count is a span too.

// neighbourhood is the accesses that lie at constant distances from each other.
type neighbourhood struct {
	root *flat.Root
	key  string
}

func countNeighbours(f *flat.Func) map[neighbourhood]int {
	counts := map[neighbourhood]int{}
	seen := map[neighbourhood]int64{}
	f.Body.Walk(func(v *flat.Value) {
		if v.Combinable() {
			sum := flat.SumOf(v.Args[0])
			n := neighbourhood{v.Root, sum.Key()}
			if counts[n] == 0 || seen[n] != sum.Constant {
				counts[n], seen[n] = counts[n]+1, sum.Constant
			}
		}
	})
	return counts
}

func (b *builder) askAlignment(v *flat.Value, offset flat.Sum) {
	if !v.Combinable() || b.neighbours[neighbourhood{v.Root, offset.Key()}] < 2 {
		return
	}
	zeros := b.zerosOfTerms(offset.Terms, zerosDepth)
	if v.Root.Space == flat.Buffer {
		zeros = b.operate(flat.SMin, flat.I64, zeros, b.zerosOfAddress(v.Root.Param))
	}
	for fact, size := Aligned4, 4; size <= flat.MaxAccess; fact, size = 2*fact, 2*size {
		if size > v.Size {
			b.ask(v, fact, zeros, span{int64(bits.TrailingZeros(uint(size))), any64.hi}, important)
			b.questions[len(b.questions)-1].needed = size == int(v.Run)
		}
	}
}

const zerosDepth = 6

func (b *builder) zerosOfAddress(param int) slot {
	address := b.given(input{Input: abi.Input{Source: abi.ParamAddress, Index: param}}, any64)
	return b.add(node{kind: trailingZeros, typ: flat.I64, a: b.operate(flat.Or, flat.I64, address, b.point(flat.MaxAccess))})
}

// lowBits returns x&mask where that is compared with zero, as in a test of alignment.
func (b *builder) lowBits(and *flat.Value, outcome slot) slot {
	sum := flat.SumOf(and.Args[0])
	zeros := b.operate(flat.SMin, flat.I64, b.zerosOfTerms(sum.Terms, zerosDepth), b.zerosOfConstant(sum.Constant))
	return b.combine(multiple, outcome, zeros)
}

func (b *builder) zerosOfConstant(n int64) slot {
	return b.point(int64(bits.TrailingZeros64(uint64(n))))
}

func (b *builder) zerosOfTerms(terms []flat.Term, depth int) slot {
	fewest := b.zerosOfConstant(0)
	for _, t := range terms {
		zeros := b.operate(flat.Add, flat.I64, b.zerosOfConstant(t.K), b.zeros(t.X, depth))
		if t.Y != nil {
			zeros = b.operate(flat.Add, flat.I64, zeros, b.zeros(t.Y, depth))
		}
		fewest = b.operate(flat.SMin, flat.I64, fewest, zeros)
	}
	return fewest
}

func (b *builder) zeros(v *flat.Value, depth int) slot {
	if s, ok := b.steady(v); ok {
		return b.add(node{kind: trailingZeros, typ: flat.I64, a: s})
	} else if depth == 0 {
		return b.point(0)
	}
	of := func(op flat.Op, x, y *flat.Value) slot {
		return b.operate(op, flat.I64, b.zeros(x, depth-1), b.zeros(y, depth-1))
	}
	switch v.Op {
	case flat.Arg:
		if v.Input.Source == abi.ParamAddress {
			return b.zerosOfAddress(v.Input.Index)
		}
	case flat.Position:
		if s := b.f.Shape; s.Factor > 0 && !s.Spread && s.Axis == int(v.Imm) {
			start := b.add(node{kind: trailingZeros, typ: flat.I64, a: b.gridInput(abi.GridStart, v.Imm, 0)})
			return b.operate(flat.SMin, flat.I64, start, b.zerosOfConstant(int64(s.Factor)))
		}
	case flat.Add, flat.Sub, flat.Or, flat.Xor, flat.SMin, flat.SMax, flat.UMin, flat.UMax:
		return of(flat.SMin, v.Args[0], v.Args[1])
	case flat.Select:
		return of(flat.SMin, v.Args[1], v.Args[2])
	case flat.Mul:
		return of(flat.Add, v.Args[0], v.Args[1])
	case flat.And:
		return of(flat.SMax, v.Args[0], v.Args[1])
	case flat.SExt, flat.ZExt, flat.Narrow:
		return b.zeros(v.Args[0], depth-1)
	case flat.Param:
		sources := v.Sources()
		if next := sources[len(sources)-1]; next.Op == flat.Add && next.Args[0] == v {
			return of(flat.SMin, sources[0], next.Args[1])
		} else if next.Op == flat.Add && next.Args[1] == v {
			return of(flat.SMin, sources[0], next.Args[0])
		}
	}
	return b.point(0)
}
