package opt

import (
	"fmt"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/flat"
)

// guardLoopLimit ends the kernel with a check that the driver has not cut its loops
// short. It returns that check's site, or nil if there is no need.
func guardLoopLimit(f *flat.Func) *abi.Site {
	loops := func(v *flat.Value) bool { return v.Op == flat.Loop || v.Root != nil && v.Root.Space == flat.Shared } // which is zeroed in one
	if f.Target.LoopLimit == 0 || f.Body.Find(loops) == nil {
		return nil
	}
	site := loopLimitSite(f)
	flat.RewriteBody(f, func(r *flat.Rewriter, old *flat.Value) {
		r.Scope(func(self *flat.Value) {
			r.Set(old, self)
			r.Instrs(old.Blocks[0].Instrs)
		})
		r.Here = f.Where
		r.Check(loopsStillRun(r.Builder), site)
	})
	return site
}

func loopLimitSite(f *flat.Func) *abi.Site {
	return &abi.Site{Format: fmt.Sprintf(
		"this driver stops an item's loops after %d iterations in all; do less in each item, or use another device", f.Target.LoopLimit)}
}

// loopsStillRun tries a loop of two iterations. Past the limit, every loop ends
// after its first.
func loopsStillRun(b *flat.Builder) *flat.Value {
	two := b.Arg(flat.I32, abi.Two, 0)
	ran := b.Loop([]*flat.Value{b.Int(flat.I32, 0)}, func(self *flat.Value) []*flat.Value {
		next := b.With(flat.Add, self.Params[0], 1)
		b.ExitIf(b.Op(flat.Not, b.Op(flat.ULess, next, two)), self, next)
		return []*flat.Value{next}
	})
	if b.Ended() {
		return b.Truth(true)
	}
	return b.Op(flat.Eq, ran[0], two)
}
