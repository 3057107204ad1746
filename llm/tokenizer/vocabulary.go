package tokenizer

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/weft-gpu/weft/gguf"
)

// kind is a value of tokenizer.ggml.token_type.
type kind int

const (
	normal kind = iota + 1
	unknown
	control
	userDefined // matched whole, in any text
	unused
	rawByte // spelt as <0x0A>
)

func (k kind) special() bool { return k == control || k == unknown }

const noToken = -1

// turnEnds are stop tokens that files often fail to declare, or even to mark as control tokens.
var turnEnds = []string{"<|eot_id|>", "<|eom_id|>", "<|end_of_text|>", "<|im_end|>", "<|endoftext|>", "<|end|>", "<end_of_turn>"}

type vocabulary struct {
	spellings []string
	kinds     []kind
	// normal finds the tokens that merging may give. No other kind is here, so no text can merge into one.
	normal            map[string]int
	bytes             [256]int // the token for a byte that no normal token covers
	bos, eos, unknown int
	stops             []int
}

func readVocabulary(m gguf.Metadata) (*vocabulary, error) {
	spellings, err := gguf.Get[[]string](m, "tokenizer.ggml.tokens")
	if err != nil {
		return nil, err
	}
	kinds, err := perToken(m, "tokenizer.ggml.token_type", slices.Repeat([]int{int(normal)}, len(spellings)))
	if err != nil {
		return nil, err
	}
	v := &vocabulary{spellings: spellings, kinds: make([]kind, len(kinds)), normal: make(map[string]int, len(kinds))}
	for id, k := range kinds {
		v.kinds[id] = kind(k)
	}
	if err := v.readRoles(m); err != nil {
		return nil, err
	}
	for b := range v.bytes {
		v.bytes[b] = v.unknown
	}
	for id, spelling := range spellings {
		switch v.kinds[id] {
		case normal:
			v.normal[spelling] = id
		case rawByte:
			b, ok := parseByte(spelling)
			if !ok {
				return nil, fmt.Errorf("token %d is marked as a byte, but is %.80q", id, spelling)
			}
			v.bytes[b] = id
		}
	}
	return v, nil
}

// readRoles finds the tokens that begin and end texts, and makes sure that they are special.
func (v *vocabulary) readRoles(m gguf.Metadata) (err error) {
	role := func(name string, usual int) int {
		key := "tokenizer.ggml." + name + "_token_id"
		id, getErr := gguf.GetOr(m, key, usual)
		if err = cmp.Or(err, getErr); id == noToken || getErr != nil {
			return noToken
		}
		if id < 0 || id >= len(v.spellings) {
			err = cmp.Or(err, fmt.Errorf("%s is %d, and there are %d tokens", key, id, len(v.spellings)))
			return noToken
		}
		return id
	}
	v.unknown = slices.Index(v.kinds, unknown)
	v.bos, v.eos = role("bos", v.findControl("<s>")), role("eos", v.findControl("</s>"))
	v.stops = []int{v.eos, role("eot", noToken), role("eom", noToken)}
	for id, spelling := range v.spellings {
		if strings.HasPrefix(spelling, "<") && slices.Contains(turnEnds, spelling) {
			v.stops = append(v.stops, id)
		}
	}
	slices.Sort(v.stops)
	v.stops = slices.DeleteFunc(slices.Compact(v.stops), func(id int) bool { return id == noToken })
	for _, id := range append([]int{v.bos}, v.stops...) {
		// A model may end its texts with an ordinary word or a line break, which stays one.
		if id != noToken && strings.HasPrefix(v.spellings[id], "<") && v.kinds[id] != rawByte {
			v.kinds[id] = control
		}
	}
	return err
}

func (v *vocabulary) findControl(spelling string) int {
	if id := slices.Index(v.spellings, spelling); id >= 0 && v.kinds[id] == control {
		return id
	}
	return noToken
}

// perToken reads an optional list that has a value for each token, as absent has.
func perToken[List []int | []float32](m gguf.Metadata, key string, absent List) (List, error) {
	list, err := gguf.GetOr(m, key, absent)
	if err == nil && len(list) != len(absent) {
		return nil, fmt.Errorf("%s has %d values for %d tokens", key, len(list), len(absent))
	}
	return list, err
}

func parseByte(spelling string) (b byte, ok bool) {
	digits, err := hex.DecodeString(strings.TrimSuffix(strings.TrimPrefix(spelling, "<0x"), ">"))
	if err != nil || len(digits) != 1 {
		return 0, false
	}
	return digits[0], true
}

// appendPiece appends the token that has a spelling, or else those of the bytes that it stands for.
func (v *vocabulary) appendPiece(ids []int, spelling string, s scheme) []int {
	if id, found := v.normal[spelling]; found {
		return append(ids, id)
	}
	for _, b := range []byte(s.unspell(spelling)) {
		if id := v.bytes[b]; id != noToken {
			ids = append(ids, id)
		}
	}
	return ids
}
