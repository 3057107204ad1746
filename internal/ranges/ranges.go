// Package ranges works out which values a kernel's integers can take. It turns the
// kernel into a straight-line program over intervals, in which each condition
// narrows what it compares for the code behind it. Run on unknown inputs, the program
// tells what holds always; run on a launch's sizes and arguments, what holds in that launch.
package ranges

import (
	"math/big"
	"math/bits"
	"slices"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/flat"
)

// Fact is a set of things that hold whenever an instruction is reached.
type Fact uint16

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
	// KnownDivisor means that a division's is the same throughout the launch, positive and Fits.
	KnownDivisor
	// An access's address, without its Sum's constant, is a multiple of so many bytes.
	Aligned4
	Aligned8
	Aligned16
)

// Facts is what holds of a kernel's values.
type Facts struct {
	of       []Fact      // by ID
	divisors map[int]int // by ID: the index in Program.divisors
}

// Has tells whether a fact holds of v.
func (f *Facts) Has(v *flat.Value, fact Fact) bool { return f.of[v.ID]&fact != 0 }

// Alignment is the greatest of the Aligned facts, in bytes, or 0.
func (f *Facts) Alignment(access *flat.Value) int {
	return 1 << bits.Len16(uint16(f.of[access.ID]/Aligned4)) * 2 &^ 3
}

// Reciprocal returns the first of two words of abi.Launch.Derived, m and s, for a division
// with a KnownDivisor. For any uint32 x, the quotient is (x + x*m>>32) >> s.
func (f *Facts) Reciprocal(division *flat.Value) int { return 2 * f.divisors[division.ID] }

// question gives a value a fact if a slot stays within a span.
type question struct {
	id     int
	fact   Fact
	slot   slot
	within span
	weight weight
	needed bool // the kernel's shape is no good without it
}

// weight is what an answer is worth.
type weight uint8

const (
	// No launch is asked about a branch, or each new value of a flag would need new code.
	onlyAlways weight = iota
	incidental        // used if it holds, but no reason to compile again
	important
)

// Program answers questions about launches of one kernel. It is not safe for concurrent use.
type Program struct {
	always    Facts
	machine   machine
	inputs    []input
	questions []question // those that a launch may settle
	divisors  []slot
	fallback  slot // whether flat.Func.Fallback is reached
	shape     flat.Shape

	// Important marks the answers that are worth compiling a kernel again for.
	Important *big.Int
}

// Compile analyses f.
func Compile(f *flat.Func) *Program {
	b := newBuilder(f)
	b.construct(f.Body)
	p := &Program{
		always: Facts{make([]Fact, f.NumValues()), b.divisorOf}, machine: machine{nodes: b.nodes},
		inputs: b.inputs, divisors: b.divisors, fallback: b.fallback, shape: f.Shape, Important: new(big.Int),
	}
	spans, varies := p.machine.run(nil), p.machine.varying()
	for _, q := range b.questions {
		switch {
		case spans[q.slot].within(q.within):
			p.always.of[q.id] |= q.fact
		case q.needed || q.weight != onlyAlways && varies[q.slot]:
			if q.weight == important {
				p.Important.SetBit(p.Important, len(p.questions), 1)
			}
			p.questions = append(p.questions, q)
		}
	}
	p.trim()
	return p
}

// trim drops the nodes and inputs that no launch needs, given some slots that are wanted besides its own.
func (p *Program) trim(wanted ...*slot) {
	wanted = append(wanted, &p.fallback)
	for i := range p.questions {
		wanted = append(wanted, &p.questions[i].slot)
	}
	for i := range p.divisors {
		wanted = append(wanted, &p.divisors[i])
	}
	p.machine.keep(wanted)
	all := p.inputs
	p.inputs = nil
	for i := range p.machine.nodes {
		if n := &p.machine.nodes[i]; n.kind == given {
			p.inputs, n.input = append(p.inputs, all[n.input]), int32(len(p.inputs))
		}
	}
}

// Inputs appends the numbers of a launch that the answers depend on.
func (p *Program) Inputs(numbers []int64, in *abi.Launch) []int64 {
	for i := range p.inputs {
		numbers = append(numbers, p.inputs[i].of(in))
	}
	return numbers
}

// Outcome is what a Program says of a launch.
type Outcome struct {
	Answers *big.Int // a bit for each question
	Derived []uint32 // for abi.Launch
	// Suits means that the kernel's shape pays: its wide accesses are aligned, and
	// typical threads do not fall back to running their items one by one.
	Suits bool
}

// Run answers for a launch, given its Inputs.
func (p *Program) Run(numbers []int64) Outcome {
	o, spans := Outcome{Answers: new(big.Int), Suits: true}, p.machine.run(numbers)
	for i, q := range slices.Backward(p.questions) {
		if spans[q.slot].within(q.within) {
			o.Answers.SetBit(o.Answers, i, 1)
		} else if q.needed {
			o.Suits = false
		}
	}
	for _, s := range p.divisors {
		m, shift := reciprocal(uint32(max(spans[s].lo, 1)))
		o.Derived = append(o.Derived, m, shift)
	}
	for third := int64(1); third <= 2 && o.Suits && p.shape.Factor > 0; third++ {
		o.Suits = p.machine.run(p.sample(numbers, third))[p.fallback].within(never)
	}
	return o
}

// reciprocal is Granlund and Montgomery's, for unsigned division.
func reciprocal(d uint32) (m, shift uint32) {
	shift = uint32(bits.Len32(d - 1))
	return uint32((1<<shift-uint64(d))<<32/uint64(max(d, 1)) + 1), shift
}

// sample narrows a launch to one thread, some thirds of the way along each axis.
func (p *Program) sample(numbers []int64, thirds int64) []int64 {
	numbers = slices.Clone(numbers)
	for i, first := range p.inputs {
		if last := slices.Index(p.inputs, input{Input: first.Input, edge: lastItem}); first.edge == firstItem && last >= 0 {
			numbers[i] += (numbers[last] - numbers[i]) / 3 * thirds &^ int64(p.shape.Factor-1)
			numbers[last] = numbers[i]
		}
	}
	return numbers
}

// Facts returns what holds in every launch that gives at least these answers, which may be nil.
func (p *Program) Facts(answers *big.Int) *Facts {
	facts := Facts{slices.Clone(p.always.of), p.always.divisors}
	for i, q := range p.questions {
		if answers != nil && answers.Bit(i) == 1 {
			facts.of[q.id] |= q.fact
		}
	}
	return &facts
}
