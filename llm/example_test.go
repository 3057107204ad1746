package llm_test

import (
	"context"
	"fmt"
	"log"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gguf"
	"github.com/weft-gpu/weft/llm"
	"github.com/weft-gpu/weft/llm/tokenizer"
)

func Example() {
	check := func(err error) {
		if err != nil {
			log.Panic(err)
		}
	}
	ctx := context.Background()
	dev, err := weft.Open()
	check(err)
	defer dev.Close()
	file, err := gguf.Open("gemma-3-1b-it-Q4_0.gguf")
	check(err)
	defer file.Close()
	model, err := llm.Load(ctx, dev, file, llm.LoadOptions{})
	check(err)
	defer model.Close()
	session, err := model.NewSession(llm.SessionOptions{})
	check(err)
	defer session.Close()

	tok, err := model.Tokenizer()
	check(err)
	prompt, err := tok.EncodeChat([]tokenizer.Message{{Role: tokenizer.User, Content: "What is a weft?"}})
	check(err)
	for token, err := range session.Generate(ctx, prompt, llm.Options{MaxTokens: 200}) {
		check(err)
		fmt.Print(token.Text)
	}
}
