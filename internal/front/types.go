package front

import (
	"fmt"
	"go/token"
	"go/types"
	"reflect"
	"slices"

	"github.com/weft-gpu/weft/internal/ir"
)

var basicKinds = map[types.BasicKind]reflect.Kind{
	types.Bool: reflect.Bool, types.String: reflect.String,
	types.Int: reflect.Int, types.Int8: reflect.Int8, types.Int16: reflect.Int16, types.Int32: reflect.Int32, types.Int64: reflect.Int64,
	types.Uint: reflect.Uint, types.Uint8: reflect.Uint8, types.Uint16: reflect.Uint16, types.Uint32: reflect.Uint32, types.Uint64: reflect.Uint64,
	types.Uintptr: reflect.Uintptr, types.Float32: reflect.Float32, types.Float64: reflect.Float64,
}

// typ converts the type of something at pos.
func (l *lowerer) typ(t types.Type, pos token.Pos) *ir.Type {
	t = types.Unalias(types.Default(t))
	if known := l.converted[t]; known != nil {
		return known
	}
	if slices.Contains(l.converting, t) {
		refuse(pos, l.describe(t)+" refers to itself, as only allocated data can", "link its values by their indexes in a slice")
	}
	l.converting = append(l.converting, t)
	defer func() { l.converting = l.converting[:len(l.converting)-1] }()
	l.converted[t] = l.convertType(t, pos)
	return l.converted[t]
}

func (l *lowerer) convertType(t types.Type, pos token.Pos) *ir.Type {
	switch {
	case isNamed(t, gpuPath, "Item"), isNamed(t, nativePath, "Item"):
		return ir.Item
	case isNamed(t, gpuPath, "View"), isNamed(t, nativePath, "View"):
		return ir.ViewOf(l.typ(namedOf(t).TypeArgs().At(0), pos))
	}
	if named, ok := t.(*types.Named); ok {
		l.need(l.decl, named.Obj())
	}
	switch u := core(t).(type) {
	case *types.TypeParam:
		return ir.ParamOf(u.Index())
	case *types.Basic:
		if kind, ok := basicKinds[u.Kind()]; ok {
			return ir.Basic(kind)
		}
		if u.Info()&types.IsComplex != 0 {
			refuse(pos, "a kernel cannot use complex numbers", "use a struct of two floats")
		}
	case *types.Pointer:
		return ir.PointerTo(l.typ(u.Elem(), pos))
	case *types.Slice:
		return ir.SliceOf(l.typ(u.Elem(), pos))
	case *types.Array:
		return ir.ArrayOf(int(u.Len()), l.typ(u.Elem(), pos))
	case *types.Signature:
		return ir.FuncValue
	case *types.Struct:
		var fields []ir.StructField
		for f := range u.Fields() {
			fields = append(fields, ir.StructField{Type: l.typ(f.Type(), pos), Blank: f.Name() == "_"})
		}
		return ir.StructOf(fields...)
	case *types.Map:
		refuse(pos, "a kernel cannot use a map", "index a slice or an array instead")
	case *types.Chan:
		refuse(pos, "a kernel cannot use a channel", "pass data through slices, shared memory or atomics")
	case *types.Interface:
		refuse(pos, "a kernel cannot use an interface value ("+l.describe(t)+")", "use a concrete type, a type parameter or a function parameter")
	}
	refuse(pos, "a kernel cannot use "+l.describe(t), "use slices and ordinary pointers")
	return nil
}

func (c *compiler) describe(t types.Type) string {
	return types.TypeString(t, func(p *types.Package) string {
		if c.Package != nil && p == c.Package.Types {
			return ""
		}
		return p.Name()
	})
}

func isNamed(t types.Type, path, name string) bool {
	named, ok := types.Unalias(t).(*types.Named)
	return ok && named.Obj().Name() == name && named.Obj().Pkg() != nil && named.Obj().Pkg().Path() == path
}

// core is the underlying type. For a type parameter it is the one that all its
// types share, as for S ~[]E, or else the parameter itself.
func core(t types.Type) types.Type {
	param, ok := types.Unalias(t).(*types.TypeParam)
	if !ok {
		return t.Underlying()
	}
	if all := terms(param.Constraint()); len(all) == 1 {
		return all[0]
	}
	return param
}

// terms lists the underlying types that a constraint allows; nil means any.
func terms(t types.Type) (all []types.Type) {
	in := func(list []types.Type, t types.Type) bool {
		return slices.ContainsFunc(list, func(u types.Type) bool { return types.Identical(t, u) })
	}
	switch u := t.Underlying().(type) {
	case *types.Union:
		for term := range u.Terms() {
			more := terms(term.Type())
			if more == nil {
				return nil
			}
			all = append(all, slices.DeleteFunc(more, func(t types.Type) bool { return in(all, t) })...)
		}
	case *types.Interface:
		for embedded := range u.EmbeddedTypes() {
			if more := terms(embedded); all == nil {
				all = more
			} else if more != nil {
				all = slices.DeleteFunc(all, func(t types.Type) bool { return !in(more, t) })
			}
		}
	default:
		all = []types.Type{u}
	}
	return all
}

// SampleType is a type that a kernel's type parameter accepts, for trying the
// kernel out before its users exist, or nil if no number will do.
func SampleType(param *types.TypeParam) reflect.Type {
	all := terms(param.Constraint())
	for _, sample := range []any{float32(0), int32(0), uint32(0), float64(0), 0, int64(0), uint64(0), uint(0), uint8(0), int8(0), uint16(0), int16(0)} {
		if t := reflect.TypeOf(sample); all == nil || slices.Contains(all, types.Universe.Lookup(t.Name()).Type()) {
			return t
		}
	}
	return nil
}

// notPlain returns a part of t that holds a pointer, or nil.
func notPlain(t types.Type) types.Type {
	switch u := core(t).(type) {
	case *types.TypeParam:
		return nil // checked at launch
	case *types.Basic:
		if u.Info()&(types.IsBoolean|types.IsNumeric) != 0 {
			return nil
		}
	case *types.Array:
		return notPlain(u.Elem())
	case *types.Struct:
		for f := range u.Fields() {
			if bad := notPlain(f.Type()); bad != nil {
				return bad
			}
		}
		return nil
	}
	return t
}

// typeParams are those of a function, or of a method's receiver.
func typeParams(fn *types.Func) *types.TypeParamList {
	if fn.Signature().Recv() != nil {
		return fn.Signature().RecvTypeParams()
	}
	return fn.Signature().TypeParams()
}

// constraintMethod is a method that a function may call on a type parameter. The
// caller, who knows the type, passes it in.
type constraintMethod struct {
	param  *types.TypeParam
	method *types.Func
}

func (m constraintMethod) key() string { return fmt.Sprint(m.param.Index(), m.method.Id()) }

func constraintMethods(fn *types.Func) (all []constraintMethod) {
	for param := range typeParams(fn).TypeParams() {
		for method := range param.Underlying().(*types.Interface).Methods() {
			all = append(all, constraintMethod{param, method})
		}
	}
	return all
}
