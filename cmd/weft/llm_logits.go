package main

import (
	"bufio"
	"context"
	"fmt"

	"github.com/weft-gpu/weft/llm"
)

type logitsCommand struct {
	modelFlags
	Tokens []int `required:"" help:"Token ids, which are fed as they are." placeholder:"ID"`
}

func (l logitsCommand) Run(ctx context.Context, c console) error {
	return l.withSession(ctx, c, len(l.Tokens), func(_ engine, s *llm.Session) error {
		logits, err := s.Logits(ctx, l.Tokens)
		if err != nil {
			return err
		}
		out := bufio.NewWriter(c.out)
		for _, logit := range logits {
			fmt.Fprintln(out, logit)
		}
		return out.Flush()
	})
}
