package opt

import (
	"slices"

	"github.com/weft-gpu/weft/internal/flat"
)

// splitter rewrites a function with some values in several parts each.
type splitter struct {
	*flat.Rewriter
	partTypes func(old *flat.Value) []flat.Type // nil for a value that stays whole
	parts     map[*flat.Value][]*flat.Value
}

// split carries parts through control flow, and leaves all else to a hook.
func split(f *flat.Func, partTypes func(*flat.Value) []flat.Type, hook func(s *splitter, v *flat.Value) *flat.Value) {
	s := &splitter{partTypes: partTypes, parts: map[*flat.Value][]*flat.Value{}}
	flat.Rewrite(f, func(r *flat.Rewriter, v *flat.Value) *flat.Value {
		switch s.Rewriter = r; {
		case v.Blocks != nil:
			s.construct(v)
		case v.Op == flat.Exit:
			s.Exit(s.Get(v.Target), s.pass(v.Target.Results, v.Args)...)
		case v.Op == flat.Repeat:
			s.Repeat(v, s.pass(v.Target.Params, v.Args))
		case v.Op == flat.Select && partTypes(v) != nil:
			chosen, others := slices.Clone(s.partsOf(v.Args[1], partTypes(v))), s.partsOf(v.Args[2], partTypes(v))
			for i := range chosen {
				chosen[i] = s.Op(flat.Select, s.Get(v.Args[0]), chosen[i], others[i])
			}
			s.parts[v] = chosen
		default:
			return hook(s, v)
		}
		return flat.Done
	})
}

// partsOf takes a constant to be zero.
func (s *splitter) partsOf(old *flat.Value, types []flat.Type) (parts []*flat.Value) {
	if old.Op != flat.Const {
		return s.parts[old]
	}
	for _, t := range types {
		parts = append(parts, s.Const(t, 0))
	}
	return parts
}

func (s *splitter) pass(receivers, old []*flat.Value) (values []*flat.Value) {
	for i, receiver := range receivers {
		if types := s.partTypes(receiver); types != nil {
			values = append(values, s.partsOf(old[i], types)...)
		} else {
			values = append(values, s.Get(old[i]))
		}
	}
	return values
}

func (s *splitter) receive(old, values []*flat.Value) {
	for _, v := range old {
		if n := len(s.partTypes(v)); n > 0 {
			s.parts[v], values = values[:n], values[n:]
		} else {
			s.Set(v, values[0])
			values = values[1:]
		}
	}
}

func (s *splitter) construct(c *flat.Value) {
	args := s.pass(c.Params, c.Args)
	if c.Op == flat.If {
		args = s.All(c.Args)
	}
	results := s.Construct(c, args, func(b *flat.Block, params []*flat.Value) {
		s.receive(c.Params, params)
		s.Instrs(b.Instrs)
	})
	if !s.Ended() {
		s.receive(c.Results, results)
	}
}
