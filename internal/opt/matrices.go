package opt

import (
	"math/bits"
	"slices"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/flat"
)

// tiler is a way of holding tiles.
type tiler interface {
	parts(t flat.Type) []flat.Type
	load(m tileMemory, t flat.Type) []*flat.Value
	store(m tileMemory, t flat.Type, parts []*flat.Value)
	mulAdd(b *flat.Builder, format abi.TileFormat, left, right, sums []*flat.Value) []*flat.Value
}

// lowerTiles breaks tiles into what the hardware has.
func lowerTiles(f *flat.Func) {
	if !hasTiles(f) && !contains(f.Body, flat.StripOf) {
		return
	}
	way := chooseTiler(f)
	if _, scalar := way.(scalarTiler); !scalar {
		f.UsesSubgroups = true
	}
	shares := newSharer(f, way)
	partTypes := func(v *flat.Value) []flat.Type {
		if !v.Type.IsTile() {
			return nil
		}
		return way.parts(v.Type)
	}
	split(f, partTypes, func(s *splitter, v *flat.Value) *flat.Value {
		of := func(i int) []*flat.Value { return s.partsOf(v.Args[i], partTypes(v.Args[i])) }
		memory := func() tileMemory {
			return tileMemory{s.Builder, flat.Pointer{Tag: s.Tag(v.Root), Offset: s.Get(v.Args[0])}, s.Get(v.Args[1]), v.Size, v.Op == flat.TileLoad && v.Imm == 1}
		}
		switch v.Op {
		case flat.TileLoad:
			s.parts[v] = way.load(memory(), v.Type)
		case flat.TileStore:
			way.store(memory(), v.Args[2].Type, of(2))
		case flat.TileMulAdd:
			s.parts[v] = way.mulAdd(s.Builder, abi.TileFormat(v.Imm), of(0), of(1), of(2))
		case flat.TileElement:
			return shares.element(s.Builder, v, of(0))
		case flat.TileOf:
			s.parts[v] = shares.tile(s.Builder, v.Type, s.All(v.Args))
		default:
			return lowerStrip(s, v, partTypes)
		}
		return flat.Done
	})
	shares.checkOrder(f)
}

// chooseTiler takes one way for all, since formats share their sums.
func chooseTiler(f *flat.Func) tiler {
	var shapes [3]abi.MatrixShape
	usable := f.SubgroupSize == f.Target.SubgroupSize
	use := func(t flat.Type) {
		if t.IsTile() {
			_, format := t.Tile()
			shapes[format] = f.Target.Matrices[format]
			usable = usable && shapes[format].K != 0
		}
	}
	f.Body.Walk(func(v *flat.Value) {
		for _, a := range v.Args {
			use(a.Type)
		}
	})
	half, brain := shapes[abi.HalfTiles], shapes[abi.BrainTiles]
	if !usable || brain.K != 0 && (half.M != brain.M || half.N != brain.N) {
		columns := 1 << (bits.Len(uint(f.SubgroupSize)) / 2)
		return scalarTiler{f.SubgroupSize / columns, columns}
	}
	if f.Target.Format == abi.PTX {
		return warpTiler{}
	}
	return matrixTiler(shapes)
}

// tileMemory is where a tile lies.
type tileMemory struct {
	*flat.Builder
	first  flat.Pointer
	stride *flat.Value
	size   int  // of an element
	across bool // its lines cross the rows
}

// at points to element k of a line, given as I32s plus constants.
func (m tileMemory) at(line, k *flat.Value, moreLines, moreK int) flat.Pointer {
	if m.across {
		line, k, moreLines, moreK = k, line, moreK, moreLines
	}
	bytes := func(n *flat.Value) *flat.Value { return m.With(flat.Mul, m.Convert(flat.ZExt, flat.I64, n), m.size) }
	first, constant := m.first.Offset.SplitConstant()
	offset := m.Op(flat.Add, first, bytes(m.Op(flat.Add, m.Op(flat.Mul, line, m.stride), k)))
	offset = m.Op(flat.Add, offset, bytes(m.With(flat.Mul, m.stride, moreLines)))
	return m.Advance(flat.Pointer{Tag: m.first.Tag, Offset: offset}, int(constant)+moreK*m.size)
}

func (m tileMemory) element(p flat.Pointer) *flat.Value {
	return m.Access(flat.Load, flat.I32, flat.Attr{Size: m.size}, p)
}

func lane(b *flat.Builder) *flat.Value { return b.With(flat.And, b.LocalIndex(), b.SubgroupSize-1) }

// scalarTiler is for devices without matrices. The lanes form a grid. Each computes the sums
// at its place in every repeat of that grid, and loads all the lines that it needs for them.
type scalarTiler struct{ rows, columns int }

// lanes returns how a tile is dealt out: among how many along and across its lines, and their length.
func (w scalarTiler) lanes(t flat.Type) (lines, ks, depth int) {
	switch role, format := t.Tile(); role {
	case flat.Left:
		return w.rows, 1, format.Depth()
	case flat.Right:
		return w.columns, 1, format.Depth()
	}
	return w.rows, w.columns, abi.TileSide
}

func (w scalarTiler) parts(t flat.Type) []flat.Type {
	lines, ks, depth := w.lanes(t)
	scalar := flat.F32
	if _, format := t.Tile(); format == abi.ByteTiles {
		scalar = flat.I32
	}
	return slices.Repeat([]flat.Type{scalar}, abi.TileSide/lines*depth/ks)
}

func (w scalarTiler) places(m tileMemory, t flat.Type) (places []flat.Pointer) {
	line, k := m.With(flat.UDiv, lane(m.Builder), w.columns), m.With(flat.URem, lane(m.Builder), w.columns)
	switch role, _ := t.Tile(); role {
	case flat.Left:
		k = m.Int(flat.I32, 0)
	case flat.Right:
		line, k = k, m.Int(flat.I32, 0)
	}
	lines, ks, depth := w.lanes(t)
	for i := 0; i < abi.TileSide; i += lines {
		for j := 0; j < depth; j += ks {
			places = append(places, m.at(line, k, i, j))
		}
	}
	return places
}

func (w scalarTiler) load(m tileMemory, t flat.Type) (parts []*flat.Value) {
	role, format := t.Tile()
	for _, p := range w.places(m, t) {
		x := m.element(p)
		switch {
		case format == abi.ByteTiles && role != flat.Sums:
			x = extract(m.Builder, x, 0, flat.Attr{Size: 1, Signed: true})
		case format == abi.ByteTiles:
		case role == flat.Sums:
			x = m.FromBits(flat.F32, x)
		case format == abi.HalfTiles:
			x = m.Convert(flat.FromHalf, flat.F32, x)
		default:
			x = m.FromBits(flat.F32, m.With(flat.Shl, x, 16))
		}
		parts = append(parts, x)
	}
	return parts
}

func (w scalarTiler) store(m tileMemory, t flat.Type, parts []*flat.Value) {
	for i, p := range w.places(m, t) {
		m.Store(p, parts[i])
	}
}

func (w scalarTiler) mulAdd(b *flat.Builder, format abi.TileFormat, left, right, sums []*flat.Value) []*flat.Value {
	sums, depth, columns := slices.Clone(sums), format.Depth(), abi.TileSide/w.columns
	for k := range depth {
		for i, sum := range sums {
			if x, y := left[i/columns*depth+k], right[i%columns*depth+k]; sum.Type == flat.F32 {
				sums[i] = b.Op(flat.MulAdd, x, y, sum)
			} else {
				sums[i] = b.Op(flat.Add, b.Op(flat.Mul, x, y), sum)
			}
		}
	}
	return sums
}

// warpTiler holds tiles as PTX's mma.sync does. With g = lane/4 and t = lane%4, word j of a
// factor is word t + 4*(j/2) of line g + 8*(j%2). Sum j is in row g + 8*(j/2%2) and
// column 2*t + j%2 + 8*(j/4).
type warpTiler struct{}

func (warpTiler) parts(t flat.Type) []flat.Type {
	if role, _ := t.Tile(); role == flat.Sums {
		return slices.Repeat([]flat.Type{flat.I32}, 8)
	}
	return slices.Repeat([]flat.Type{flat.I32}, 4)
}

func partsOfWide(b *flat.Builder, wide *flat.Value) (words []*flat.Value) {
	for i := range wide.Type.Size() / 4 {
		words = append(words, b.Pure(flat.Part, flat.I32, flat.Attr{Imm: uint64(i)}, wide))
	}
	return words
}

// quarter points, for a lane's pair of sums or word of a factor, into a quarter of the tile.
func (warpTiler) quarter(m tileMemory, j, elements, k int) flat.Pointer {
	l := lane(m.Builder)
	return m.at(m.With(flat.LShr, l, 2), m.With(flat.Mul, m.With(flat.And, l, 3), elements), 8*(j%2), 4*elements*(j/2)+k)
}

func (w warpTiler) load(m tileMemory, t flat.Type) (parts []*flat.Value) {
	role, _ := t.Tile()
	if role != flat.Sums && m.first.Tag.Root.Space == flat.Shared && (m.size == 2 || !m.across) {
		return w.loadShared(m)
	}
	for j := range 4 {
		switch perWord := 4 / m.size; {
		case role == flat.Sums:
			parts = append(parts, partsOfWide(m.Builder, m.Load(flat.Pair, w.quarter(m, j, 2, 0)))...)
		case !m.across:
			parts = append(parts, m.Load(flat.I32, w.quarter(m, j, perWord, 0)))
		default:
			word := m.Int(flat.I32, 0)
			for k := range perWord {
				word = m.Op(flat.Or, word, m.With(flat.Shl, m.element(w.quarter(m, j, perWord, k)), 8*m.size*k))
			}
			parts = append(parts, word)
		}
	}
	return parts
}

// loadShared is ldmatrix, in which lanes 8*j to 8*j+7 point to the rows of quarter j.
func (warpTiler) loadShared(m tileMemory) []*flat.Value {
	l := lane(m.Builder)
	line, k := m.With(flat.And, l, 15), m.With(flat.Mul, m.With(flat.LShr, l, 4), 16/m.size)
	attr := flat.Attr{Size: m.size}
	if m.across {
		line, k, attr.Imm = m.With(flat.And, l, 8), m.Op(flat.Or, m.With(flat.And, l, 7), k), 1
	}
	return partsOfWide(m.Builder, m.Access(flat.TileLoad, flat.Quad, attr, m.at(line, k, 0, 0), m.stride))
}

func (w warpTiler) store(m tileMemory, _ flat.Type, parts []*flat.Value) {
	for j := range 4 {
		m.Access(flat.Store, flat.Void, flat.Attr{Size: 8}, w.quarter(m, j, 2, 0), parts[2*j:2*j+2]...)
	}
}

func (warpTiler) mulAdd(b *flat.Builder, format abi.TileFormat, left, right, sums []*flat.Value) (parts []*flat.Value) {
	for half := range 2 {
		product := b.Do(flat.TileMulAdd, flat.Quad, slices.Concat(left, []*flat.Value{right[half], right[2+half]}, sums[4*half:4*half+4])...)
		product.Imm = uint64(format)
		parts = append(parts, partsOfWide(b, product)...)
	}
	return parts
}

// matrixTiler holds tiles as Vulkan's cooperative matrices, of a shape for each format.
type matrixTiler [3]abi.MatrixShape

// piece returns the lines of a matrix, their length, and that of the tile's.
func (w matrixTiler) piece(t flat.Type) (lines, length, depth int) {
	role, format := t.Tile()
	switch shape := w[format]; role {
	case flat.Left:
		return shape.M, shape.K, format.Depth()
	case flat.Right:
		return shape.N, shape.K, format.Depth()
	default:
		return shape.M, shape.N, abi.TileSide
	}
}

func (w matrixTiler) parts(t flat.Type) []flat.Type {
	lines, length, depth := w.piece(t)
	return slices.Repeat([]flat.Type{t}, abi.TileSide/lines*depth/length)
}

func (w matrixTiler) places(m tileMemory, t flat.Type) (places []flat.Pointer) {
	lines, length, depth := w.piece(t)
	for line := 0; line < abi.TileSide; line += lines {
		for k := 0; k < depth; k += length {
			places = append(places, m.at(m.Int(flat.I32, 0), m.Int(flat.I32, 0), line, k))
		}
	}
	return places
}

func (w matrixTiler) load(m tileMemory, t flat.Type) (parts []*flat.Value) {
	attr := flat.Attr{Size: m.size}
	if m.across {
		attr.Imm = 1
	}
	for _, p := range w.places(m, t) {
		parts = append(parts, m.Access(flat.TileLoad, t, attr, p, m.stride))
	}
	return parts
}

func (w matrixTiler) store(m tileMemory, t flat.Type, parts []*flat.Value) {
	for i, p := range w.places(m, t) {
		m.Access(flat.TileStore, flat.Void, flat.Attr{Size: m.size}, p, m.stride, parts[i])
	}
}

func (w matrixTiler) mulAdd(b *flat.Builder, format abi.TileFormat, left, right, sums []*flat.Value) []*flat.Value {
	sums, steps, columns := slices.Clone(sums), format.Depth()/w[format].K, abi.TileSide/w[format].N
	for k := range steps {
		for i, sum := range sums {
			sums[i] = b.Do(flat.TileMulAdd, sum.Type, left[i/columns*steps+k], right[i%columns*steps+k], sum)
			sums[i].Imm = uint64(format)
		}
	}
	return sums
}
