package llm

import (
	"slices"
	"strings"

	"github.com/weft-gpu/weft/llm/tokenizer"
)

// transcript turns generated ids into text, up to a stop.
type transcript struct {
	stream      *tokenizer.Stream // nil for a model with no vocabulary
	stopTokens  []int
	stopStrings []string
	held        string // may be the start of a stop string
}

func newTranscript(tok *tokenizer.Tokenizer, options Options) *transcript {
	t := &transcript{stopTokens: options.StopTokens, stopStrings: options.Stop}
	if tok != nil {
		if t.stream = tok.NewStream(); t.stopTokens == nil {
			t.stopTokens = tok.Stops()
		}
	}
	return t
}

// next takes an id. If it is the last, nothing is held back.
func (t *transcript) next(id int, last bool) Token {
	token := Token{ID: id}
	if slices.Contains(t.stopTokens, id) {
		token.End, last = Stopped, true
	}
	if t.stream == nil {
		return token
	}
	text := t.held
	if token.End != Stopped {
		text += t.stream.Next(id)
	}
	if last {
		text += t.stream.Flush()
	}
	end := len(text)
	for _, stop := range t.stopStrings {
		if at := strings.Index(text, stop); at >= 0 {
			end, token.End = min(end, at), Stopped
		}
	}
	if !last && token.End != Stopped {
		end = t.undecidedFrom(text)
	}
	token.Text, t.held = text[:end], text[end:]
	return token
}

// undecidedFrom finds the longest end of a text that a stop string starts with.
func (t *transcript) undecidedFrom(text string) int {
	for at := range text {
		if slices.ContainsFunc(t.stopStrings, func(stop string) bool { return strings.HasPrefix(stop, text[at:]) }) {
			return at
		}
	}
	return len(text)
}
