package tokenizer

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/weft-gpu/weft/gguf"
	"github.com/weft-gpu/weft/internal/gguftest"
)

// small makes a vocabulary's metadata from lists of each kind of token.
func small(family string, tokens map[kind][]string) gguf.Metadata {
	var spellings []string
	var kinds []int32
	var scores []float32
	for k := normal; k <= rawByte; k++ {
		for _, spelling := range tokens[k] {
			spellings, kinds, scores = append(spellings, spelling), append(kinds, int32(k)), append(scores, -float32(len(scores)))
		}
	}
	return gguf.Metadata{
		"tokenizer.ggml.model": family, "tokenizer.ggml.tokens": spellings,
		"tokenizer.ggml.token_type": kinds, "tokenizer.ggml.scores": scores,
	}
}

// smallSentencePiece scores earlier tokens higher.
func smallSentencePiece() gguf.Metadata {
	var bytes []string
	for b := range 256 {
		bytes = append(bytes, fmt.Sprintf("<0x%02X>", b))
	}
	return small("llama", map[kind][]string{
		normal:  strings.Fields("bc ab aa ▁a ▁abc <s ▁ a b c s < > é"),
		unknown: {"<unk>"}, control: {"<s>", "</s>"}, userDefined: {"\n\n", "\n\n\n"}, rawByte: bytes,
	})
}

func smallBytePairs(pre string) gguf.Metadata {
	merges := []string{"b c", "a b", "1 2", "12 3", "4 5", "6 7", "67 8", "3 4", "Ġ a"}
	words := []string{"abc"} // no merge makes it
	for _, letter := range byteLetters {
		words = append(words, string(letter))
	}
	for _, merge := range merges {
		words = append(words, strings.ReplaceAll(merge, " ", ""))
	}
	m := small("gpt2", map[kind][]string{
		normal: words, control: {"<s>", "</s>", "<|im_start|>"}, userDefined: {"<think>", "</think>", "<b>", "<|im_end|>"},
	})
	m["tokenizer.ggml.pre"], m["tokenizer.ggml.merges"] = pre, merges
	return m
}

func published(t testing.TB, name string) gguf.Metadata {
	t.Helper()
	f, err := gguf.Parse(gguftest.Unzip(t, "vocab/"+name+".gguf.gz"))
	if err != nil {
		t.Fatal(err)
	}
	return f.Metadata
}

func mustNew(t testing.TB, m gguf.Metadata) *Tokenizer {
	t.Helper()
	tok, err := New(m)
	if err != nil {
		t.Fatal(err)
	}
	return tok
}

// wantTokens compares ids with spellings that are separated by spaces.
func wantTokens(t *testing.T, tok *Tokenizer, ids []int, want string) {
	t.Helper()
	var got []string
	for _, id := range ids {
		got = append(got, tok.Spelling(id))
	}
	if !slices.Equal(got, strings.FieldsFunc(want, func(r rune) bool { return r == ' ' })) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want an error with %q", err, words)
	}
}
