package openai

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"

	"github.com/weft-gpu/weft/llm"
	"github.com/weft-gpu/weft/llm/tokenizer"
)

// request has the fields of both endpoints. Pointers are for those whose absence does not mean zero.
type request struct {
	Prompt   json.RawMessage
	Messages []struct {
		Role    tokenizer.Role
		Content content
	}
	MaxTokens           *int `json:"max_tokens"`
	MaxCompletionTokens *int `json:"max_completion_tokens"`
	Temperature         *float32
	TopP                *float32 `json:"top_p"`
	Seed                *int64
	Stop                list
	Stream              bool
	StreamOptions       struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`

	// These are not OpenAI's, but other servers have them.
	TopK          int     `json:"top_k"`
	MinP          float32 `json:"min_p"`
	RepeatPenalty float32 `json:"repeat_penalty"`
}

const (
	maxStops, maxStopBytes  = 16, 256 // each token is compared with them all
	defaultCompletionTokens = 16      // as at OpenAI
)

func (r *request) options(chat bool) (llm.Options, error) {
	o := llm.Options{Stop: r.Stop, Sampling: llm.Sampling{
		Temperature: *cmp.Or(r.Temperature, new(float32(1))), TopK: r.TopK, TopP: *cmp.Or(r.TopP, new(float32(1))), MinP: r.MinP,
		RepeatPenalty: r.RepeatPenalty, Seed: uint64(*cmp.Or(r.Seed, new(rand.Int64()))),
	}}
	if o.TopP == 0 {
		o.TopK = 1 // the fewest tokens, where package llm would keep all
	}
	switch limit := cmp.Or(r.MaxCompletionTokens, r.MaxTokens); {
	case limit != nil && *limit < 1:
		return o, fmt.Errorf("max_tokens is %d, and must be at least 1", *limit)
	case limit != nil:
		o.MaxTokens = *limit
	case !chat:
		o.MaxTokens = defaultCompletionTokens
	}
	if len(o.Stop) > maxStops || slices.ContainsFunc(o.Stop, func(s string) bool { return len(s) > maxStopBytes }) {
		return o, fmt.Errorf("stop takes at most %d strings of %d bytes", maxStops, maxStopBytes)
	}
	return o, o.Check()
}

func (r *request) messages() (messages []tokenizer.Message) {
	for _, m := range r.Messages {
		if m.Role == "developer" {
			m.Role = tokenizer.System
		}
		messages = append(messages, tokenizer.Message{Role: m.Role, Content: string(m.Content)})
	}
	return messages
}

// prompt takes a text, which stays text, or ids, which are used as they are.
func (r *request) prompt(tok *tokenizer.Tokenizer, vocabulary int) (ids []int, err error) {
	var texts list
	if json.Unmarshal(r.Prompt, &texts) == nil && len(texts) == 1 {
		ids = tok.WithBOS(tok.Encode(texts[0]))
	} else if json.Unmarshal(r.Prompt, &ids) != nil {
		return nil, errors.New("prompt must be one string, or one list of token ids")
	}
	if len(ids) == 0 || slices.Min(ids) < 0 || slices.Max(ids) >= vocabulary {
		return nil, fmt.Errorf("prompt must have at least one token, and ids from 0 to %d", vocabulary-1)
	}
	return ids, nil
}

// list is strings, of which a lone one needs no brackets.
type list []string

func (l *list) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	return json.Unmarshal(data, (*[]string)(l))
}

// content is a string, or a list of parts that are all text.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(c))
	}
	var parts []struct{ Type, Text string }
	if err := json.Unmarshal(data, &parts); err != nil {
		return err
	}
	var text []byte
	for _, part := range parts {
		if part.Type != "text" {
			return fmt.Errorf("content of type %.80q is not supported, only text", part.Type)
		}
		text = append(text, part.Text...)
	}
	*c = content(text)
	return nil
}

// unsupported lists the fields that would change the answer, each with the value that does not.
var unsupported = []struct {
	name     string
	harmless any
}{
	{"n", 1.0}, {"best_of", 1.0}, {"echo", false}, {"suffix", ""}, {"logprobs", false},
	{"frequency_penalty", 0.0}, {"presence_penalty", 0.0}, {"logit_bias", object{}},
	{"tools", []any{}}, {"functions", []any{}}, {"response_format", object{"type": "text"}},
}

func refuseUnsupported(data []byte) error {
	var fields object
	if err := json.Unmarshal(data, &fields); err != nil {
		return err
	}
	for _, field := range unsupported {
		if value := fields[field.name]; value != nil && !reflect.DeepEqual(value, field.harmless) {
			return fmt.Errorf("%s is not supported", field.name)
		}
	}
	return nil
}
