package opt

import (
	"encoding/binary"
	"slices"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/flat"
	"github.com/weft-gpu/weft/internal/ir"
)

// sharer turns tiles into the items' shares of their elements, and back. NVIDIA's hardware
// holds them so already. Any other tile goes through shared memory.
type sharer struct {
	abi.Share
	way     tiler
	held    bool
	scratch map[int]*flat.Root // by the size of an element
	// leaders maps each TileElement to the first of its tile in its block, for which shares has them all.
	leaders map[*flat.Value]*flat.Value
	shares  map[*flat.Value][]*flat.Value
}

func newSharer(f *flat.Func, way tiler) *sharer {
	s := &sharer{
		Share: abi.ShareOf(f.SubgroupSize), way: way, scratch: map[int]*flat.Root{},
		leaders: map[*flat.Value]*flat.Value{}, shares: map[*flat.Value][]*flat.Value{},
	}
	switch way := way.(type) {
	case warpTiler:
		s.held = true
	case matrixTiler: // from Ampere on, which bfloat16 tells; see checkOrder
		whole := abi.CUDA(80).Matrices
		s.held = f.Target.NVIDIA && f.Target.Matrices[abi.BrainTiles].K != 0
		for format, shape := range way {
			s.held = s.held && (shape.K == 0 || shape == whole[format])
		}
	}
	eachBlock(f, func(instrs []*flat.Value) {
		first := map[*flat.Value]*flat.Value{}
		for _, v := range instrs {
			if v.Op == flat.TileElement {
				if first[v.Args[0]] == nil {
					first[v.Args[0]] = v
				}
				s.leaders[v] = first[v.Args[0]]
			}
		}
	})
	return s
}

// warpOrder maps a share's elements to warpTiler's, and also the reverse.
var warpOrder = [...]int{0, 1, 4, 5, 2, 3, 6, 7}

// element lowers a TileElement, given its tile's parts.
func (s *sharer) element(b *flat.Builder, v *flat.Value, parts []*flat.Value) *flat.Value {
	n := int(v.Args[1].Imm)
	switch {
	case v.Args[0].Op == flat.Const:
		return b.Const(v.Type, 0)
	case s.held && len(parts) > 1:
		return b.FromBits(v.Type, parts[warpOrder[n]])
	case s.held:
		return b.Do(flat.TileElement, v.Type, parts[0], b.Int(flat.I32, n))
	case s.leaders[v] == v:
		m := s.memory(b, 4)
		s.way.store(m, v.Args[0].Type, parts)
		laneBarrier(b)
		for _, p := range s.places(m) {
			s.shares[v] = append(s.shares[v], b.Load(v.Type, p))
		}
		laneBarrier(b)
	}
	return s.shares[s.leaders[v]][n]
}

// tile returns the parts of the tile that has some elements.
func (s *sharer) tile(b *flat.Builder, t flat.Type, elements []*flat.Value) (parts []*flat.Value) {
	size := elementSize(t)
	if !s.held {
		m := s.memory(b, size)
		for n, p := range s.places(m) {
			b.Access(flat.Store, flat.Void, flat.Attr{Size: size}, p, elements[n])
		}
		laneBarrier(b)
		parts = s.way.load(m, t)
		laneBarrier(b)
		return parts
	}
	if b.Target.Format == abi.SPIRV {
		return []*flat.Value{b.Do(flat.TileOf, t, elements...)}
	}
	for _, n := range warpOrder {
		if size == 4 {
			parts = append(parts, b.ToBits(elements[n]))
		} else if n%2 == 1 {
			parts = append(parts, b.Op(flat.Or, elements[n-1], b.With(flat.Shl, elements[n], 16)))
		}
	}
	return parts
}

func elementSize(t flat.Type) int {
	if role, format := t.Tile(); role != flat.Sums {
		return format.Size()
	}
	return 4
}

var strangeOrderSite = &abi.Site{Format: "this driver deals out a matrix's elements in an order that Weft does not know"}

// checkOrder has a launch's first group see for itself how cooperative matrices are held, since Vulkan
// promises no order. If it is wrong the launch runs on, safely, and fails.
func (s *sharer) checkOrder(f *flat.Func) {
	var types []flat.Type
	f.Body.Walk(func(v *flat.Value) {
		t := v.Type
		if v.Op == flat.TileElement {
			t = v.Args[0].Type
		}
		if (v.Op == flat.TileElement || v.Op == flat.TileOf) && !slices.Contains(types, t) {
			types = append(types, t)
		}
	})
	if f.Target.Format != abi.SPIRV || len(types) == 0 {
		return
	}
	flat.RewriteBody(f, func(r *flat.Rewriter, old *flat.Value) {
		groups := r.Int(flat.I64, 0)
		for axis := range f.Axes {
			groups = r.Op(flat.Or, groups, r.GroupAlong(axis))
		}
		r.When(r.With(flat.Eq, groups, 0), func() {
			known := r.Truth(true)
			for _, t := range types {
				known = r.Op(flat.And, known, s.heldAsShare(r.Builder, t))
			}
			r.When(r.Op(flat.Not, known), func() { report(r.Builder, siteNumber(r.Builder, strangeOrderSite, f.Where), nil, r.Position) })
		})
		r.Instrs(old.Blocks[0].Instrs)
	})
}

// heldAsShare loads a matrix whose elements are all different, and tells whether the item has got its share.
func (s *sharer) heldAsShare(b *flat.Builder, t flat.Type) *flat.Value {
	size := elementSize(t)
	ordinary := 0x3c << (8*size - 8) // as any kind of float
	var data []byte
	for i := range tileArea {
		data = append(data, binary.LittleEndian.AppendUint32(nil, uint32(ordinary+i))[:size]...)
	}
	table := b.NewRoot(flat.Root{Space: flat.Table, Type: ir.ArrayOf(tileArea, ir.Basic(unsignedOfSize[size])), Data: data})
	m := tileMemory{Builder: b, first: b.PointTo(table), stride: b.Int(flat.I32, abi.TileSide), size: size}
	matrix, all := s.way.load(m, t)[0], b.Truth(true)
	for n, p := range s.places(m) {
		all = b.Op(flat.And, all, b.Op(flat.Eq, m.element(p), b.Do(flat.TileElement, flat.I32, matrix, b.Int(flat.I32, n))))
	}
	return all
}

const tileArea = abi.TileSide * abi.TileSide

// memory is the subgroup's room for one tile.
func (s *sharer) memory(b *flat.Builder, size int) tileMemory {
	if s.scratch[size] == nil {
		t := ir.ArrayOf(b.GroupItems()/b.SubgroupSize*tileArea, ir.Basic(unsignedOfSize[size]))
		s.scratch[size] = b.NewRoot(flat.Root{Space: flat.Shared, Type: t, Where: b.Here, Overwritten: true})
	}
	subgroup := b.Convert(flat.ZExt, flat.I64, b.With(flat.UDiv, b.LocalIndex(), b.SubgroupSize))
	first := flat.Pointer{Tag: b.Tag(s.scratch[size]), Offset: b.With(flat.Mul, subgroup, tileArea*size)}
	return tileMemory{Builder: b, first: first, stride: b.Int(flat.I32, abi.TileSide), size: size}
}

// places points to the item's share.
func (s *sharer) places(m tileMemory) (places []flat.Pointer) {
	row, column := m.With(flat.UDiv, lane(m.Builder), s.Across), m.With(flat.Mul, m.With(flat.URem, lane(m.Builder), s.Across), 2)
	for n := range s.Rows * s.Columns {
		at := s.Place(0, n/s.Columns, n%s.Columns)
		places = append(places, m.at(row, column, at/abi.TileSide, at%abi.TileSide))
	}
	return places
}

// laneBarrier orders a subgroup's accesses. On lavapipe its lanes move as one.
func laneBarrier(b *flat.Builder) {
	if b.SubgroupSize > 1 && !b.Target.Lavapipe() {
		_, members := lanes(b)
		b.Do(flat.LaneBarrier, flat.Void, members)
	}
}
