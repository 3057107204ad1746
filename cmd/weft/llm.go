package main

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gguf"
	"github.com/weft-gpu/weft/llm"
	"github.com/weft-gpu/weft/llm/tokenizer"
)

type llmCommand struct {
	Run        runCommand        `cmd:"" help:"Continue a text."`
	Chat       chatCommand       `cmd:"" help:"Chat, a line for each message."`
	Serve      serveCommand      `cmd:"" help:"Serve OpenAI's HTTP API."`
	Tokenize   tokenizeCommand   `cmd:"" help:"Print the token ids of the standard input."`
	Logits     logitsCommand     `cmd:"" help:"Print the logits that follow some tokens."`
	Perplexity perplexityCommand `cmd:"" help:"Measure how well the model predicts a text."`
	Bench      benchCommand      `cmd:"" help:"Time a prompt and decoding."`
	Info       infoCommand       `cmd:"" help:"Describe a file."`
}

type fileArg struct {
	Model string `arg:"" help:"A GGUF file, or any part of a split one."`
}

// modelFlags are common to the commands that run a model.
type modelFlags struct {
	fileArg
	Device  string `help:"Part of a device's name. The default is WEFT_DEVICE, or the best device." placeholder:"NAME"`
	Context int    `short:"c" help:"The most tokens in a text. The default is the model's, up to 4096." placeholder:"N"`
	Batch   int    `help:"The most tokens of a prompt that are computed together." default:"512"`

	template string // replaces the file's
}

func (f modelFlags) session() llm.SessionOptions {
	return llm.SessionOptions{Context: f.Context, Batch: f.Batch}
}

// engine is what a command runs on.
type engine struct {
	*llm.Model
	device string
}

func (f modelFlags) withModel(ctx context.Context, c console, use func(e engine) error) (err error) {
	file, err := gguf.Open(f.Model)
	if err != nil {
		return err
	}
	defer file.Close()
	if f.template != "" {
		file.Metadata[tokenizer.TemplateKey] = f.template
	}
	var choice []weft.Option
	if f.Device != "" {
		choice = append(choice, weft.WithName(f.Device))
	}
	dev, err := weft.Open(choice...)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, dev.Close()) }()

	update, end := c.progress("loading")
	model, err := llm.Load(ctx, dev, file, llm.LoadOptions{Progress: update})
	if end(); err != nil {
		return err
	}
	defer model.Close()
	if err := file.Close(); err != nil { // its pages need not stay in memory
		return err
	}
	return use(engine{model, dev.Info().Name})
}

// withSession gives the session room for some tokens, if the model has it and no flag says otherwise.
func (f modelFlags) withSession(ctx context.Context, c console, tokens int, use func(e engine, s *llm.Session) error) error {
	return f.withModel(ctx, c, func(e engine) error {
		f.Context = cmp.Or(f.Context, min(tokens, e.Context()))
		s, err := e.NewSession(f.session())
		if err != nil {
			return err
		}
		return errors.Join(use(e, s), s.Close())
	})
}

type templateFlag struct {
	Template string `help:"A Jinja chat template to use instead of the file's." placeholder:"FILE"`
}

func (t templateFlag) apply(ctx context.Context, c console, f *modelFlags) (err error) {
	if t.Template != "" {
		f.template, err = c.readText(ctx, t.Template)
	}
	return err
}

type generationFlags struct {
	MaxTokens     int      `short:"n" help:"The most tokens to generate. The default is no limit." placeholder:"N"`
	Temp          float32  `help:"The temperature; 0 takes the likeliest token." default:"0.8"`
	TopK          int      `help:"Keep this many tokens; 0 keeps all." default:"40"`
	TopP          float32  `help:"Keep the fewest tokens that have this share of the probability." default:"0.95"`
	MinP          float32  `help:"Keep the tokens with this share of the likeliest one's probability." default:"0.05"`
	RepeatPenalty float32  `help:"Divide the logits of recent tokens by this." default:"1"`
	RepeatLast    int      `help:"How many tokens are recent." default:"64"`
	Seed          *uint64  `help:"The seed for sampling. The default is random." placeholder:"N"`
	Stop          []string `help:"End at this text. Can be repeated." sep:"none" placeholder:"TEXT"`
}

func (f generationFlags) options() (llm.Options, error) {
	o := llm.Options{MaxTokens: f.MaxTokens, Stop: f.Stop, Sampling: llm.Sampling{
		Temperature: f.Temp, TopK: f.TopK, TopP: f.TopP, MinP: f.MinP,
		RepeatPenalty: f.RepeatPenalty, RepeatLast: f.RepeatLast, Seed: *cmp.Or(f.Seed, new(rand.Uint64())),
	}}
	return o, o.Check()
}
