// Package tokenizer turns text and chats into a model's token ids, and ids back into text,
// with the vocabulary and the chat template of a GGUF file.
//
// It has SentencePiece, and byte-level BPE with the pre-tokenizers of GPT-2, Llama 3, Qwen2 and SmolLM.
package tokenizer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/weft-gpu/weft/gguf"
)

// Tokenizer is a vocabulary and its rules. It is safe to use from many goroutines.
type Tokenizer struct {
	*vocabulary
	scheme   scheme
	added    trie // the tokens that are found in a text before the rest of it is split
	addBOS   bool
	template func() (*template, error)
}

// scheme is how a family of vocabularies spells plain text.
type scheme interface {
	// encode appends the ids of a text that is not empty.
	encode(ids []int, text string, m *merger) []int
	// unspell returns the text that a normal token stands for.
	unspell(spelling string) string
	// prefix is what encode puts before a text.
	prefix() string
	// startsWithBOS is the family's habit, for files that do not say.
	startsWithBOS() bool
}

// ErrNoVocabulary is the error for a file that has no tokenizer.
var ErrNoVocabulary = errors.New("the file has no vocabulary")

// New reads the tokenizer of a file's metadata. It refuses by name any kind that it does not know.
func New(m gguf.Metadata) (*Tokenizer, error) {
	t, err := read(m)
	if err != nil {
		return nil, fmt.Errorf("tokenizer: %w", err)
	}
	return t, nil
}

var schemes = map[string]func(gguf.Metadata, *vocabulary) (scheme, error){
	"llama": newSentencePiece,
	"gpt2":  newBytePairs,
}

func read(m gguf.Metadata) (*Tokenizer, error) {
	family, err := gguf.GetOr(m, "tokenizer.ggml.model", "none")
	if err != nil || family == "none" || family == "no_vocab" {
		return nil, cmp.Or(err, ErrNoVocabulary)
	}
	newScheme, known := schemes[family]
	if !known {
		return nil, fmt.Errorf(`tokenizer.ggml.model %.80q is not supported, only "llama" (SentencePiece) and "gpt2" (byte-level BPE)`, family)
	}
	t := &Tokenizer{}
	if t.vocabulary, err = readVocabulary(m); err != nil {
		return nil, err
	}
	if t.scheme, err = newScheme(m, t.vocabulary); err != nil {
		return nil, err
	}
	for id, k := range t.kinds {
		if k.special() || k == userDefined {
			t.added.add(t.spellings[id], id)
		}
	}
	source, sourceErr := gguf.GetOr(m, TemplateKey, "")
	t.template = sync.OnceValues(func() (*template, error) { return newTemplate(t, source) })
	t.addBOS, err = gguf.GetOr(m, "tokenizer.ggml.add_bos_token", t.scheme.startsWithBOS())
	return t, cmp.Or(err, sourceErr)
}

// Len is the number of tokens. Ids are below it.
func (t *Tokenizer) Len() int { return len(t.spellings) }

// Spelling returns a token as the vocabulary writes it, such as "▁the" or "<|eot_id|>".
// It is empty for an id that is out of range.
func (t *Tokenizer) Spelling(id int) string {
	if id < 0 || id >= t.Len() {
		return ""
	}
	return t.spellings[id]
}

// Stops returns the tokens with which a model ends a text or its turn.
func (t *Tokenizer) Stops() []int { return slices.Clone(t.stops) }

// Encode returns the ids of plain text. It never gives a special token, even if the text spells one.
// The text may be any bytes. Those that the vocabulary cannot spell become its unknown token, if it has one.
func (t *Tokenizer) Encode(text string) []int {
	return t.encode(text, func(id, _ int) bool { return !t.kinds[id].special() })
}

// EncodeSpecial is [Tokenizer.Encode] for trusted text, in which special tokens are spelt out.
func (t *Tokenizer) EncodeSpecial(text string) []int {
	return t.encode(text, func(int, int) bool { return true })
}

// WithBOS returns ids as the start of a text: after the beginning-of-sequence
// token, if the model expects that and ids lacks it.
func (t *Tokenizer) WithBOS(ids []int) []int {
	if !t.addBOS || t.bos == noToken || len(ids) > 0 && ids[0] == t.bos {
		return ids
	}
	return append([]int{t.bos}, ids...)
}

// encode finds the added tokens that are allowed at their byte offsets, and has the scheme encode what lies between.
func (t *Tokenizer) encode(text string, allowed func(id, at int) bool) (ids []int) {
	var m merger
	plain := func(text string) {
		if text != "" {
			ids = t.scheme.encode(ids, text, &m)
		}
	}
	done := 0
	for at := 0; at < len(text); {
		id, length := t.added.longest(text[at:], func(id int) bool { return allowed(id, at) })
		if length > 0 {
			plain(text[done:at])
			ids, done = append(ids, id), at+length
		}
		at += max(length, 1)
	}
	plain(text[done:])
	return ids
}

// Decode returns the text of ids, without special tokens, and without the space that SentencePiece puts first.
func (t *Tokenizer) Decode(ids []int) string {
	var text strings.Builder
	starting := true
	for _, id := range ids {
		piece := t.piece(id)
		if starting {
			piece = strings.TrimPrefix(piece, t.scheme.prefix())
		}
		text.WriteString(piece)
		starting = t.Spelling(id) != "" && (t.kinds[id].special() || t.kinds[id] == userDefined)
	}
	return text.String()
}

// piece returns a token's bytes, which may be part of a character.
func (t *Tokenizer) piece(id int) string {
	spelling := t.Spelling(id)
	if spelling == "" {
		return ""
	}
	switch t.kinds[id] {
	case normal:
		return t.scheme.unspell(spelling)
	case userDefined:
		return spelling
	case rawByte:
		b, _ := parseByte(spelling)
		return string([]byte{b})
	}
	return ""
}
