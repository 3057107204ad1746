package tokenizer

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/weft-gpu/weft/gguf"
)

// bytePairs is byte-level BPE: words are spelt with a character for each byte, and merged in a listed order.
type bytePairs struct {
	*vocabulary
	pre   *preTokenizer
	ranks map[[2]string]int
}

// byteLetters spells each byte with a visible character: its own, or else the next free one from U+0100.
var byteLetters, letterBytes = func() (letters [256]rune, bytes map[rune]byte) {
	bytes = map[rune]byte{}
	spare := rune(0x100)
	for b := range letters {
		if letters[b] = rune(b); b == ' ' || !unicode.IsPrint(rune(b)) {
			letters[b], spare = spare, spare+1
		}
		bytes[letters[b]] = byte(b)
	}
	return letters, bytes
}()

func newBytePairs(m gguf.Metadata, v *vocabulary) (scheme, error) {
	pre, err := readPreTokenizer(m)
	if err != nil {
		return nil, err
	}
	merges, err := gguf.Get[[]string](m, "tokenizer.ggml.merges")
	if err != nil {
		return nil, err
	}
	s := &bytePairs{v, pre, make(map[[2]string]int, len(merges))}
	for rank := len(merges) - 1; rank >= 0; rank-- { // so that the first of two equal merges counts
		left, right, ok := strings.Cut(merges[rank], " ")
		if !ok {
			return nil, fmt.Errorf("merge %d is %.80q, which is not a pair", rank, merges[rank])
		}
		s.ranks[[2]string{left, right}] = rank
	}
	for b, letter := range byteLetters {
		if id, found := v.normal[string(letter)]; found {
			v.bytes[b] = id
		}
	}
	return s, nil
}

func (s *bytePairs) startsWithBOS() bool { return s.pre.startsWithBOS }

func (s *bytePairs) prefix() string { return "" }

func (s *bytePairs) unspell(spelling string) string {
	var text []byte
	for _, letter := range spelling {
		if b, found := letterBytes[letter]; found {
			text = append(text, b)
		} else {
			text = utf8.AppendRune(text, letter)
		}
	}
	return string(text)
}

func (s *bytePairs) encode(ids []int, text string, m *merger) []int {
	var spelling []byte
	splitWords(text, s.pre.patterns(), func(word string) {
		spelling = spelling[:0]
		for i := range len(word) {
			spelling = utf8.AppendRune(spelling, byteLetters[word[i]])
		}
		if s.pre.wholeWords {
			if id, found := s.normal[string(spelling)]; found {
				ids = append(ids, id)
				return
			}
		}
		for piece := range m.merge(string(spelling), s.rank) {
			ids = s.appendPiece(ids, piece, s)
		}
	})
	return ids
}

func (s *bytePairs) rank(pair string, middle int) (float64, bool) {
	rank, found := s.ranks[[2]string{pair[:middle], pair[middle:]}]
	return float64(rank), found
}
