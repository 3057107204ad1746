package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/weft-gpu/weft/llm"
	"github.com/weft-gpu/weft/llm/tokenizer"
)

type chatCommand struct {
	modelFlags
	generationFlags
	templateFlag
	System string `help:"A system message to start with." placeholder:"TEXT"`
}

func (ch chatCommand) Run(ctx context.Context, c console) error {
	options, err := ch.options()
	if err := cmp.Or(err, ch.apply(ctx, c, &ch.modelFlags)); err != nil {
		return err
	}
	var messages []tokenizer.Message
	if ch.System != "" {
		messages = append(messages, tokenizer.Message{Role: tokenizer.System, Content: ch.System})
	}
	return ch.withSession(ctx, c, 0, func(e engine, s *llm.Session) error {
		tok, err := e.Tokenizer()
		if err != nil {
			return err
		}
		// A missing or broken template shows before anything is typed.
		if _, err := tok.EncodeChat(append(messages, tokenizer.Message{Role: tokenizer.User, Content: "Hello"})); err != nil {
			return err
		}
		return eachLine(ctx, c, func(line string) error {
			messages = append(messages, tokenizer.Message{Role: tokenizer.User, Content: line})
			prompt, err := tok.EncodeChat(messages)
			if err != nil {
				return err
			}
			reply, err := generate(ctx, s, prompt, options, c.out)
			fmt.Fprintln(c.out)
			messages = append(messages, tokenizer.Message{Role: tokenizer.Assistant, Content: reply.text})
			return err
		})
	})
}

// eachLine visits the lines of the input that are not blank.
func eachLine(ctx context.Context, c console, visit func(line string) error) error {
	lines := bufio.NewScanner(decoded(c.input(ctx)))
	lines.Buffer(nil, math.MaxInt)
	for {
		if isTerminal(c.in) {
			fmt.Fprint(c.log, "> ")
		}
		if !lines.Scan() {
			return lines.Err()
		}
		if err := checkText("a message", lines.Text()); err != nil {
			return err
		}
		if strings.TrimSpace(lines.Text()) != "" {
			if err := visit(lines.Text()); err != nil {
				return err
			}
		}
	}
}
