package main

import (
	"bufio"
	"context"
	"fmt"
	"io"

	"github.com/weft-gpu/weft/gguf"
	"github.com/weft-gpu/weft/llm/tokenizer"
)

type tokenizeCommand struct {
	fileArg
	Raw bool `help:"Take the bytes as they are: add no BOS, and find no special tokens."`
}

func (t tokenizeCommand) Run(ctx context.Context, c console) error {
	file, err := gguf.Open(t.Model)
	if err != nil {
		return err
	}
	defer file.Close()
	tok, err := tokenizer.New(file.Metadata)
	if err != nil {
		return err
	}
	ids, err := t.encode(ctx, c, tok)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(c.out)
	for i, id := range ids {
		if i > 0 {
			fmt.Fprint(out, " ")
		}
		fmt.Fprint(out, id)
	}
	fmt.Fprintln(out)
	return out.Flush()
}

func (t tokenizeCommand) encode(ctx context.Context, c console, tok *tokenizer.Tokenizer) ([]int, error) {
	if t.Raw {
		data, err := io.ReadAll(c.input(ctx))
		return tok.Encode(string(data)), err
	}
	text, err := c.readText(ctx, "-")
	return tok.WithBOS(tok.EncodeSpecial(text)), err
}
