package quant

import (
	"fmt"

	"github.com/weft-gpu/weft"
)

// Format is a way to pack weights into blocks. Its value is ggml's number for the type,
// as GGUF files give it.
type Format uint32

// The formats, under ggml's names.
//
//nolint:revive // Model files and their users spell them so.
const (
	Q4_0   Format = 2
	Q4_1   Format = 3
	Q5_0   Format = 6
	Q5_1   Format = 7
	Q8_0   Format = 8
	Q2_K   Format = 10
	Q3_K   Format = 11
	Q4_K   Format = 12
	Q5_K   Format = 13
	Q6_K   Format = 14
	IQ4_NL Format = 20
	IQ4_XS Format = 23
	MXFP4  Format = 39
)

type layout struct {
	name           string
	weights, bytes int
	pairing        Pairing
	decoder        func(data weft.Buffer[byte]) (weft.Func[StripFunc], error)
}

var layouts = [...]layout{
	Q4_0:   {"Q4_0", 32, 18, 1, over(decodeQ40Fn)},
	Q4_1:   {"Q4_1", 32, 20, 1, over(decodeQ41Fn)},
	Q5_0:   {"Q5_0", 32, 22, 1, over(decodeQ50Fn)},
	Q5_1:   {"Q5_1", 32, 24, 1, over(decodeQ51Fn)},
	Q8_0:   {"Q8_0", 32, 34, 1, over(decodeQ80Fn)},
	Q2_K:   {"Q2_K", 256, 84, 2, over(decodeQ2KFn)},
	Q3_K:   {"Q3_K", 256, 110, 2, over(decodeQ3KFn)},
	Q4_K:   {"Q4_K", 256, 144, 2, over(decodeQ4KFn)},
	Q5_K:   {"Q5_K", 256, 176, 2, over(decodeQ5KFn)},
	Q6_K:   {"Q6_K", 256, 210, 4, over(decodeQ6KFn)},
	IQ4_NL: {"IQ4_NL", 32, 18, 1, over(decodeIQ4NLFn)},
	IQ4_XS: {"IQ4_XS", 256, 136, 1, over(decodeIQ4XSFn)},
	MXFP4:  {"MXFP4", 32, 17, 1, over(decodeMXFP4Fn)},
}

// over lets a decoder that reads elements of type T be bound to bytes.
func over[T any](bind func(weft.Buffer[T]) weft.Func[StripFunc]) func(weft.Buffer[byte]) (weft.Func[StripFunc], error) {
	return func(data weft.Buffer[byte]) (weft.Func[StripFunc], error) {
		elements, err := weft.Reinterpret[T](data)
		return bind(elements), err
	}
}

// Formats lists every format.
func Formats() (all []Format) {
	for f := range Format(len(layouts)) {
		if f.Valid() {
			all = append(all, f)
		}
	}
	return all
}

func (f Format) layout() layout {
	if f >= Format(len(layouts)) {
		return layout{}
	}
	return layouts[f]
}

// Valid tells whether f is one of this package's formats.
func (f Format) Valid() bool { return f.layout().decoder != nil }

// String returns the format's name, such as "Q4_K".
func (f Format) String() string {
	if !f.Valid() {
		return fmt.Sprintf("Format(%d)", uint32(f))
	}
	return f.layout().name
}

// BlockLen is the number of weights in a block, 32 or 256.
func (f Format) BlockLen() int { return f.layout().weights }

// BlockSize is the number of bytes in a block.
func (f Format) BlockSize() int { return f.layout().bytes }

// Pairing tells which strips the format decodes together.
func (f Format) Pairing() Pairing { return f.layout().pairing }
