package tokenizer

import (
	"cmp"
	"strings"

	"github.com/weft-gpu/weft/gguf"
)

const spaceMark = "▁"

// sentencePiece merges whichever neighbours make the token with the highest score.
type sentencePiece struct {
	*vocabulary
	scores      []float32
	spacePrefix bool
	neighbours  runePairs
}

func newSentencePiece(m gguf.Metadata, v *vocabulary) (scheme, error) {
	scores, scoresErr := perToken(m, "tokenizer.ggml.scores", make([]float32, len(v.spellings)))
	spacePrefix, prefixErr := gguf.GetOr(m, "tokenizer.ggml.add_space_prefix", true)
	s := &sentencePiece{vocabulary: v, scores: scores, spacePrefix: spacePrefix}
	for spelling := range v.normal {
		var previous rune
		for i, r := range spelling {
			if i > 0 {
				s.neighbours.add(previous, r)
			}
			previous = r
		}
	}
	return s, cmp.Or(scoresErr, prefixErr)
}

func (s *sentencePiece) startsWithBOS() bool { return true }

func (s *sentencePiece) prefix() string {
	if s.spacePrefix {
		return " "
	}
	return ""
}

func (s *sentencePiece) unspell(spelling string) string {
	return strings.ReplaceAll(spelling, spaceMark, " ")
}

// encode cuts the text between characters that no token has side by side. That
// changes no id, and keeps each merge about as short as a word.
func (s *sentencePiece) encode(ids []int, text string, m *merger) []int {
	text = strings.ReplaceAll(s.prefix()+text, " ", spaceMark)
	start, previous := 0, rune(0)
	for i, r := range text {
		if i > 0 && !s.neighbours.mayHave(previous, r) {
			ids, start = s.encodeWord(ids, text[start:i], m), i
		}
		previous = r
	}
	return s.encodeWord(ids, text[start:], m)
}

func (s *sentencePiece) encodeWord(ids []int, word string, m *merger) []int {
	for piece := range m.merge(word, s.rank) {
		ids = s.appendPiece(ids, piece, s)
	}
	return ids
}

func (s *sentencePiece) rank(pair string, _ int) (float64, bool) {
	id, found := s.normal[pair]
	if !found {
		return 0, false
	}
	return -float64(s.scores[id]), true
}

// runePairs is a set of hashes, so it may claim a pair that was never added.
type runePairs [1 << pairHashBits / 64]uint64

const pairHashBits = 22

func pairHash(a, b rune) uint64 {
	return (uint64(a)<<32 | uint64(b)) * 0x9E3779B97F4A7C15 >> (64 - pairHashBits)
}

func (p *runePairs) add(a, b rune) {
	h := pairHash(a, b)
	p[h/64] |= 1 << (h % 64)
}

func (p *runePairs) mayHave(a, b rune) bool {
	h := pairHash(a, b)
	return p[h/64]>>(h%64)&1 != 0
}
