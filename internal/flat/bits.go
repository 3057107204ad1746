package flat

// Halves splits an I64.
func (b *Builder) Halves(x *Value) (low, high *Value) {
	return b.Convert(Narrow, I32, x), b.Convert(Narrow, I32, b.With(LShr, x, 32))
}

// Join undoes Halves.
func (b *Builder) Join(low, high *Value) *Value {
	return b.Op(Or, b.Convert(ZExt, I64, low), b.With(Shl, b.Convert(ZExt, I64, high), 32))
}

// ToBits returns the integer that stands for x in memory.
func (b *Builder) ToBits(x *Value) *Value {
	if x.Type == Bool {
		return b.Op(Select, x, b.Int(I32, 1), b.Int(I32, 0))
	}
	return b.Convert(Bitcast, x.Type.Bits(), x)
}

// FromBits undoes ToBits.
func (b *Builder) FromBits(t Type, bits *Value) *Value {
	if t == Bool {
		return b.Op(Not, b.With(Eq, bits, 0))
	}
	return b.Convert(Bitcast, t, bits)
}

// Joins tells whether v is what Join returns.
func (v *Value) Joins() bool {
	low, _ := v.Joined()
	return low != nil
}

// Joined returns the operands of Join, or nils.
func (v *Value) Joined() (low, high *Value) {
	if v.Op != Or {
		return nil, nil
	}
	for i, x := range v.Args {
		if y := v.Args[1-i]; x.Op == ZExt && y.Op == Mul && y.Args[0].Op == ZExt && y.Args[1].Is(1<<32) {
			return x.Args[0], y.Args[0].Args[0]
		}
	}
	return nil, nil
}
