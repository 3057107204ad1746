package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"

	"github.com/weft-gpu/weft/llm"
)

type benchCommand struct {
	modelFlags
	Prompt  int `short:"p" default:"512" help:"The tokens in the prompt that is timed; 0 skips it."`
	Decode  int `short:"n" default:"128" help:"The tokens that are generated and read back one by one; 0 skips them."`
	Depth   int `short:"d" default:"0" help:"The tokens that are in the cache before those."`
	Repeats int `short:"r" default:"5" help:"Report the median of this many runs, after one to warm up."`
}

func (b benchCommand) Run(ctx context.Context, c console) error {
	if min(b.Prompt, b.Decode, b.Depth) < 0 || b.Repeats < 1 {
		return errors.New("no count can be negative, and there must be at least one repeat")
	}
	return b.withSession(ctx, c, max(b.Prompt, b.Depth+1+b.Decode), func(e engine, s *llm.Session) error {
		fmt.Fprintln(c.log, e.device)
		// Each run starts with another token than the last, so none finds its prompt in the cache.
		runs := 0
		measure := func(name string, prompt, more int, rate func(g generated) float64) error {
			var rates []float64
			for range 1 + b.Repeats {
				ids := make([]int, prompt)
				for i := range ids {
					ids[i] = rand.IntN(e.Vocabulary())
				}
				ids[0], runs = runs%e.Vocabulary(), runs+1
				g, err := generate(ctx, s, ids, llm.Options{MaxTokens: 1 + more, StopTokens: []int{}}, io.Discard)
				if err != nil {
					return err
				}
				rates = append(rates, rate(g))
			}
			slices.Sort(rates[1:])
			_, err := fmt.Fprintf(c.out, "%s\t%.1f\ttokens/s\n", name, rates[1+b.Repeats/2])
			return err
		}
		if b.Prompt > 0 {
			if err := measure("prompt", b.Prompt, 0, func(g generated) float64 { return float64(b.Prompt) / g.first.Seconds() }); err != nil {
				return err
			}
		}
		if b.Decode > 0 {
			return measure("decode", b.Depth+1, b.Decode, generated.rate)
		}
		return nil
	})
}
