package opt

import (
	"slices"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/flat"
)

var misalignedSite = &abi.Site{Format: abi.MisalignedTile}

func hasTiles(f *flat.Func) bool {
	return f.Body.Find(func(v *flat.Value) bool { return v.Op.OnTiles() }) != nil
}

// typeTiles gives the I64s that stand for tiles their types, which follow from their uses.
func typeTiles(f *flat.Func) error {
	if !hasTiles(f) {
		return nil
	}
	unrollWhole(f) // so that arrays of them become values
	types, err := findTiles(f)
	if err != nil {
		return err
	}
	partTypes := func(v *flat.Value) []flat.Type {
		if t, ok := types[v]; ok {
			return []flat.Type{t}
		}
		return nil
	}
	split(f, partTypes, func(s *splitter, v *flat.Value) *flat.Value {
		if !v.Op.OnTiles() {
			return nil
		}
		args := s.All(v.Args)
		for i, t := range tileOperands(v) {
			if t != flat.Void {
				args[i] = s.partsOf(v.Args[i], []flat.Type{t})[0]
			}
		}
		if v.Root != nil {
			checkTileStart(s.Builder, v.Root, args[0])
		}
		if !v.Op.MakesTile() {
			return s.Emit(&flat.Value{Op: v.Op, Type: v.Type, Attr: v.Attr, Args: args})
		} else if types[v] == flat.Void { // nothing uses it
			return flat.Done
		}
		s.parts[v] = []*flat.Value{s.Emit(&flat.Value{Op: v.Op, Type: types[v], Attr: v.Attr, Args: args})}
		return flat.Done
	})
	return nil
}

func checkTileStart(b *flat.Builder, root *flat.Root, offset *flat.Value) {
	if root.Space == flat.Buffer {
		offset = b.Op(flat.Add, b.Arg(flat.I64, abi.ParamAddress, root.Param), offset)
	}
	b.Check(b.With(flat.Eq, b.With(flat.And, offset, abi.TileAlignment-1), 0), misalignedSite)
}

// tileOperands has Void for those of an operation that are not tiles.
func tileOperands(v *flat.Value) []flat.Type {
	switch format := abi.TileFormat(v.Imm); v.Op {
	case flat.TileMulAdd:
		return []flat.Type{flat.TileType(flat.Left, format), flat.TileType(flat.Right, format), flat.TileType(flat.Sums, format)}
	case flat.TileStore:
		return []flat.Type{flat.Void, flat.Void, flat.TileType(flat.Sums, format)}
	case flat.TileElement:
		return []flat.Type{flat.TileType(flat.Sums, format)}
	}
	return nil
}

// findTiles goes back from each use to where the tile was made.
func findTiles(f *flat.Func) (types map[*flat.Value]flat.Type, err error) {
	types = map[*flat.Value]flat.Type{}
	var trace func(v *flat.Value, t flat.Type) bool
	trace = func(v *flat.Value, t flat.Type) bool {
		if known, seen := types[v]; seen || v.Op == flat.Const {
			return known == t || v.Is(0)
		}
		types[v] = t
		all := func(sources []*flat.Value) bool {
			return !slices.ContainsFunc(sources, func(s *flat.Value) bool { return !trace(s, t) })
		}
		switch v.Op {
		case flat.Param, flat.Result:
			return all(v.Sources())
		case flat.Select:
			return all(v.Args[1:])
		}
		return v.Op.MakesTile()
	}
	refuse := func(v *flat.Value, what, instead string) {
		if err == nil {
			err = v.Where.Refuse(what, instead)
		}
	}
	const inMemory, unroll = "a tile is compared, or is in an array with an index that is not constant", "index arrays of tiles in short loops of constant length"
	f.Body.Walk(func(v *flat.Value) {
		for i, t := range tileOperands(v) {
			if t != flat.Void && !trace(v.Args[i], t) {
				refuse(v, inMemory, unroll)
			}
		}
		if v.Op.OnTiles() && v.Root != nil && v.Root.Space != flat.Buffer && (v.Root.Space != flat.Shared || soleSize(v.Root.Type) != v.Size) {
			refuse(v, "a tile's elements must be in a buffer, or in a shared variable that holds nothing of another size", "copy them to one")
		}
	})
	f.Body.Walk(func(v *flat.Value) {
		carries := v.Op.OnTiles() || v.Op.Ends() || v.Op == flat.Loop || types[v] != flat.Void
		if !carries && slices.ContainsFunc(v.Args, func(a *flat.Value) bool { return a.Op.MakesTile() || types[a] != flat.Void }) {
			refuse(v, inMemory, unroll)
		}
	})
	return types, err
}

// checkTileOperands refuses tiles that a subgroup's items may not agree on.
func (u *uniformity) checkTileOperands() error {
	if v := u.f.Body.Find(func(v *flat.Value) bool { return v.Op.OnTiles() && v.Op != flat.TileOf && u.worst(v.Args) > subgroup }); v != nil {
		return v.Where.Refuse("a subgroup's items may disagree on this tile, or on where it lies",
			"compute that from it.Subgroup() and what the whole group shares, or put it through gpu.SubgroupFirst")
	}
	return nil
}
