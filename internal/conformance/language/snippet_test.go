package language

import (
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/conformance/rig"
)

// A snippet is a function of two numbers from 0 to 7. It runs for every pair, so
// that neighbouring items take different paths.
type snippet struct {
	device weft.Func[func(a, b int) ints]
	native func(a, b int) ints
}

type ints [8]int

var operands = rig.Pairs([]int{0, 1, 2, 3, 4, 5, 6, 7})

// runSnippet also calls f with constants, which the compiler folds.
//
//weft:kernel const=a,b
func runSnippet(it gpu.Item, out [][2]ints, in [][2]int, a, b int, f func(a, b int) ints) {
	i := it.X()
	out[i] = [2]ints{f(in[i][0], in[i][1]), f(a, b)}
}

func checkSnippets(t *testing.T, snippets []snippet) {
	for _, s := range snippets {
		launch := func(grid weft.Range, out weft.Buffer[[2]ints], in weft.Buffer[[2]int]) weft.Op {
			return runSnippetOp(grid, out, in, 3, 5, s.device)
		}
		native := func(in [2]int) [2]ints { return [2]ints{s.native(in[0], in[1]), s.native(3, 5)} }
		rig.Case(t, rig.FuncName(s.native), func(t *testing.T, dev *weft.Device) { rig.Agrees(t, dev, launch, native, operands) })
	}
}

func flag(b bool) int {
	if b {
		return 1
	}
	return 0
}

// trace records the order of events, a digit for each.
type trace int

func (t *trace) note(digit int) int {
	*t = *t*10 + trace(digit)
	return digit
}
