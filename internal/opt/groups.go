package opt

import (
	"reflect"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/flat"
	"github.com/weft-gpu/weft/internal/ir"
)

// lowerGroups fits the kernel's groups and subgroups to the hardware's.
func lowerGroups(f *flat.Func) {
	if !f.Cooperative && !contains(f.Body, flat.SubgroupID) {
		return
	}
	g := &groupLowerer{}
	needsFlags := f.Target.Format == abi.SPIRV && contains(f.Body, flat.BarrierAny)
	flat.RewriteBody(f, func(r *flat.Rewriter, old *flat.Value) {
		g.Rewriter, r.Hook = r, g.rewrite
		if needsFlags {
			g.flags = g.shared(ir.ArrayOf(2, ir.Basic(reflect.Uint32)))
			g.turn = r.Variable(r.Int(flat.I64, 0))
		}
		r.Instrs(old.Blocks[0].Instrs)
	})
	promoteAll(f)
}

type groupLowerer struct {
	*flat.Rewriter
	mailbox     flat.Pointer // for Broadcast
	flags, turn flat.Pointer // for BarrierAny
}

func (g *groupLowerer) shared(t *ir.Type) flat.Pointer {
	return g.PointTo(g.NewRoot(flat.Root{Space: flat.Shared, Type: t, Where: g.Here}))
}

func (g *groupLowerer) rewrite(v *flat.Value) *flat.Value {
	switch v.Op {
	case flat.SubgroupID:
		return g.With(flat.UDiv, g.LocalIndex(), g.SubgroupSize)
	case flat.SameInSubgroup:
		return g.Get(v.Args[0])
	case flat.Shuffle:
		return g.FromBits(v.Type, g.shuffle(g.ToBits(g.Get(v.Args[0])), g.Get(v.Args[1])))
	case flat.Ballot:
		return g.ballot(g.Get(v.Args[0]))
	case flat.Broadcast:
		return g.broadcast(g.Get(v.Args[0]))
	case flat.BarrierAny:
		if g.flags.Tag != nil {
			return g.barrierAny(g.Get(v.Args[0]))
		}
	}
	return nil
}

// lanes returns where the item's subgroup starts in the hardware's, and its lanes there.
func lanes(b *flat.Builder) (first, members *flat.Value) {
	b.UsesSubgroups = true
	first = b.With(flat.And, b.LocalIndex(), b.Target.SubgroupSize-b.SubgroupSize)
	return first, b.Op(flat.Shl, b.Int(flat.I32, 1<<b.SubgroupSize-1), b.With(flat.And, first, 31))
}

func (g *groupLowerer) shuffle(x, lane *flat.Value) *flat.Value {
	switch {
	case g.SubgroupSize == 1:
		return x
	case x.Type == flat.I64:
		low, high := g.Halves(x)
		return g.Join(g.shuffle(low, lane), g.shuffle(high, lane))
	}
	first, members := lanes(g.Builder)
	return g.Do(flat.LaneShuffle, flat.I32, x, g.Op(flat.Or, first, lane), members)
}

func (g *groupLowerer) ballot(yes *flat.Value) *flat.Value {
	if g.SubgroupSize == 1 {
		return g.Convert(flat.ZExt, flat.I64, g.ToBits(yes))
	}
	first, members := lanes(g.Builder)
	all := g.Op(flat.LShr, g.Do(flat.LaneBallot, flat.I64, yes, members), first)
	return g.Op(flat.And, all, g.Const(flat.I64, 1<<g.SubgroupSize-1))
}

func (g *groupLowerer) broadcast(x *flat.Value) *flat.Value {
	if g.mailbox.Tag == nil {
		g.mailbox = g.shared(ir.Int)
	}
	word := g.ToBits(x)
	g.When(g.With(flat.Eq, g.LocalIndex(), 0), func() { g.Store(g.mailbox, g.Convert(flat.ZExt, flat.I64, word)) })
	g.Do(flat.Barrier, flat.Void)
	first := g.Load(flat.I64, g.mailbox)
	g.Do(flat.Barrier, flat.Void)
	return g.FromBits(x.Type, g.Convert(flat.Narrow, word.Type, first))
}

// barrierAny uses two flags by turns, so that an item that hurries on to the next
// vote cannot change this one's outcome. They are never cleared: a yes ends the group.
func (g *groupLowerer) barrierAny(yes *flat.Value) *flat.Value {
	turn := g.Load(flat.I64, g.turn)
	g.Store(g.turn, g.With(flat.Xor, turn, 1))
	flag := flat.Pointer{Tag: g.flags.Tag, Offset: g.With(flat.Mul, turn, 4)}
	g.When(yes, func() { g.Access(flat.AtomicStore, flat.Void, flat.Attr{Size: 4}, flag, g.Int(flat.I32, 1)) })
	g.Do(flat.Barrier, flat.Void)
	return g.FromBits(flat.Bool, g.Load(flat.I32, flag))
}
