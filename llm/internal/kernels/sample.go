package kernels

import (
	"cmp"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/algo"
	"github.com/weft-gpu/weft/gpu"
)

type ranked = algo.Indexed[float32]

// Filter says which tokens may be drawn. Its limits apply in order, before the temperature.
type Filter struct {
	TopK int     // the most tokens, at least 1
	TopP float32 // the likeliest of those are kept until they have this share of their probability
	MinP float32 // the least probability, as a share of the best token's
}

// Penalize makes less likely each token that occurs among the last few of the text, up to and including its position.
func Penalize(logits weft.Buffer[float32], penalty float32, last int, text Text) weft.Op {
	return weft.Compose(func(c *weft.Composer) error {
		repeated, err := weft.Scratch[uint32](c, logits.Len())
		c.Add(weft.Fill(repeated, 0),
			penalizeOp(weft.Grid(min(last, text.Tokens.Len())), logits, repeated, penalty, text.Tokens, text.Position))
		return err
	})
}

//weft:kernel
func penalize(it gpu.Item, logits []float32, repeated []uint32, penalty float32, tokens, position []int32) {
	at := int(position[0]) - it.X()
	if at < 0 || gpu.AtomicAdd(&repeated[tokens[at]], 1) > 0 {
		return
	}
	if logit := &logits[tokens[at]]; *logit > 0 {
		*logit /= penalty
	} else {
		*logit *= penalty
	}
}

// AppendBest puts the token with the greatest logit after the text's position, and moves on to it.
func AppendBest(text Text, logits weft.Buffer[float32]) weft.Op {
	return weft.Compose(func(c *weft.Composer) error {
		best, err := weft.Scratch[ranked](c, 1)
		c.Add(algo.ArgMax(best, logits), advanceOp(weft.Grid(1), text.Tokens, text.Position, best, sameFn))
		return err
	})
}

// AppendDrawn is [AppendBest] for a random token. Which one depends only on the logits, the seed and the position.
func AppendDrawn(text Text, logits weft.Buffer[float32], f Filter, temperature float32, seed uint64) weft.Op {
	return weft.Compose(func(c *weft.Composer) error {
		n := min(f.TopK, logits.Len())
		top, topErr := weft.Scratch[ranked](c, n)
		shares, sharesErr := weft.Scratch[float32](c, n)
		scores, scoresErr := weft.Scratch[float32](c, n)
		best, bestErr := weft.Scratch[ranked](c, 1)
		c.Add(algo.TopK(top, logits, algo.Descending),
			shareOutOp(weft.Grid(n), shares, top), algo.Scan(shares, shares, algo.Sum[float32]()),
			perturbOp(weft.Grid(n), scores, top, shares, f, temperature, seed, text.Position), algo.ArgMax(best, scores),
			advanceOp(weft.Grid(1), text.Tokens, text.Position, best, tokenOfFn(top)))
		return cmp.Or(topErr, sharesErr, scoresErr, bestErr)
	})
}

//weft:kernel
func shareOut(it gpu.Item, shares []float32, top []ranked) {
	shares[it.X()] = gpu.Exp(top[it.X()].Value - top[0].Value)
}

// perturb adds Gumbel noise to the logits that pass, so that each is the greatest as often as it is likely.
//
//weft:kernel
func perturb(it gpu.Item, scores []float32, top []ranked, cumulative []float32, f Filter, temperature float32, seed uint64, position []int32) {
	i := it.X()
	logit := top[i].Value - top[0].Value
	if i > 0 && (gpu.Exp(logit) < f.MinP || f.TopP < 1 && cumulative[i-1] >= f.TopP*cumulative[len(top)-1]) {
		scores[i] = gpu.Inf(-1)
		return
	}
	// Small numbers win, and floats are densest there, so rare tokens keep their true odds.
	bits := algo.Rand{Seed: seed, Stream: uint64(position[0])}.Uint32(top[i].Index)
	uniform := min((float32(bits)+0.5)*0x1p-32, 1-0x1p-24)
	scores[i] = logit/temperature - gpu.Log(-gpu.Log1p(-uniform))
}

//weft:func
func same(i int) int { return i }

//weft:func bind=top
func tokenOf(top []ranked, i int) int { return top[i].Index }

//weft:kernel
func advance(_ gpu.Item, tokens, position []int32, best []ranked, token func(i int) int) {
	if gpu.IsNaN(best[0].Value) || gpu.IsInf(best[0].Value, 0) {
		panic("the logits are not finite, so the model's weights may be damaged")
	}
	position[0]++
	tokens[position[0]] = int32(token(best[0].Index))
}

// Surprise writes the negative logarithm of the probability that logits give a token to dst's one element.
func Surprise(dst, logits weft.Buffer[float32], token int) weft.Op {
	return weft.Compose(func(c *weft.Composer) error {
		shares, sharesErr := weft.Scratch[float32](c, logits.Len())
		top, topErr := weft.Scratch[float32](c, 1)
		c.Add(algo.Reduce(top, logits, algo.Max[float32]()),
			exponentiateOp(weft.Grid(logits.Len()), shares, logits, top), algo.Reduce(dst, shares, algo.Sum[float32]()),
			surpriseOp(weft.Grid(1), dst, logits, top, token))
		return cmp.Or(sharesErr, topErr)
	})
}

//weft:kernel
func exponentiate(it gpu.Item, shares, logits, top []float32) {
	shares[it.X()] = gpu.Exp(logits[it.X()] - top[0])
}

//weft:kernel
func surprise(_ gpu.Item, total, logits, top []float32, token int) {
	total[0] = gpu.Log(total[0]) + top[0] - logits[token]
}
