package quant

import (
	"fmt"

	"github.com/weft-gpu/weft"
)

// Blocks is a buffer that is read as weights in some format.
type Blocks struct {
	format Format
	data   weft.Buffer[byte]
	strips weft.Func[StripFunc]
}

// Over views data as whole blocks, without copying. It starts at an even address, unless
// the format is MXFP4, and is read fastest if it starts at a multiple of 16.
func (f Format) Over(data weft.Buffer[byte]) (Blocks, error) {
	if !f.Valid() {
		return Blocks{}, fmt.Errorf("quant: ggml's type %d is not a supported block format", uint32(f))
	}
	if data.Len()%f.BlockSize() != 0 {
		return Blocks{}, fmt.Errorf("quant: %d bytes are not whole %v blocks of %d", data.Len(), f, f.BlockSize())
	}
	strips, err := f.layout().decoder(data)
	if err != nil {
		return Blocks{}, fmt.Errorf("quant: %v blocks: %w", f, err)
	}
	return Blocks{f, data, strips}, nil
}

// Format returns the blocks' format.
func (b Blocks) Format() Format { return b.format }

// Bytes returns the buffer that holds the blocks.
func (b Blocks) Bytes() weft.Buffer[byte] { return b.data }

// Len is the number of weights.
func (b Blocks) Len() int { return b.data.Len() / max(b.format.BlockSize(), 1) * b.format.BlockLen() }

// Runs returns a function for kernels that gives the eight weights from number 8*run, bit
// for bit as ggml does.
func (b Blocks) Runs() weft.Func[func(run int) [8]float32] {
	return decodeRunFn(b.strips, b.format.Pairing())
}

//weft:func bind=strips,pairing const=pairing
func decodeRun(strips StripFunc, pairing Pairing, run int) [8]float32 {
	pair, side := pairing.locate(run >> 1)
	s := strips(0, pair, side)
	return s.Half(run & 1)
}

// StripFunc decodes side 0 or 1 of a pair of strips. Pairs are counted from the start of
// the given block, such as a row's first, and on into those that follow it.
type StripFunc = func(block, pair, side int) Strip

// PairLen is the number of weights in a pair of strips.
const PairLen = 2 * StripLen

// Strips returns the decoder itself, which serves a dot product in far fewer instructions
// than [Blocks.Runs]. A pair's strips come from the same bytes, so an item that takes both,
// with constant sides, loads them once. The format's [Pairing] says where they belong.
func (b Blocks) Strips() weft.Func[StripFunc] { return b.strips }

// Pairing is the distance, in strips, between the two of a pair. Both lie in one block.
// Kernels should take it as a const parameter.
type Pairing int

// Start returns where a side of a pair starts, in weights from the start of pair 0.
func (p Pairing) Start(pair, side int) int {
	within := pair & (int(p) - 1)
	return (2*(pair-within) + within + side*int(p)) * StripLen
}

// locate undoes Start, for a strip's number.
func (p Pairing) locate(strip int) (pair, side int) {
	// Quotients and remainders, unlike masks, show the compiler the results' ranges.
	n, gap := uint(strip), uint(p)
	return int(n/(2*gap)*gap + n%gap), int(n / gap % 2)
}
