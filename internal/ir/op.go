package ir

import (
	"go/token"
	"strings"
)

// Op is an operation, spelled as in the text form.
type Op string

// The operations. Those that can panic in Go fault in the same cases.
const (
	Const   Op = "const"   // Text, as a bool, number or string of the result's type
	Zero    Op = "zero"    // the zero value
	Compose Op = "compose" // a struct or array of all its parts
	Convert Op = "convert" // between numbers, from a slice to an array pointer, or from a string to its bytes in place

	Var     Op = "var"     // a pointer to a new variable that holds Args[0]
	TableOf Op = "table"   // a pointer to the table named Text
	Load    Op = "load"    // *Args[0]
	Store   Op = "store"   // *Args[0] = Args[1]
	Field   Op = "field"   // field N of a struct, or its address given the struct's
	Index   Op = "index"   // an element of an array or string, or its address given a slice or an array's
	Element Op = "element" // Index, with an index that is known to be in range
	Reslice Op = "slice"   // Args[0][Args[1]:Args[2]:Args[3]]; the last two are optional

	Len   Op = "len"
	Cap   Op = "cap"
	Copy  Op = "copy"
	Clear Op = "clear"

	Add    Op = "add"
	Sub    Op = "sub"
	Mul    Op = "mul"
	Div    Op = "div"
	Rem    Op = "rem"
	And    Op = "and"
	Or     Op = "or"
	Xor    Op = "xor"
	AndNot Op = "andnot"
	Shl    Op = "shl"
	Shr    Op = "shr"
	Min    Op = "min"
	Max    Op = "max"
	Neg    Op = "neg"
	Not    Op = "not" // Go's ! and unary ^

	Equal     Op = "eq"
	Less      Op = "lt"
	LessEqual Op = "le"

	Call    Op = "call"    // the function named Text, with Types for its type parameters
	Closure Op = "closure" // a function value with the body Blocks[0] and results of Types
	Apply   Op = "apply"   // calls the function value Args[0]

	If     Op = "if"     // Blocks[0] if Args[0], else Blocks[1] if there is one
	Scope  Op = "block"  // runs Blocks[0] once
	Loop   Op = "loop"   // runs Blocks[0] until a Break
	Break  Op = "break"  // leaves N+1 enclosing Scopes and Loops
	Return Op = "return" // from the innermost function or closure
	Panic  Op = "panic"  // with the string Args[0]

	Assert Op = "assert" // that Args[0], whose source is Text
	Printf Op = "printf" // with the format Text
)

// Ends tells whether control never passes from op to the next instruction.
func (op Op) Ends() bool { return op == Break || op == Return || op == Panic }

// Library is the prefix of the functions that Weft itself supplies when a kernel
// is compiled. A generated file names only those of the public package gpu.
const Library = "weft/"

// Builtin tells whether a standard function is stored without a body, because
// every device has instructions for it.
func Builtin(name string) bool {
	pkg, fn, _ := strings.Cut(name, ":")
	switch pkg {
	case "math":
		switch fn {
		case "Abs", "Sqrt", "Floor", "Ceil", "Trunc", "RoundToEven",
			"Float32bits", "Float32frombits", "Float64bits", "Float64frombits":
			return true
		}
	case "math/bits":
		switch strings.TrimRight(fn, "0123456789") {
		case "Len", "TrailingZeros", "OnesCount", "Reverse":
			return true
		}
		return fn == "Mul64"
	case "sync/atomic":
		return token.IsExported(fn) && !strings.Contains(fn, ".") && !strings.HasSuffix(fn, "Pointer")
	}
	return false
}

// CallsItselfOnce is the one function that may be recursive: math.Pow handles -Inf
// by calling itself on -0, which goes no deeper.
const CallsItselfOnce = "math:Pow"
