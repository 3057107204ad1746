package tokenizer

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"

	"github.com/weft-gpu/weft/gguf"
)

// preTokenizer is how a family of byte-level vocabularies cuts text into words.
type preTokenizer struct {
	patterns      func() []*regexp2.Regexp // each cuts what the last left
	wholeWords    bool                     // a word that is a token is not merged from its bytes
	startsWithBOS bool
}

const (
	gpt2Words = `'(?:s|t|re|ve|m|ll|d)| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+`
	// Llama 3 and Qwen2 differ only in the digits that come between these.
	beforeDigits = `'(?:[sStTmMdD]|[rRvV][eE]|[lL][lL])|[^\r\n\p{L}\p{N}]?\p{L}+|`
	afterDigits  = `| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`
)

var (
	gpt2   = &preTokenizer{patterns: compile(gpt2Words)}
	llama3 = &preTokenizer{patterns: compile(beforeDigits + `\p{N}{1,3}` + afterDigits), wholeWords: true, startsWithBOS: true}
	qwen2  = &preTokenizer{patterns: compile(beforeDigits + `\p{N}` + afterDigits)}
	smolLM = &preTokenizer{patterns: compile(`\p{N}`, gpt2Words)}

	preTokenizers = map[string]*preTokenizer{
		"gpt-2": gpt2, "llama-bpe": llama3, "llama3": llama3, "llama-v3": llama3,
		"qwen2": qwen2, "deepseek-r1-qwen": qwen2, "smollm": smolLM,
	}
)

func compile(patterns ...string) func() []*regexp2.Regexp {
	return sync.OnceValue(func() (compiled []*regexp2.Regexp) {
		for _, pattern := range patterns {
			compiled = append(compiled, regexp2.MustCompile(pattern, regexp2.OptionMaxBacktrackingStackSize(-1)))
		}
		return compiled
	})
}

func readPreTokenizer(m gguf.Metadata) (*preTokenizer, error) {
	name, err := gguf.Get[string](m, "tokenizer.ggml.pre")
	if err != nil {
		return nil, fmt.Errorf("the file does not name its pre-tokenizer: %w", err)
	}
	pre, known := preTokenizers[name]
	if !known {
		return nil, fmt.Errorf("pre-tokenizer %.80q is not supported, only %s", name, strings.Join(slices.Sorted(maps.Keys(preTokenizers)), ", "))
	}
	return pre, nil
}

// splitWords cuts a text at both ends of every match. Invalid UTF-8 counts as punctuation, and keeps its bytes.
func splitWords(text string, patterns []*regexp2.Regexp, visit func(word string)) {
	if len(patterns) == 0 {
		visit(text)
		return
	}
	runes, done := []rune(text), 0
	cutAt := func(index int) {
		length := 0
		for ; done < index; done++ {
			_, size := utf8.DecodeRuneInString(text[length:])
			length += size
		}
		if length > 0 {
			splitWords(text[:length], patterns[1:], visit)
			text = text[length:]
		}
	}
	// Matching fails only on a timeout or a stack limit, and these patterns have neither.
	_ = patterns[0].FindRunesMatches(runes, 0, func(match regexp2.MatchView) bool {
		index, length, _ := match.GroupRange(0)
		cutAt(index)
		cutAt(index + length)
		return true
	})
	cutAt(len(runes))
}
