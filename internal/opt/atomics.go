package opt

import (
	"slices"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/flat"
)

// followSite is never reported: it fails only once another fault has been.
var followSite = &abi.Site{Format: "another item faulted"}

// watchSpins makes a loop that waits on an atomic give up after a fault, since the
// item that it waits for may be gone.
func watchSpins(f *flat.Func) {
	spins := findSpins(f)
	if f.Spins = len(spins) > 0; !f.Spins {
		return
	}
	flat.Rewrite(f, func(r *flat.Rewriter, v *flat.Value) *flat.Value {
		if v.Op == flat.Repeat && spins[v.Target] {
			claimed := r.Access(flat.AtomicLoad, flat.I32, flat.Attr{Size: 4}, statusField(r.Builder, unsafe.Offsetof(abi.Status{}.Claimed)))
			r.Check(r.With(flat.Eq, claimed, 0), followSite)
		}
		return nil
	})
}

// findSpins returns the loops in which an atomic's result can decide a jump.
func findSpins(f *flat.Func) map[*flat.Value]bool {
	f.Link()
	spins := map[*flat.Value]bool{}
	if f.Body.Find(func(v *flat.Value) bool { return v.Op.Atomic() }) == nil {
		return spins
	}
	uses, observed := f.Uses(), dependOnAtomics(f)
	f.Body.Walk(func(v *flat.Value) {
		if v.Op != flat.If || !observed[v.Args[0].ID] ||
			v.Find(func(exit *flat.Value) bool { return exit.Op == flat.Exit && !exit.Target.Within(v) }) == nil {
			return
		}
		for loop := v.Parent; loop != nil; loop = loop.Parent {
			if loop.Op == flat.Loop && !brief(loop) && loop.Find(func(a *flat.Value) bool { return a.Op.Atomic() && uses[a.ID] > 0 }) != nil {
				spins[loop] = true
			}
		}
	})
	return spins
}

// brief tells whether a loop ends after a few iterations, whatever it finds in memory.
func brief(loop *flat.Value) bool {
	h, ok := headerOf(loop)
	return ok && h.trips(flat.MaxUnrolled) >= 0
}

// dependOnAtomics tells, by ID, which values may follow from an atomic's result.
func dependOnAtomics(f *flat.Func) []bool {
	observed := make([]bool, f.NumValues())
	some := func(values []*flat.Value) bool {
		return slices.ContainsFunc(values, func(v *flat.Value) bool { return observed[v.ID] })
	}
	for changed := true; changed; {
		changed = false
		note := func(v *flat.Value, yes bool) {
			changed = changed || yes && !observed[v.ID]
			observed[v.ID] = observed[v.ID] || yes
		}
		f.Body.Walk(func(v *flat.Value) {
			mayHaveBeenStored := v.Op == flat.Load && (v.Root.Space == flat.Local || v.Root.Space == flat.Shared)
			note(v, v.Op.Atomic() || mayHaveBeenStored || v.Op != flat.Loop && some(v.Args))
			for _, phi := range slices.Concat(v.Params, v.Results) {
				note(phi, observed[v.ID] || some(phi.Sources()))
			}
		})
	}
	return observed
}

// lowerAtomics puts fences round the atomics of sync/atomic, and builds those that
// the device lacks from compare-and-swap.
func lowerAtomics(f *flat.Func) {
	if f.Body.Find(func(v *flat.Value) bool { return v.Op.Atomic() }) == nil {
		return
	}
	ordered := orderMatters(f)
	flat.Rewrite(f, func(r *flat.Rewriter, v *flat.Value) *flat.Value {
		switch {
		case v.Ordered && ordered:
			r.Do(flat.Fence, flat.Void)
			defer r.Do(flat.Fence, flat.Void)
			return r.Copy(v)
		case v.Op == flat.AtomicUpdate && v.Type.Float() && !hasFloatAtomic(&f.Target, v):
			return updateBySwapping(r, v)
		}
		return nil
	})
}

// orderMatters tells whether an item could notice that atomics order nothing. It
// cannot if no result is used, as in a histogram, nor if one atomic runs once and
// has no memory to publish, as in taking the next free slot.
func orderMatters(f *flat.Func) bool {
	f.Link()
	uses := f.Uses()
	read, written := rootSet{}, rootSet{}
	atomics, used, publishes, repeats := 0, false, false, false
	f.Body.Walk(func(v *flat.Value) {
		if !v.Op.Accesses() || v.Root.Space == flat.Local {
			return
		}
		if v.Op.Atomic() {
			atomics++
			used, publishes = used || uses[v.ID] > 0, publishes || len(written) > 0
			for c := v.Parent; c != nil; c = c.Parent {
				repeats = repeats || c.Op == flat.Loop
			}
		}
		if v.Op.Writes() {
			written[v.Root] = true
		} else if v.Op == flat.Load {
			read[v.Root] = true
		}
	})
	for root := range read {
		publishes = publishes || written[root]
	}
	return used && (atomics > 1 || publishes || repeats)
}

func hasFloatAtomic(t *abi.Target, v *flat.Value) bool {
	return flat.Op(v.Imm) == flat.FAdd && (t.Format == abi.PTX || t.AtomicAddF32 && v.Type == flat.F32 && v.Root.Space == flat.Buffer)
}

func updateBySwapping(r *flat.Rewriter, v *flat.Value) *flat.Value {
	p, operands := r.Operands(v)
	bits, attr := v.Type.Bits(), flat.Attr{Size: v.Size}
	old := r.Loop([]*flat.Value{r.Access(flat.AtomicLoad, bits, attr, p)}, func(self *flat.Value) []*flat.Value {
		old := self.Params[0]
		next := r.ToBits(r.Op(flat.Op(v.Imm), r.FromBits(v.Type, old), operands[0]))
		r.ExitIf(r.Op(flat.Eq, next, old), self, old)
		found := r.Access(flat.AtomicCAS, bits, attr, p, old, next)
		r.ExitIf(r.Op(flat.Eq, found, old), self, old)
		return []*flat.Value{found}
	})
	return r.FromBits(v.Type, old[0])
}
