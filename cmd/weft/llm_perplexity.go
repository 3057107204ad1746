package main

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/weft-gpu/weft/llm"
)

type perplexityCommand struct {
	modelFlags
	File string `short:"f" default:"-" help:"The text, or - for the standard input."`
}

func (perplexityCommand) Help() string {
	return "As in llama.cpp, the text is cut into whole contexts, by default of 512 tokens, and the second half of each is scored."
}

func (p perplexityCommand) Run(ctx context.Context, c console) error {
	text, err := c.readText(ctx, p.File)
	if err != nil {
		return err
	}
	return p.withSession(ctx, c, 512, func(e engine, s *llm.Session) error {
		tok, err := e.Tokenizer()
		if err != nil {
			return err
		}
		ids, size := tok.WithBOS(tok.Encode(text)), s.Context()
		if size < 3 || len(ids) < size {
			return fmt.Errorf("the text has %d tokens, and --context is %d: it must be at least 3, and no more than the text", len(ids), size)
		}
		var total, scored float64
		for start := 0; start+size <= len(ids); start += size {
			chunk := slices.Clone(ids[start : start+size])
			copy(chunk, tok.WithBOS(nil))
			surprises, err := s.Surprises(ctx, chunk)
			if err != nil {
				return err
			}
			for _, surprise := range surprises[size/2:] {
				total, scored = total+float64(surprise), scored+1
			}
			fmt.Fprintf(c.log, "%d of %d: %.4f\n", start/size+1, len(ids)/size, math.Exp(total/scored))
		}
		_, err = fmt.Fprintf(c.out, "%.4f\n", math.Exp(total/scored))
		return err
	})
}
