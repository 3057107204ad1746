package opt

import (
	"slices"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/flat"
)

// This file finds the products that PTX's wgmma can do. In one, each of four subgroups multiplies a left
// factor of its own by the same row of right factors, which the hardware reads from a panel in the background.

// Of a strip, in tiles and in bytes.
const (
	longestStrip  = 16
	tilesInRow    = abi.PanelRow / 32
	tileRowsBytes = abi.TileSide * abi.PanelRow
)

// strip is the products that share a left factor.
type strip struct {
	products []*flat.Value
	follows  *strip      // the one whose results it adds to, if that is in its batch
	gap      int64       // between panels, if the right factors' lines cross the rows
	left     *flat.Value // the left factor's load, if the hardware can read that too
	made     *flat.Value
	followed bool
}

// batch is strips that run together, in place of the last of their products.
type batch []*strip

type stripper struct {
	*flat.Rewriter
	*uniformity
	uses     []int
	starts   map[*flat.Value]batch
	awaits   map[*flat.Value]batch // by the instruction that must wait
	replaced map[*flat.Value]int   // how many uses of a product or a load have gone
}

func formStrips(f *flat.Func) {
	if !f.Target.HasStrips() || len(f.Panels) == 0 || f.GroupItems()%(abi.StripSubgroups*f.SubgroupSize) != 0 {
		return
	}
	s := &stripper{
		uniformity: analyse(f), uses: f.Uses(),
		starts: map[*flat.Value]batch{}, awaits: map[*flat.Value]batch{}, replaced: map[*flat.Value]int{},
	}
	eachBlock(f, s.scan)
	if len(s.starts) == 0 {
		return
	}
	flat.Rewrite(f, func(r *flat.Rewriter, v *flat.Value) *flat.Value {
		s.Rewriter = r
		s.await(s.awaits[v])
		s.start(s.starts[v])
		if gone, ok := s.replaced[v]; ok && (v.Op == flat.TileMulAdd || gone == s.uses[v.ID]) {
			return flat.Done
		}
		return nil
	})
	prune(f)
}

// scan cuts a block where products must have ended. They need not for a store: the other subgroups
// read the same panel, so no correct kernel changes it before a barrier.
func (s *stripper) scan(instrs []*flat.Value) {
	var products []*flat.Value
	fresh := map[*flat.Value]bool{} // loads since the last barrier
	for _, v := range instrs {
		isResult := func(a *flat.Value) bool { return slices.Contains(products, a) }
		meets := v.Find(func(v *flat.Value) bool { return v.Op.WholeGroup() }) != nil
		if v.Op == flat.TileMulAdd && s.controls[v.ID].level == group {
			products = append(products, v)
		} else if len(products) > 0 && (meets || v.Find(func(inner *flat.Value) bool {
			return slices.ContainsFunc(inner.Args, isResult) || inner.Op == flat.TileMulAdd || inner.Op.Ends() && (inner.Target == nil || !inner.Target.Within(v))
		}) != nil) {
			s.adopt(s.batchOf(products, fresh), products[len(products)-1], v)
			products = nil
		}
		if meets {
			clear(fresh)
		} else if v.Op == flat.TileLoad && slices.Contains(s.f.Panels, v.Root) {
			fresh[v] = true
		}
	}
}

func (s *stripper) adopt(b batch, last, waiter *flat.Value) {
	if b == nil {
		return
	}
	s.starts[last], s.awaits[waiter] = b, b
	for _, st := range b {
		for _, p := range st.products {
			s.replaced[p] = 0
			s.replaced[p.Args[1]]++
			if st.left != nil {
				s.replaced[st.left]++
			}
		}
	}
}

// batchOf returns nil unless all the products fit into strips.
func (s *stripper) batchOf(products []*flat.Value, fresh map[*flat.Value]bool) (b batch) {
	for _, p := range products {
		i := slices.IndexFunc(b, func(st *strip) bool { return st.products[0].Args[0] == p.Args[0] })
		if i < 0 {
			i, b = len(b), append(b, &strip{})
		}
		if b[i].products = append(b[i].products, p); !fresh[p.Args[1]] {
			return nil
		}
	}
	for i, st := range b {
		if !s.liesInRow(st) {
			return nil
		}
		if left := st.products[0].Args[0]; fresh[left] && left.Imm == 0 && s.startsStrip(left, tileRowsBytes) {
			st.left = left
		} else if !s.madeAnew(left, st.products[0].Parent, map[*flat.Value]bool{}) {
			return nil
		}
		if !slices.ContainsFunc(st.products, func(p *flat.Value) bool { return slices.Contains(products, p.Args[2]) }) {
			continue
		}
		j := slices.IndexFunc(b[:i], func(earlier *strip) bool {
			return slices.EqualFunc(earlier.products, st.products, func(sums, p *flat.Value) bool { return p.Args[2] == sums && s.uses[sums.ID] == 1 })
		})
		if j < 0 {
			return nil
		}
		st.follows, b[j].followed = b[j], true
	}
	return b
}

// madeAnew tells whether v comes of a tile that is loaded from shared memory within a construct. If a left
// factor in registers is the same each time round a loop, ptxas 13.0 can give those to another wgmma too.
func (s *stripper) madeAnew(v, within *flat.Value, seen map[*flat.Value]bool) bool {
	place, sources := v, v.Args
	if v.Op == flat.Result {
		place, sources = v.Target, v.Sources()
	}
	if seen[v] || !place.Within(within) {
		return false
	}
	seen[v] = true
	return v.Op == flat.TileLoad && v.Root.Space == flat.Shared ||
		slices.ContainsFunc(sources, func(a *flat.Value) bool { return s.madeAnew(a, within, seen) })
}

// liesInRow tells whether a strip's right factors are where the hardware looks for them.
func (s *stripper) liesInRow(st *strip) bool {
	first := st.products[0].Args[1]
	start := offsetOf(first)
	if len(st.products) > longestStrip || !s.startsStrip(first, 0) || first.Imm == 1 && start.Constant%abi.PanelPeriod != 0 {
		return false
	}
	for j, p := range st.products {
		right := p.Args[1]
		distance, want := offsetOf(right).Plus(-1, start), int64(j*tileRowsBytes)
		if first.Imm == 1 {
			if j == tilesInRow {
				st.gap = distance.Constant
			}
			want = int64(j%tilesInRow*32) + int64(j/tilesInRow)*st.gap
		}
		if right.Root != first.Root || right.Imm != first.Imm || len(distance.Terms) > 0 || distance.Constant != want {
			return false
		}
	}
	return st.gap >= 0 && st.gap%abi.PanelPeriod == 0
}

// startsStrip tells whether a tile lies in the first row of a period, at a place that the group
// agrees on but for a step from each subgroup to the next.
func (s *stripper) startsStrip(load *flat.Value, step int64) bool {
	offset := offsetOf(load)
	for _, t := range offset.Terms {
		if t.X.Op == flat.SubgroupID && t.Y == nil {
			step -= t.K
		} else if t.K%abi.PanelPeriod != 0 || s.values[t.X.ID] != group || t.Y != nil && s.values[t.Y.ID] != group {
			return false
		}
	}
	within := offset.Constant & (abi.PanelPeriod - 1)
	return step == 0 && within < abi.PanelRow && within%32 == 0
}

// offsetOf multiplies out the offset of an access to shared memory, whose low half is enough.
func offsetOf(access *flat.Value) flat.Sum {
	var open func(v *flat.Value) flat.Sum
	open = func(v *flat.Value) flat.Sum {
		sum := flat.SumOf(v)
		for _, t := range sum.Terms {
			if t.Y == nil && (t.X.Op == flat.SExt || t.X.Op == flat.ZExt) {
				sum = sum.Plus(-1, flat.Sum{Terms: []flat.Term{t}}).Plus(t.K, open(t.X.Args[0]))
			}
		}
		return sum
	}
	return open(access.Args[0])
}

// describe makes the matrix descriptor of a strip's factors, given the first subgroup's first.
func (s *stripper) describe(load *flat.Value, gap int64) *flat.Value {
	const (
		unit     = 16
		swizzled = 1 << 30 // in rows of 128 bytes
	)
	sum, offset := offsetOf(load), s.Int(flat.I32, 0)
	low := func(v *flat.Value) *flat.Value { return s.Convert(flat.Narrow, flat.I32, s.Get(v)) }
	for _, t := range sum.Terms {
		isSubgroup := t.X.Op == flat.SubgroupID
		if t.X = low(t.X); t.Y != nil {
			t.Y = low(t.Y)
		} else if isSubgroup { // the shuffle shows ptxas that the lanes agree
			t.X = s.With(flat.And, s.Do(flat.Shuffle, flat.I32, t.X, s.Int(flat.I32, 0)), -abi.StripSubgroups)
		}
		t.K /= unit
		offset = s.Op(flat.Add, offset, termOf(s.Builder, t))
	}
	root := s.Access(flat.PanelAddress, flat.I32, flat.Attr{Size: load.Size}, s.PointTo(load.Root))
	start := s.Op(flat.Add, s.With(flat.And, s.With(flat.UDiv, root, unit), 1<<14-1), offset)
	return s.Join(s.With(flat.Add, start, int(sum.Constant/unit+gap/unit<<16)), s.Int(flat.I32, swizzled|abi.PanelPeriod/unit))
}

func (s *stripper) start(b batch) {
	if b == nil {
		return
	}
	operands := make([][]*flat.Value, len(b))
	for i, st := range b {
		first := st.products[0]
		if operands[i] = []*flat.Value{s.describe(first.Args[1], st.gap), s.Get(first.Args[0])}; st.left != nil {
			operands[i][1] = s.describe(st.left, 0)
		}
		if st.follows != nil {
			continue
		}
		var sums []*flat.Value
		for _, p := range st.products {
			sums = append(sums, s.Get(p.Args[2]))
		}
		if !slices.ContainsFunc(sums, func(v *flat.Value) bool { return v.Op != flat.Const }) {
			sums = nil
		}
		st.made = s.Do(flat.StripOf, flat.I32, sums...)
		st.made.Imm = uint64(len(st.products))
	}
	s.Do(flat.StripsBegin, flat.Void)
	for i, st := range b {
		if st.follows != nil {
			st.made = st.follows.made
		}
		st.made = s.Do(flat.StripMulAdd, flat.I32, st.made, operands[i][0], operands[i][1])
		if abi.TileFormat(st.products[0].Imm) == abi.BrainTiles {
			st.made.Imm |= flat.StripOfBrains
		}
		if st.products[0].Args[1].Imm == 1 {
			st.made.Imm |= flat.StripAcross
		}
	}
	s.Do(flat.StripsCommit, flat.Void)
}

func (s *stripper) await(b batch) {
	if b != nil {
		s.Do(flat.StripsAwait, flat.Void)
	}
	for _, st := range b {
		for j, p := range st.products {
			if !st.followed {
				s.Set(p, s.Emit(&flat.Value{Op: flat.StripPart, Type: p.Type, Attr: flat.Attr{Imm: uint64(j)}, Args: []*flat.Value{st.made}}))
			}
		}
	}
}

// lowerStrip puts words in place of the tiles in an operation on strips, and passes over any other.
func lowerStrip(s *splitter, v *flat.Value, partTypes func(*flat.Value) []flat.Type) *flat.Value {
	switch v.Op {
	case flat.StripPart:
		words := len(partTypes(v))
		for i := range words {
			word := flat.Attr{Imm: v.Imm*uint64(words) + uint64(i)}
			s.parts[v] = append(s.parts[v], s.Emit(&flat.Value{Op: v.Op, Type: flat.I32, Attr: word, Args: s.All(v.Args)}))
		}
		return flat.Done
	case flat.StripOf, flat.StripMulAdd:
		return s.Emit(&flat.Value{Op: v.Op, Type: v.Type, Attr: v.Attr, Args: s.pass(v.Args, v.Args)})
	}
	return nil
}
