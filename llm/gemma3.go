package llm

import (
	"math"

	"github.com/weft-gpu/weft/llm/internal/kernels"
)

// gemma3 norms what each step adds as well as what it takes, and gives most layers a sliding window.
// The gains in its files already include the 1 that the original adds to them.
func gemma3(l *loader) *network {
	n := plain(l, halves)
	n.embeddingScale = float32(math.Sqrt(float64(n.width)))
	window, period := l.size("attention.sliding_window", 0), l.size("attention.sliding_window_pattern", 6)
	local := newRotation(l, n.heads, halves, l.positive("rope.freq_base_swa", 10_000), nil) // never scaled
	const layersOf27B = 62
	for i, y := range n.layers {
		normHeads(l, y)
		y.afterAttention = l.norm(y.name+"post_attention_norm.weight", n.width)
		y.afterFeed = l.norm(y.name+"post_ffw_norm.weight", n.width)
		y.activation = kernels.GELU
		if window > 0 && (i+1)%period != 0 {
			y.attention.Window, y.rotation = window, local
		}
		if len(n.layers) == layersOf27B { // no key says so
			y.attention.Scale = inverseRoot(n.width / n.heads.Query)
		}
	}
	return n
}
