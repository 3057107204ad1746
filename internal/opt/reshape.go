package opt

import (
	"errors"
	"slices"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/flat"
)

// ErrShape means that a kernel cannot take the Shape that was asked for.
var ErrShape = errors.New("the kernel cannot take this shape")

// reshapable tells whether a kernel cannot tell which thread runs an item.
func reshapable(f *flat.Func) bool {
	return !SeesGroups(f) && !f.Spins && !f.GridInMemory && !contains(f.Body, flat.Print)
}

// SeesGroups tells whether a kernel can tell how its items are grouped.
func SeesGroups(f *flat.Func) bool {
	return f.Cooperative || contains(f.Body, flat.LocalIndex, flat.SubgroupID, flat.GroupNumber)
}

// reshape applies f.Shape.
//
// Items are independent, so a thread may interleave the instructions of several: their
// loads overlap, neighbouring accesses can be combined, and what they all compute is
// computed once. That needs them to take the same branches. For tests of position,
// such as for an image's edge, the thread guesses that they will, and if they do not,
// or if the grid ends among them, it starts again and runs them one by one.
func reshape(f *flat.Func) error {
	s := f.Shape
	if s == (flat.Shape{}) {
		return nil
	} else if !reshapable(f) || s.Axis >= f.Axes {
		return ErrShape
	}
	if f.Declared = f.Group; s.Group != [3]int{} {
		f.Group = s.Group
	}
	if s.Factor == 0 {
		return nil
	}
	f.Tile = f.Group
	f.Tile[s.Axis] *= s.Factor
	j, ok := planJam(f, s.Axis)
	if !ok {
		return ErrShape
	}
	whole := *f
	flat.Build(f, func(b *flat.Builder) {
		end := b.Arg(flat.I64, abi.GridEnd, s.Axis)
		b.Scope(func(bail *flat.Value) {
			b.ExitIf(b.Op(flat.Not, b.Op(flat.SLess, b.Position(s.Axis), b.With(flat.Sub, end, (s.Factor-1)*f.Step()))), bail)
			j.run(b, bail)
		})
		b.Loop([]*flat.Value{b.Int(flat.I64, 0)}, func(self *flat.Value) []*flat.Value {
			f.Fallback = self.Imm
			beyond := self.Params[0]
			inside := b.Op(flat.SLess, b.Op(flat.Add, b.Position(s.Axis), beyond), end)
			b.ExitIf(b.Op(flat.Not, b.Op(flat.And, b.With(flat.SLess, beyond, s.Factor*f.Step()), inside)), self)
			b.Scope(func(item *flat.Value) {
				r := itemRewriter(b, &whole, beyond)
				r.Set(whole.Body, item)
				r.Instrs(whole.Body.Blocks[0].Instrs)
			})
			return []*flat.Value{b.With(flat.Add, beyond, f.Step())}
		})
	})
	prune(f)
	return nil
}

// itemRewriter copies old for the item that is some way beyond the thread's first.
func itemRewriter(b *flat.Builder, old *flat.Func, beyond *flat.Value) *flat.Rewriter {
	r, own := b.From(old), map[*flat.Root]*flat.Root{}
	r.Hook = func(v *flat.Value) *flat.Value {
		switch {
		case v.Op == flat.Position && int(v.Imm) == b.Shape.Axis:
			return r.Op(flat.Add, r.Copy(v), beyond)
		case v.Op == flat.Check:
			r.CheckItem(r.Get(v.Args[0]), beyond, v.Site, r.All(v.Args[2:])...)
			return flat.Done
		case v.Op.Accesses() && v.Root.Space == flat.Local:
			if own[v.Root] == nil {
				own[v.Root] = b.NewRoot(*v.Root)
			}
			p, operands := r.Operands(v)
			return r.Access(v.Op, v.Type, v.Attr, flat.Pointer{Tag: r.Tag(own[v.Root]), Offset: p.Offset}, operands...)
		}
		return nil
	}
	return r
}

// jam interleaves a thread's items. In its uniformity, level item means that they differ.
type jam struct {
	*uniformity
	*flat.Builder
	serial map[*flat.Value]bool // constructs that each item runs by itself
	items  []*flat.Rewriter
}

func differAlong(axis int) func(*uniformity, *flat.Value) level {
	return func(u *uniformity, v *flat.Value) level {
		if v.Op == flat.Position && int(v.Imm) == axis || v.Op.Atomic() || v.Op == flat.Load && v.Root.Space == flat.Local {
			return item
		}
		return u.worst(v.Args)
	}
}

func planJam(f *flat.Func, axis int) (j *jam, ok bool) {
	guessed := f.Fork()
	guessBranches(guessed, axis)
	j = &jam{uniformity: analyseBy(guessed, differAlong(axis)), serial: map[*flat.Value]bool{}}
	guessed.Body.Walk(func(v *flat.Value) {
		if v.Op == flat.If && j.differs(v.Args[0]) {
			j.serial[v] = true
		}
		for c := v; v.Op == flat.Exit && j.controls[v.ID].level == item && c != v.Target; {
			c = c.Parent
			j.serial[c] = true
		}
	})
	for c := range j.serial {
		// It would be too late for a later item to start again.
		if c == guessed.Body || c.Find(isGuess) != nil && c.Find(hasLastingEffect) != nil {
			return nil, false
		}
	}
	return j, true
}

func (u *uniformity) differs(v *flat.Value) bool { return u.values[v.ID] == item }

// run emits the items, and leaves for bail if a guess is wrong.
func (j *jam) run(b *flat.Builder, bail *flat.Value) {
	j.Builder = b
	for i := range b.Shape.Factor {
		r := itemRewriter(b, j.f, b.Int(flat.I64, i*b.Step()))
		forItem := r.Hook
		r.Hook = func(v *flat.Value) *flat.Value {
			if isGuess(v) {
				b.ExitIf(b.Op(flat.Not, r.Get(v.Args[0])), bail)
				return flat.Done
			} else if stride := j.strideOf(v, b.Shape.Axis); i == 0 && b.Step() == 1 && stride > 0 && stride*b.Shape.Factor <= flat.MaxAccess {
				attr := v.Attr
				attr.Run = uint8(stride * b.Shape.Factor)
				p, operands := r.Operands(v)
				return r.Access(v.Op, v.Type, attr, p, operands...)
			}
			return forItem(v)
		}
		j.items = append(j.items, r)
	}
	j.block(j.f.Body.Blocks[0])
}

// strideOf is how many bytes a buffer access moves on by from one item to the next,
// or 0 if that is not a positive constant.
func (j *jam) strideOf(v *flat.Value, axis int) (stride int) {
	if v.Op != flat.Load && v.Op != flat.Store || v.Root.Space != flat.Buffer {
		return 0
	}
	for _, t := range flat.SumOf(v.Args[0]).Terms {
		if t.X.Op == flat.Position && int(t.X.Imm) == axis && t.Y == nil {
			stride = int(max(t.K, 0))
		} else if j.differs(t.X) || t.Y != nil && j.differs(t.Y) {
			return 0
		}
	}
	return stride
}

func (j *jam) block(b *flat.Block) {
	first := j.items[0]
	for i := 0; i < len(b.Instrs) && !j.Ended(); i++ {
		v := b.Instrs[i]
		switch j.Here = v.Where; {
		case v.Blocks != nil && !j.serial[v]:
			j.construct(v)
		case v.Op == flat.Exit:
			j.Exit(first.Get(v.Target), j.gather(v.Target.Results, v.Args)...)
		case v.Op == flat.Repeat:
			first.Repeat(v, j.gather(v.Target.Params, v.Args))
		case v.Op == flat.Load && !j.differs(v):
			j.scatter([]*flat.Value{v}, []*flat.Value{first.Copy(v)})
		default:
			n := 1
			if v.Op == flat.Store { // each item's stay together, to be combined
				n = slices.IndexFunc(b.Instrs[i:], func(v *flat.Value) bool {
					return v.Op != flat.Store && !v.Op.Pure() && (v.Op != flat.Check || isGuess(v))
				})
			}
			for _, r := range j.items {
				r.Instrs(b.Instrs[i : i+n])
			}
			i += n - 1
		}
	}
}

func (j *jam) construct(c *flat.Value) {
	first := j.items[0]
	args := first.All(c.Args)
	if c.Op == flat.Loop {
		args = j.gather(c.Params, c.Args)
	}
	results := first.Construct(c, args, func(b *flat.Block, params []*flat.Value) {
		for _, r := range j.items {
			r.Set(c, first.Get(c))
		}
		j.scatter(c.Params, params)
		j.block(b)
	})
	if !j.Ended() {
		j.scatter(c.Results, results)
	}
}

// gather lists the values for some parameters or results: each item's, for those that differ.
func (j *jam) gather(receivers, old []*flat.Value) (values []*flat.Value) {
	for i, receiver := range receivers {
		for n, r := range j.items {
			if n == 0 || j.differs(receiver) {
				values = append(values, r.Get(old[i]))
			}
		}
	}
	return values
}

// scatter undoes gather.
func (j *jam) scatter(receivers, values []*flat.Value) {
	next := -1
	for _, receiver := range receivers {
		for n, r := range j.items {
			if n == 0 || j.differs(receiver) {
				next++
			}
			r.Set(receiver, values[next])
		}
	}
}

// guessSite marks a Check that is a guess at a branch.
var guessSite = &abi.Site{Format: "guess"}

func isGuess(v *flat.Value) bool { return v.Site == guessSite }

func hasLastingEffect(v *flat.Value) bool { return v.Op.Writes() && v.Root.Space != flat.Local }

// guessBranches keeps only the likely side of each test of position that comes before any effect.
func guessBranches(f *flat.Func, axis int) {
	u, tooLate := analyseBy(f, differAlong(axis)), false
	flat.Rewrite(f, func(r *flat.Rewriter, v *flat.Value) *flat.Value {
		tooLate = tooLate || hasLastingEffect(v) || v.Op == flat.Loop && v.Find(hasLastingEffect) != nil
		if tooLate || v.Op != flat.If || !u.differs(v.Args[0]) || !u.testsPosition(v.Args[0], maxTestDepth) || !worthGuessing(v) {
			return nil
		}
		taken, cond := likelySide(v), r.Get(v.Args[0])
		if !taken {
			cond = r.Op(flat.Not, cond)
		}
		r.Check(cond, guessSite)
		return r.Decide(v, taken)
	})
}

const maxTestDepth = 8

// testsPosition tells whether v differs between items only by integer arithmetic on their positions.
func (u *uniformity) testsPosition(v *flat.Value, depth int) bool {
	return !u.differs(v) || depth > 0 && v.Op.Pure() && !v.Type.Float() &&
		!slices.ContainsFunc(v.Args, func(a *flat.Value) bool { return !u.testsPosition(a, depth-1) })
}

// worthGuessing leaves out the tests that end loops, and those that only choose a value.
func worthGuessing(branch *flat.Value) bool {
	leaves := func(v *flat.Value) bool { return v.Op == flat.Exit && !v.Target.Within(branch) }
	return branch.Find(func(v *flat.Value) bool { return leaves(v) && v.Target.Op == flat.Loop }) == nil &&
		branch.Find(func(v *flat.Value) bool { return leaves(v) || v.Op.Accesses() }) != nil
}

// likelySide is the one with more to do, counting what follows if only one side gets there.
func likelySide(branch *flat.Value) (then bool) {
	var work [2]int
	for i, b := range branch.Blocks {
		for _, v := range b.Instrs {
			work[i] += size(v)
		}
	}
	for i, b := range branch.Blocks {
		if len(branch.Exits) == 1 && branch.Exits[0] == b.Last() {
			around := branch.Parent.Blocks[slices.IndexFunc(branch.Parent.Blocks, func(b *flat.Block) bool { return slices.Contains(b.Instrs, branch) })]
			for _, v := range around.Instrs[slices.Index(around.Instrs, branch)+1:] {
				work[i] += size(v)
			}
		}
	}
	return work[0] >= work[1]
}
