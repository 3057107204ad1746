package flat

import (
	"fmt"
	"slices"
)

// Verify checks f's scopes, terminators and types.
func (f *Func) Verify() error {
	c := &verifier{visible: map[*Value]bool{}}
	c.instr(f.Body)
	return c.err
}

type verifier struct {
	visible map[*Value]bool
	err     error
}

func (c *verifier) require(v *Value, ok bool, problem string) bool {
	if !ok && c.err == nil {
		c.err = fmt.Errorf("%v of type %v: %s", v.Op, v.Type, problem)
	}
	return ok
}

func (c *verifier) instr(v *Value) {
	for _, a := range v.Args {
		if !c.require(v, a != nil && (isLiteral(a) || c.visible[a]), "an operand is out of scope") {
			return
		}
	}
	want := ops[v.Op].args
	if v.Op == Store && v.Wide() {
		want = 1 + v.Size/4
	}
	if v.Op.Accesses() && v.Root == nil {
		want++
	}
	if !c.require(v, want == variadic || want == len(v.Args), "wrong number of operands") {
		return
	}
	c.require(v, typesFit(v), "the types do not fit")
	c.require(v, v.Target == nil || c.visible[v.Target], "its target does not enclose it")
	c.require(v, v.Op != Exit || slices.Contains(v.Target.Exits, v), "its target does not list it")
	for _, b := range v.Blocks {
		c.block(v, b)
	}
}

func (c *verifier) block(owner *Value, b *Block) {
	defined := append([]*Value{owner}, owner.Params...)
	for _, d := range defined {
		c.visible[d] = true
	}
	for i, v := range b.Instrs {
		c.require(v, v.Op.Ends() == (i == len(b.Instrs)-1), "a block has one terminator, at its end")
		c.require(v, v.Op != Repeat || v.Target == owner, "it is not in its loop's own block")
		c.instr(v)
		outputs := v.Results
		if v.Blocks == nil {
			outputs = []*Value{v}
		}
		for _, d := range outputs {
			c.visible[d] = true
		}
		defined = append(defined, outputs...)
	}
	for _, d := range defined {
		delete(c.visible, d)
	}
}

func sameTypes(x, y []*Value) bool {
	return slices.EqualFunc(x, y, func(a, b *Value) bool { return a.Type == b.Type })
}

func typesFit(v *Value) bool {
	all := func(values []*Value, t Type) bool {
		return !slices.ContainsFunc(values, func(a *Value) bool { return a.Type != t })
	}
	switch op := v.Op; {
	case op == Exit:
		return sameTypes(v.Args, v.Target.Results)
	case op == Repeat:
		return sameTypes(v.Args, v.Target.Params)
	case op == If:
		return v.Args[0].Type == Bool
	case op == Check:
		return v.Args[0].Type == Bool && all(v.Args[1:], I64)
	case op == Select:
		return v.Args[0].Type == Bool && all(v.Args[1:], v.Type)
	case op == Shl, op == LShr, op == AShr:
		return v.Args[0].Type == v.Type && v.Args[1].Type == I32
	case op == Bitcast:
		return v.Args[0].Type.Size() == v.Type.Size()
	case op.has(converts):
		return v.Args[0].Type != v.Type
	case op.has(compares):
		return v.Type == Bool && v.Args[0].Type == v.Args[1].Type
	case op.Pure():
		return all(v.Args, v.Type)
	}
	return true
}
