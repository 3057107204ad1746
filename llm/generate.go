package llm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/weft-gpu/weft"
)

// Options is how a text is continued. The zero value takes the likeliest tokens until the model stops.
type Options struct {
	Sampling
	// MaxTokens is the most tokens to generate. 0 means no limit.
	MaxTokens int
	// Stop has strings that end the text, and are left out of it.
	Stop []string
	// StopTokens end the text, and are left out of it. Nil means the model's own; an empty slice means none.
	StopTokens []int
}

// Check says which option, if any, is out of its range.
func (o Options) Check() error {
	switch {
	case o.MaxTokens < 0:
		return fmt.Errorf("the number of tokens is %d, and must not be negative", o.MaxTokens)
	case slices.Contains(o.Stop, ""):
		return errors.New("a stop string is empty")
	}
	return o.Sampling.Check()
}

// Token is one step of a generated text.
type Token struct {
	ID int
	// Text is valid UTF-8. It lags while a character or a stop string may be incomplete.
	Text string
	// End is set on the last token.
	End End
}

// End is why a text ends.
type End int

// The ends.
const (
	NotEnded End = iota
	Stopped      // at a stop token or string
	AtLimit      // after MaxTokens
)

// Generate continues a prompt. The sequence ends with a token whose End is set, or with an error.
// One that matches [ErrContextFull] follows the last token that fits. Breaking out of the loop stops the work.
func (s *Session) Generate(ctx context.Context, prompt []int, options Options) iter.Seq2[Token, error] {
	return func(yield func(Token, error) bool) {
		if err := options.Check(); err != nil {
			yield(Token{}, fmt.Errorf("llm: %w", err))
			return
		}
		wanted := true
		err := s.use(ctx, prompt, func() error {
			return s.generate(ctx, prompt, options, func(t Token) bool {
				wanted = yield(t, nil)
				return wanted
			})
		})
		if err != nil && wanted {
			yield(Token{}, err)
		}
	}
}

func (s *Session) generate(ctx context.Context, prompt []int, options Options, yield func(Token) bool) error {
	choose, err := s.memory.dev.Record(options.ops(&s.work)...)
	if err != nil {
		return err
	}
	defer choose.Free()
	if err := s.prefill(ctx, prompt, nil); err != nil {
		return err
	}

	room := s.Context() + 1 - len(prompt) // the last token needs no place in the cache
	count := min(cmp.Or(options.MaxTokens, room), room)
	text := newTranscript(s.model.tokenizer, options)
	// The device has the next step while the host waits for this one, so it never waits for the host.
	var steps [2]struct {
		done *weft.Event
		id   [1]int32
	}
	submit := func(i int) {
		step, at := &steps[i%2], len(prompt)+i
		step.done = s.queue.Submit(s.step.Op(), choose.Op(), s.work.text.Tokens.Slice(at, at+1).ReadOp(step.id[:]))
	}
	submit(0)
	s.cached.add(prompt[len(prompt)-1])
	for i := range count {
		step, more := &steps[i%2], i+1 < count
		if more {
			submit(i + 1)
		}
		// Even a cancelled call waits, to learn which token the next step is putting in the cache.
		if err := step.done.Wait(context.WithoutCancel(ctx)); err != nil {
			return err
		}
		id := int(step.id[0])
		if more {
			s.cached.add(id)
		}
		token := text.next(id, !more)
		if i+1 == options.MaxTokens {
			token.End = cmp.Or(token.End, AtLimit)
		}
		if err := ctx.Err(); err != nil || !yield(token) || token.End != NotEnded {
			return err
		}
	}
	return fmt.Errorf("%w: it holds %d tokens", ErrContextFull, s.Context())
}
