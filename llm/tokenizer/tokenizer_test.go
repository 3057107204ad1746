package tokenizer

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/weft-gpu/weft/gguf"
	"github.com/weft-gpu/weft/internal/testfiles"
)

var publishedNames = []string{"llama-spm", "gpt-2", "llama-bpe", "qwen2"}

func TestIDsMatchLlamaCpp(t *testing.T) {
	for _, name := range publishedNames {
		t.Run(name, func(t *testing.T) {
			records := func(extension, end string) []string {
				data, err := os.ReadFile(testfiles.Path(t, "vocab/"+name+extension))
				if err != nil {
					t.Fatal(err)
				}
				return strings.Split(strings.TrimSuffix(string(data), end), end)
			}
			texts, wants := records(".inp", "\n__ggml_vocab_test__\n"), records(".out", "\n")
			if len(texts) != 46 || len(wants) != 46 {
				t.Fatalf("%d texts and %d results", len(texts), len(wants))
			}
			tok := mustNew(t, published(t, name))
			for i, text := range texts {
				ids := tok.Encode(text)
				if fmt.Sprint(ids) != fmt.Sprint(strings.Fields(wants[i])) || tok.Decode(ids) != text {
					t.Errorf("%q: got %v, which is %q; want %s", text, ids, tok.Decode(ids), wants[i])
				}
			}
			checkRandomTexts(t, tok)
		})
	}
}

func TestSentencePiece(t *testing.T) {
	tok := mustNew(t, smallSentencePiece())
	for text, want := range map[string]string{
		"":            "",
		"abc":         "▁abc",     // by way of bc and ▁a
		"caaa":        "▁ c aa a", // the leftmost of equals
		"ab c":        "▁ ab ▁ c",
		"éü\xff":      "▁ é <0xC3> <0xBC> <0xFF>",
		"<s>":         "▁ <s >", // the two would merge into the special token
		"c\n\n\n\n\n": "▁ c \n\n\n \n\n",
	} {
		wantTokens(t, tok, tok.Encode(text), want)
	}
	wantTokens(t, tok, tok.WithBOS(tok.EncodeSpecial("c</s>c")), "<s> ▁ c </s> ▁ c")
	wantTokens(t, tok, tok.WithBOS(tok.EncodeSpecial("<s>c")), "<s> ▁ c")
	wantTokens(t, tok, tok.Stops(), "</s>")

	m := small("llama", map[kind][]string{normal: {"a"}, unknown: {"<unk>"}, control: {"<s>"}})
	m["tokenizer.ggml.add_space_prefix"], m["tokenizer.ggml.add_bos_token"] = false, false
	tok = mustNew(t, m)
	wantTokens(t, tok, tok.WithBOS(tok.Encode("ab")), "a <unk>")
}

func TestPreTokenizers(t *testing.T) {
	const text = "12345+678 I'LL  go\n\n  42"
	for name, want := range map[string]string{
		"gpt-2":     "12345|+|678| I|'|LL| | go|\n\n | 42",
		"llama-bpe": "123|45|+|678| I|'LL| | go|\n\n| | |42",
		"qwen2":     "1|2|3|4|5|+|6|7|8| I|'LL| | go|\n\n| | |4|2",
		"smollm":    "1|2|3|4|5|+|6|7|8| I|'|LL| | go|\n\n  |4|2",
	} {
		var words []string
		splitWords(text, preTokenizers[name].patterns(), func(word string) { words = append(words, word) })
		if got := strings.Join(words, "|"); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestBytePairs(t *testing.T) {
	tok := mustNew(t, smallBytePairs("llama-bpe"))
	wantTokens(t, tok, tok.WithBOS(tok.Encode("12345+678")), "<s> 123 45 + 678")
	wantTokens(t, tok, tok.Encode("abc abc"), "abc Ġa bc")
	wantTokens(t, tok, tok.Stops(), "</s> <|im_end|>")

	tok = mustNew(t, smallBytePairs("qwen2"))
	wantTokens(t, tok, tok.WithBOS(tok.Encode("abc12<b><s>")), "a bc 1 2 <b> < s >")
	wantTokens(t, tok, tok.EncodeSpecial("<b><s>"), "<b> <s>")
}

// randomText is made of what tokenizers stumble over.
func randomText(r *rand.Rand) string {
	parts := []string{
		" ", "  ", "\n", "\r\n", "\t", "a", "b", "c", "The", "'s", "12", "é", "日本", "🦙", "\xff", "\xe6\x97", "\x00", guard,
		"<", ">", "<s>", "</s>", "<unk>", "<0x41>", "<|im_end|>", "<|im_", "start|>", "<|eot_id|>", "<|endoftext|>", "<think>", "</think>", "<b>",
	}
	var text strings.Builder
	for range r.IntN(12) {
		text.WriteString(parts[r.IntN(len(parts))])
	}
	return text.String()
}

func checkRandomTexts(t *testing.T, tok *Tokenizer) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		text := randomText(r)
		ids := tok.Encode(text)
		if tok.Decode(ids) != text || slices.ContainsFunc(ids, func(id int) bool { return tok.kinds[id].special() }) {
			t.Fatalf("%q became %v, which is %q", text, ids, tok.Decode(ids))
		}
		var streamed, pieces string
		stream := tok.NewStream()
		for _, id := range ids {
			next := stream.Next(id)
			if !utf8.ValidString(next) {
				t.Fatalf("%q: the stream gave %q", text, next)
			}
			streamed, pieces = streamed+next, pieces+tok.piece(id)
		}
		if streamed += stream.Flush(); streamed != string([]rune(pieces)) {
			t.Fatalf("%q was streamed as %q", text, streamed)
		}
	}
}

func TestAnyTextStaysText(t *testing.T) {
	checkRandomTexts(t, mustNew(t, smallSentencePiece()))
	for name := range preTokenizers {
		checkRandomTexts(t, mustNew(t, smallBytePairs(name)))
	}
}

func TestIDsOutOfRangeHaveNoText(t *testing.T) {
	tok := mustNew(t, smallSentencePiece())
	if got := tok.Decode([]int{-1, tok.Len()}); got != "" {
		t.Errorf("got %q", got)
	}
}

// Quadratic work on any of these would outlast the test's time limit.
func TestLongRuns(t *testing.T) {
	for _, m := range []gguf.Metadata{smallSentencePiece(), smallBytePairs("llama-bpe"), smallBytePairs("smollm")} {
		tok := mustNew(t, m)
		for _, unit := range []string{"ab", "a", " ", " \n", "1", "<"} {
			if text := strings.Repeat(unit, 200_000) + "x"; tok.Decode(tok.Encode(text)) != text {
				t.Errorf("a run of %q came back changed", unit)
			}
		}
	}
}

func TestBadVocabularies(t *testing.T) {
	for _, c := range []struct {
		key   string
		value any
		words string
	}{
		{"model", "bert", `"bert" is not supported`},
		{"model", nil, "has no vocabulary"},
		{"pre", "tekken", `pre-tokenizer "tekken" is not supported`},
		{"pre", nil, "does not name its pre-tokenizer"},
		{"tokens", []int32{1}, "tokenizer.ggml.tokens holds"},
		{"token_type", []int32{1}, "token_type has 1 values"},
		{"token_type", slices.Repeat([]int32{int32(rawByte)}, 273), `marked as a byte, but is "abc"`},
		{"merges", []string{"ab"}, "not a pair"},
		{"eos_token_id", uint32(273), "eos_token_id is 273"},
		{"bos_token_id", "1", "bos_token_id holds a string"},
	} {
		m := smallBytePairs("qwen2")
		if m["tokenizer.ggml."+c.key] = c.value; c.value == nil {
			delete(m, "tokenizer.ggml."+c.key)
		}
		_, err := New(m)
		wantError(t, err, c.words)
	}
}

func BenchmarkEncode(b *testing.B) {
	prose, err := os.ReadFile("../../docs/runtime.md")
	if err != nil {
		b.Fatal(err)
	}
	for _, name := range publishedNames {
		tok := mustNew(b, published(b, name))
		for _, size := range []int{1 << 20, 10 << 20} {
			text := strings.Repeat(string(prose), size/len(prose))
			b.Run(fmt.Sprintf("%s/%dMiB", name, size>>20), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					tok.Encode(text)
				}
			})
		}
	}
}
