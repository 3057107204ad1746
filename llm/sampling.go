package llm

import (
	"cmp"
	"fmt"
	"math"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/llm/internal/kernels"
)

// Sampling is how each token is chosen. The zero value takes the likeliest.
// The penalty applies first, then TopK, TopP and MinP, and last the temperature.
type Sampling struct {
	// Temperature divides the logits. 0 takes the likeliest token.
	Temperature float32
	// TopK keeps that many tokens. 0 keeps all.
	TopK int
	// TopP keeps the fewest tokens that have this share of the probability. 0 and 1 keep all.
	TopP float32
	// MinP keeps the tokens with at least this share of the likeliest one's probability.
	MinP float32
	// RepeatPenalty divides the positive logits of recent tokens, and multiplies the others. 0 and 1 do nothing.
	RepeatPenalty float32
	// RepeatLast is how many tokens are recent, the prompt's included. 0 means 64.
	RepeatLast int
	// Seed chooses the random numbers. The same logits, seed and position give the same token.
	Seed uint64
}

// Check says which setting, if any, is out of its range.
func (s Sampling) Check() error {
	within := func(name string, x, most float32) error {
		switch {
		case x >= 0 && x <= most:
			return nil
		case most == 1:
			return fmt.Errorf("%s is %v, and must be from 0 to 1", name, x)
		}
		return fmt.Errorf("%s is %v, and must be finite and not negative", name, x)
	}
	const finite = math.MaxFloat32
	return cmp.Or(within("the temperature", s.Temperature, finite), within("top-k", float32(s.TopK), finite),
		within("top-p", s.TopP, 1), within("min-p", s.MinP, 1),
		within("the repetition penalty", s.RepeatPenalty, finite), within("the number of recent tokens", float32(s.RepeatLast), finite))
}

// ops chooses a token from the logits, appends it to the text and moves the position on to it.
func (s Sampling) ops(w *workspace) (ops []weft.Op) {
	if s.RepeatPenalty != 0 && s.RepeatPenalty != 1 {
		ops = append(ops, kernels.Penalize(w.logits, s.RepeatPenalty, cmp.Or(s.RepeatLast, 64), w.text))
	}
	const frozen = 1e-30 // a device may take less for 0
	if s.Temperature < frozen {
		return append(ops, kernels.AppendBest(w.text, w.logits))
	}
	filter := kernels.Filter{TopK: cmp.Or(s.TopK, w.logits.Len()), TopP: cmp.Or(s.TopP, 1), MinP: s.MinP}
	return append(ops, kernels.AppendDrawn(w.text, w.logits, filter, s.Temperature, s.Seed))
}
