package llm

import (
	"math"
	"slices"

	"github.com/weft-gpu/weft/llm/internal/kernels"
)

// pairing is which elements of a head rotate together.
type pairing bool

const neighbours, halves pairing = false, true

// readRotation returns the file's rotary embedding, stretched linearly or as Llama 3.1 does it.
func readRotation(l *loader, h kernels.Heads, pairs pairing) kernels.Rotation {
	stretch := 1.0
	switch scaling := setting(l, "rope.scaling.type", "linear"); scaling {
	case "none":
	case "linear":
		stretch = l.positive("rope.scaling.factor", l.positive("rope.scale_linear", 1))
	default:
		l.fail("RoPE scaling %.80q is not supported, only none and linear", scaling)
	}
	insist[float32](l, "rope.scaling.attn_factor", 1)
	if l.err != nil {
		return kernels.Rotation{}
	}
	divisors := slices.Repeat([]float32{1}, h.Size/2)
	if l.has("rope_freqs.weight") {
		divisors = l.floats(part{"rope_freqs.weight", h.Size / 2})
	}
	for i := range divisors {
		divisors[i] *= float32(stretch)
	}
	return newRotation(l, h, pairs, l.positive("rope.freq_base", 10_000), divisors)
}

// newRotation takes a divisor for each frequency, or none.
func newRotation(l *loader, h kernels.Heads, pairs pairing, base float64, divisors []float32) kernels.Rotation {
	if l.err != nil {
		return kernels.Rotation{}
	}
	frequencies := make([]float32, h.Size/2)
	for i := range frequencies {
		frequencies[i] = float32(math.Pow(base, -2*float64(i)/float64(h.Size)))
	}
	for i, divisor := range divisors {
		frequencies[i] /= divisor
	}
	return kernels.Rotation{Frequencies: upload(&l.owner, frequencies), Halves: pairs == halves}
}
