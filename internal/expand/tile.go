package expand

import (
	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/flat"
	"github.com/weft-gpu/weft/internal/ir"
)

// defineTiles makes a tile a nil pointer whose offset is the operation that made it. So
// it goes through variables like any value, and a later pass gives it its type.
func defineTiles() {
	handle := func(e *expander, c call, tile *flat.Value) []value {
		return []value{{typ: c.results[0], ptr: flat.Pointer{Tag: e.Tag(nil), Offset: tile}}}
	}
	access := func(e *expander, c call, op flat.Op, t flat.Type, imm uint64, operands ...*flat.Value) *flat.Value {
		e.Cooperative = true
		stride := e.Convert(flat.Narrow, flat.I32, c.args[2].scalar)
		return e.Access(op, t, flat.Attr{Size: c.types[0].Size, Imm: imm}, c.args[1].ptr, append([]*flat.Value{stride}, operands...)...)
	}
	primitives[native+"SizeOf"] = func(e *expander, c call) *flat.Value { return e.Int(flat.I64, c.types[0].Size) }
	specials[native+"LoadTile"] = func(e *expander, c call) []value {
		return handle(e, c, access(e, c, flat.TileLoad, flat.I64, c.args[3].scalar.Imm))
	}
	primitives[native+"StoreTile"] = func(e *expander, c call) *flat.Value {
		return access(e, c, flat.TileStore, flat.Void, formatOfSums(c.types[0]), c.args[3].ptr.Offset)
	}
	specials[native+"MulAddTiles"] = func(e *expander, c call) []value {
		sums := e.together(flat.TileMulAdd, flat.I64, c.args[2].ptr.Offset, c.args[3].ptr.Offset, c.args[4].ptr.Offset)
		sums.Imm = c.args[1].scalar.Imm
		return handle(e, c, sums)
	}
	primitives[native+"EachSum"] = func(e *expander, c call) *flat.Value {
		e.visitShare(c, nil)
		return nil
	}
	specials[native+"MapSums"] = func(e *expander, c call) []value {
		var elements []*flat.Value
		for _, v := range e.visitShare(c, c.types[1:]) {
			e.eachScalar(v, 0, func(v value, _ int) { elements = append(elements, v.scalar) })
		}
		return handle(e, c, e.together(flat.TileOf, flat.I64, elements...))
	}
}

func formatOfSums(t *ir.Type) uint64 { return uint64(pick(t.Signed(), abi.ByteTiles, abi.HalfTiles)) }

// visitShare calls a function for each sum of the item's share of a tile, and collects its results.
func (e *expander) visitShare(c call, resultTypes []*ir.Type) (results []value) {
	share, sum, visit := abi.ShareOf(e.SubgroupSize), c.types[0], c.args[2].call
	sums := make([]*flat.Value, share.Rows*share.Columns)
	for n := range sums {
		sums[n] = e.together(flat.TileElement, flatType(sum), c.args[1].ptr.Offset, e.Int(flat.I32, n))
		sums[n].Imm = formatOfSums(sum)
	}
	if e.Check(e.Truth(visit != nil), nilSite); visit == nil {
		return nil
	}
	index := func(n int) value { return value{typ: ir.Int, scalar: e.Int(flat.I64, n)} }
	for n, x := range sums {
		results = append(results, visit([]value{index(n / share.Columns), index(n % share.Columns), {typ: sum, scalar: x}}, resultTypes)...)
	}
	return results
}

func defineCopies() {
	primitives[native+"CopyAsync"] = func(e *expander, c call) *flat.Value {
		e.requirePlain("gpu.CopyAsync", c.types[0])
		src, dst := e.deref(c.args[1]), e.deref(c.args[0])
		e.eachScalar(e.load(src, c.types[0]), 0, func(v value, at int) {
			e.Access(flat.Store, flat.Void, flat.Attr{Size: v.typ.Size, Async: e.Target.CopiesAsync()}, e.Advance(dst, at), v.scalar)
		})
		return nil
	}
	primitives[native+"CommitCopies"] = func(e *expander, _ call) *flat.Value {
		if e.Target.CopiesAsync() {
			e.Do(flat.CommitCopies, flat.Void)
		}
		return nil
	}
	primitives[native+"AwaitCopies"] = func(e *expander, c call) *flat.Value {
		except := c.args[0].scalar
		if !e.unknownConsts && (except.Op != flat.Const || except.Imm > 63) {
			e.refuse("gpu.AwaitCopies needs a number from 0 to 63 that is known when the kernel is compiled", "pass a constant or a const parameter")
		}
		if e.Target.CopiesAsync() && except.Op == flat.Const {
			e.Do(flat.AwaitCopies, flat.Void).Imm = except.Imm
		}
		return nil
	}
}

func definePacked() {
	for name, op := range map[string]flat.Op{"Dot4": flat.SDot, "Dot4Unsigned": flat.UDot, "Dot4Mixed": flat.SUDot} {
		shortcuts[gpu+name] = func(e *expander, c call) *flat.Value {
			if !e.Target.Dot4 {
				return nil
			}
			return e.Op(op, c.scalars()...)
		}
	}
	for name, op := range map[string]flat.Op{"Add": flat.PairAdd, "Mul": flat.PairMul, "FMA": flat.PairFMA} {
		shortcuts[gpu+"Float16x2."+name] = func(e *expander, c call) *flat.Value {
			if !e.Target.HalfPairs || op == flat.PairFMA && !e.Target.FusedFMA {
				return nil
			}
			var words []*flat.Value
			for _, pair := range c.args {
				words = append(words, pair.fields[0].scalar)
			}
			return e.Op(op, words...)
		}
	}
}
