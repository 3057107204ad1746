// Package ranges works out which values a kernel's integers can take. It turns the
// kernel into a straight-line program over intervals, in which each condition
// narrows what it compares for the code behind it.
package ranges

import (
	"github.com/weft-gpu/weft/internal/flat"
)

// Fact is a set of things that hold whenever an instruction is reached.
type Fact uint8

// The facts.
const (
	True  Fact = 1 << iota // of a comparison, or of the condition of an If or a Check
	False                  // likewise
	// Fits means that an I64 is in the range of an int32. Of an access, it means
	// that of the offset's Sum, without its constant and divided by its stride.
	Fits
	NonNegative
	OperandsFit
	OperandsNonNegative
)

// Facts holds a Fact for each value, by ID.
type Facts []Fact

// question gives a value a fact if a slot stays within a span.
type question struct {
	id     int
	fact   Fact
	slot   slot
	within span
}

// Analyse returns what holds in every launch of f.
func Analyse(f *flat.Func) Facts {
	b := newBuilder(f)
	b.construct(f.Body)
	spans := make([]span, len(b.nodes))
	run(b.nodes, spans, make([]bool, len(b.nodes)))
	facts := make(Facts, f.NumValues())
	for _, q := range b.questions {
		if spans[q.slot].within(q.within) {
			facts[q.id] |= q.fact
		}
	}
	return facts
}
