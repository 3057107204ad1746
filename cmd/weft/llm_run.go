package main

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/weft-gpu/weft/llm"
)

type runCommand struct {
	modelFlags
	generationFlags
	Prompt  string `short:"p" xor:"prompt" help:"The text to continue." placeholder:"TEXT"`
	File    string `short:"f" xor:"prompt" help:"Read that text from a file, or from the standard input for -." placeholder:"FILE"`
	Special bool   `help:"Take special tokens that the text spells as those tokens."`
}

func (r runCommand) Run(ctx context.Context, c console) error {
	options, err := r.options()
	if err == nil && r.File != "" {
		r.Prompt, err = c.readText(ctx, r.File)
	}
	if err != nil {
		return err
	}
	return r.withSession(ctx, c, 0, func(e engine, s *llm.Session) error {
		tok, err := e.Tokenizer()
		if err != nil {
			return err
		}
		encode := tok.Encode
		if r.Special {
			encode = tok.EncodeSpecial
		}
		prompt := tok.WithBOS(encode(r.Prompt))
		result, err := generate(ctx, s, prompt, options, c.out)
		if result.tokens > 0 {
			fmt.Fprintf(c.log, "\n%s: a prompt of %d tokens and the first token in %v", e.device, len(prompt), result.first.Round(time.Millisecond))
			if result.tokens > 1 {
				fmt.Fprintf(c.log, ", then %d at %.1f tokens/s", result.tokens-1, result.rate())
			}
			fmt.Fprintln(c.log)
		}
		return err
	})
}

// generated is a text, and the times from its start until its first and its last token.
type generated struct {
	text        string
	tokens      int
	first, last time.Duration
}

// rate is in tokens a second, after the first.
func (g generated) rate() float64 { return float64(g.tokens-1) / (g.last - g.first).Seconds() }

// generate writes a text as it comes. The result is valid even with an error.
func generate(ctx context.Context, s *llm.Session, prompt []int, options llm.Options, out io.Writer) (g generated, err error) {
	var text strings.Builder
	defer func() { g.text = text.String() }()
	out, start := io.MultiWriter(out, &text), time.Now()
	for token, err := range s.Generate(ctx, prompt, options) {
		if err != nil {
			return g, err
		}
		if g.tokens, g.last = g.tokens+1, time.Since(start); g.tokens == 1 {
			g.first = g.last
		}
		if _, err := io.WriteString(out, token.Text); err != nil {
			return g, err
		}
	}
	return g, nil
}
