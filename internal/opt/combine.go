package opt

import (
	"cmp"
	"slices"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/flat"
)

// member is an access at a constant distance from the others of its run.
type member struct {
	*flat.Value
	at int64
}

func (m member) end() int64 { return m.at + int64(m.Size) }

func (m member) overlaps(n member) bool { return m.at < n.end() && n.at < m.end() }

// run is accesses to one root that can all happen at once: its loads where the first
// of them is, or its stores where the last is.
type run struct {
	root    *flat.Root
	key     string // of their offsets' Sum
	members []member
	written []member // of loads: what they cannot move before
}

// origin is some bytes of a word that has been loaded.
type origin struct {
	word     *flat.Value
	at, size int
}

type combiner struct {
	*flat.Rewriter
	f             *flat.Func
	loads, stores []*run // those that are still open
	runs          map[*flat.Value]*run
	forwarded     map[*flat.Value]*flat.Value // a load's value, where it has just been stored
	// scalarShared keeps SPIR-V's shared arrays from being made of vectors. NVIDIA's
	// compiler does better by itself, and a matrix cannot start within one.
	scalarShared bool
	vectors      rootSet                // the exceptions: arrays that only the hardware's matrices and whole vectors touch
	origins      map[*flat.Value]origin // of the narrow loads that have been widened
	replaced     map[*flat.Value]bool   // stores that nothing sees
}

// combineAccesses makes wide accesses of neighbouring ones, and drops loads of what is
// known and stores that are replaced.
func combineAccesses(f *flat.Func) {
	c := &combiner{f: f, runs: map[*flat.Value]*run{}, forwarded: map[*flat.Value]*flat.Value{}, replaced: map[*flat.Value]bool{}}
	c.scalarShared, c.origins = f.Target.Format == abi.SPIRV && (f.Target.NVIDIA || hasTiles(f)), map[*flat.Value]origin{}
	f.Link()
	eachBlock(f, func(instrs []*flat.Value) {
		for _, v := range instrs {
			c.plan(v)
		}
	})
	if len(c.runs)+len(c.forwarded)+len(c.replaced) == 0 {
		return
	}
	c.findVectors()
	flat.Rewrite(f, func(r *flat.Rewriter, v *flat.Value) *flat.Value {
		c.Rewriter = r
		run := c.runs[v]
		switch {
		case c.forwarded[v] != nil:
			stored := r.Convert(flat.Bitcast, v.Type, r.Get(c.forwarded[v]))
			if v.Type.Float() { // it may be another kernel's product
				return r.Op(flat.Round, stored)
			}
			return stored
		case c.replaced[v]:
			return flat.Done
		case run == nil:
			return nil
		case v.Op == flat.Load && v == run.members[0].Value, v.Op == flat.Store && v == run.members[len(run.members)-1].Value:
			c.emit(run, run.members[slices.IndexFunc(run.members, func(m member) bool { return m.Value == v })])
		}
		return flat.Done
	})
	prune(f)
}

func (c *combiner) findVectors() {
	if c.vectors = (rootSet{}); !c.scalarShared {
		return
	} else if _, inHardware := chooseTiler(c.f).(matrixTiler); !inHardware {
		return
	}
	c.f.Body.Walk(func(v *flat.Value) {
		if v.Op.OnTiles() && v.Root != nil && v.Root.Space == flat.Shared {
			c.vectors[v.Root] = true
		}
	})
	whole := map[*run]bool{}
	c.f.Body.Walk(func(v *flat.Value) {
		r := c.runs[v]
		if !c.vectors[v.Root] || v.Op.OnTiles() || whole[r] {
			return
		} else if r == nil {
			delete(c.vectors, v.Root)
			return
		}
		for rest := r.sorted(); len(rest) > 0; {
			n, size := c.chunk(rest)
			if rest = rest[n:]; size != flat.MaxAccess {
				delete(c.vectors, v.Root)
			}
		}
		whole[r] = true
	})
}

func (r *run) sorted() []member {
	return slices.SortedStableFunc(slices.Values(r.members), func(a, b member) int { return cmp.Compare(a.at, b.at) })
}

// inert tells whether accesses can move across v, which is not one itself.
func inert(v *flat.Value) bool {
	return v.Find(func(inner *flat.Value) bool {
		return inner.Op.Effect() || inner.Op == flat.Load && !inner.Root.ReadOnly() ||
			inner.Op.Ends() && (inner.Target == nil || !inner.Target.Within(v))
	}) == nil
}

func mayAlias(f *flat.Func, a, b *flat.Root) bool {
	return a == b || !f.Apart && a.Space == flat.Buffer && b.Space == flat.Buffer
}

func (c *combiner) plan(v *flat.Value) {
	if v.Op != flat.Load && v.Op != flat.Store {
		if !v.Op.Pure() && !inert(v) {
			c.loads, c.stores = nil, nil
		}
		return
	} else if !v.Combinable() {
		return
	}
	sum := flat.SumOf(v.Args[0])
	m, key := member{v, sum.Constant}, sum.Key()
	if v.Async {
		key += "async"
	}
	akin := func(r *run) bool { return r.root == v.Root && r.key == key }
	var pending []member
	if i := slices.IndexFunc(c.stores, akin); i >= 0 {
		stores := c.stores[i]
		j := slices.IndexFunc(stores.members, func(n member) bool { return n.at == m.at && n.Size == m.Size })
		if j >= 0 && v.Op == flat.Load && v.Size >= 4 {
			c.forwarded[v] = stores.members[j].Args[1]
			return
		} else if j >= 0 && v.Op == flat.Store {
			c.replaced[stores.members[j].Value] = true
			stores.members = slices.Delete(stores.members, j, j+1)
		}
		pending = stores.members
	}
	stranger := func(r *run) bool { return !akin(r) && mayAlias(c.f, r.root, v.Root) }
	c.stores = slices.DeleteFunc(c.stores, func(r *run) bool { return stranger(r) || akin(r) && slices.ContainsFunc(r.members, m.overlaps) })
	if v.Op == flat.Store {
		c.loads = slices.DeleteFunc(c.loads, stranger)
		if i := slices.IndexFunc(c.loads, akin); i >= 0 {
			c.loads[i].written = append(c.loads[i].written, m)
		}
		c.join(&c.stores, akin, &run{root: v.Root, key: key}, m)
		return
	}
	c.loads = slices.DeleteFunc(c.loads, func(r *run) bool { return akin(r) && slices.ContainsFunc(r.written, m.overlaps) })
	c.join(&c.loads, akin, &run{root: v.Root, key: key, written: slices.Clone(pending)}, m)
}

// maxRun bounds how far accesses move, since what they carry takes registers meanwhile.
const maxRun = 128

// join adds m to the open run that is akin to it, or else to fresh.
func (c *combiner) join(open *[]*run, akin func(*run) bool, fresh *run, m member) {
	*open = slices.DeleteFunc(*open, func(r *run) bool { return akin(r) && len(r.members) == maxRun })
	i := slices.IndexFunc(*open, akin)
	if i < 0 {
		i, *open = len(*open), append(*open, fresh)
	}
	r := (*open)[i]
	if r.members = append(r.members, m); len(r.members) > 1 {
		c.runs[r.members[0].Value], c.runs[m.Value] = r, r
	}
}

// emit does all of a run's accesses at the place of one of them.
func (c *combiner) emit(r *run, here member) {
	for rest := r.sorted(); len(rest) > 0; {
		first := rest[0]
		n, size := c.chunk(rest)
		p, _ := c.Operands(here.Value)
		p, attr := c.Advance(p, int(first.at-here.at)), first.Attr
		switch {
		case size > first.Size:
			attr.Size, attr.Signed = size, false
			c.emitWide(p, attr, rest[:n])
		case first.Op == flat.Store:
			c.Access(flat.Store, flat.Void, attr, p, c.Get(first.Args[1]))
		default:
			loaded := c.Access(flat.Load, first.Type, attr, p)
			for _, m := range rest[:n] {
				c.Set(m.Value, loaded)
			}
		}
		rest = rest[n:]
	}
}

// chunk returns how many of the first members one access can serve, and its size.
//
// A load may take bytes that nobody wants, since an aligned access lies within one
// allocation if its first byte does.
func (c *combiner) chunk(members []member) (n, size int) {
	first := members[0]
	for size = flat.MaxAccess; size >= 4 && size > first.Size; size /= 2 {
		covered := 0
		for n = 0; n < len(members) && members[n].end() <= first.at+int64(size); n++ {
			covered += members[n].Size
		}
		if int(first.Align) >= size && int(first.Phase)%size == 0 && c.canWiden(first.Root, size) &&
			members[n-1].end() > first.at+int64(size/2) && (first.Op == flat.Load || covered == size) {
			return n, size
		}
	}
	for n = 1; n < len(members) && members[n].at == first.at && members[n].Type == first.Type && members[n].Attr == first.Attr; {
		n++
	}
	return n, first.Size
}

func (c *combiner) canWiden(root *flat.Root, size int) bool {
	if root.Space == flat.Shared && c.scalarShared {
		return c.vectors[root]
	}
	return root.Space == flat.Buffer || soleSize(root.Type) != 0 && (c.f.Target.Format == abi.PTX || soleSize(root.Type) == 4 && size == flat.MaxAccess)
}

func (c *combiner) emitWide(p flat.Pointer, attr flat.Attr, members []member) {
	start, words := members[0].at, make([]*flat.Value, attr.Size/4)
	if members[0].Op == flat.Store {
		for _, m := range members {
			c.insert(words[(m.at-start)/4:], int(m.at-start)%4, m)
		}
		for i := range words {
			words[i] = cmp.Or(c.unchanged(members, start+4*int64(i)), words[i])
		}
		c.Access(flat.Store, flat.Void, attr, p, words...)
		return
	}
	if len(words) == 1 {
		words[0] = c.Access(flat.Load, flat.I32, attr, p)
	} else {
		words = partsOfWide(c.Builder, c.Access(flat.Load, flat.WideType(attr.Size), attr, p))
	}
	for _, m := range members {
		word := words[(m.at-start)/4:]
		if c.origins[m.Value] = (origin{word[0], int(m.at-start) % 4, m.Size}); m.Size == 8 {
			c.Set(m.Value, c.FromBits(m.Type, c.Join(word[0], word[1])))
		} else {
			c.Set(m.Value, c.FromBits(m.Type, extract(c.Builder, word[0], int(m.at-start)%4, m.Attr)))
		}
	}
}

// unchanged returns the loaded word, if any, that some narrow stores put together again at an offset.
// They may all put zeros instead, under one condition.
func (c *combiner) unchanged(stores []member, at int64) (word *flat.Value) {
	var conditions []*flat.Value
	for _, m := range stores {
		if m.at >= at && m.at < at+4 {
			stored, condition := m.Args[1].OrZero()
			from := c.origins[stored]
			if word = cmp.Or(word, from.word); m.Size >= 4 || from != (origin{word, int(m.at - at), m.Size}) {
				return nil
			}
			conditions = append(conditions, condition)
		}
	}
	switch conditions = slices.Compact(conditions); {
	case word == nil || len(conditions) != 1:
		return nil
	case conditions[0] != nil:
		return c.Op(flat.Select, c.Get(conditions[0]), word, c.Int(flat.I32, 0))
	}
	return word
}

// insert puts what a store stores into words, starting at a byte of the first.
func (c *combiner) insert(words []*flat.Value, at int, store member) {
	switch bits := c.ToBits(c.Get(store.Args[1])); {
	case store.Size == 8:
		words[0], words[1] = c.Halves(bits)
	case at == 0:
		words[0] = c.With(flat.And, bits, 1<<(8*store.Size)-1)
	default:
		words[0] = c.Op(flat.Or, words[0], c.With(flat.Shl, c.With(flat.And, bits, 1<<(8*store.Size)-1), 8*at))
	}
}

// extract returns what a load of up to four bytes finds at a byte of a word.
func extract(b *flat.Builder, word *flat.Value, at int, load flat.Attr) *flat.Value {
	if load.Signed {
		return b.With(flat.AShr, b.With(flat.Shl, word, 32-8*(at+load.Size)), 32-8*load.Size)
	}
	return b.With(flat.And, b.With(flat.LShr, word, 8*at), 1<<(8*load.Size)-1)
}
