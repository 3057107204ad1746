package llm

import (
	"fmt"
	"math"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/llm/internal/kernels"
)

// plain reads the transformer that every architecture here has in common.
func plain(l *loader, pairs pairing) *network {
	n := &network{shape: readShape(l), embeddingScale: 1}
	vocabulary := l.rows("token_embd.weight")
	n.embeddings = l.matrix(n.width, part{"token_embd.weight", vocabulary})
	n.outputNorm, n.output = l.norm("output_norm.weight", n.width), n.embeddings
	if l.has("output.weight") {
		n.output = l.matrix(n.width, part{"output.weight", vocabulary})
	}

	rotation := readRotation(l, n.heads, pairs)
	queries, keys := n.heads.Query*n.heads.Size, n.heads.KV*n.heads.Size
	for count := l.size("block_count", required); len(n.layers) < count && l.err == nil; {
		name := fmt.Sprintf("blk.%d.", len(n.layers))
		n.layers = append(n.layers, &layer{
			name:          name,
			attentionNorm: l.norm(name+"attn_norm.weight", n.width),
			qkv:           l.matrix(n.width, part{name + "attn_q.weight", queries}, part{name + "attn_k.weight", keys}, part{name + "attn_v.weight", keys}),
			rotation:      rotation,
			attention:     kernels.Attention{Heads: n.heads, Scale: inverseRoot(n.heads.Size)},
			attentionOut:  l.matrix(queries, part{name + "attn_output.weight", n.width}),
			feedNorm:      l.norm(name+"ffn_norm.weight", n.width),
			gateUp:        l.matrix(n.width, part{name + "ffn_gate.weight", n.hidden}, part{name + "ffn_up.weight", n.hidden}),
			activation:    kernels.SiLU,
			down:          l.matrix(n.hidden, part{name + "ffn_down.weight", n.width}),
		})
	}
	return n
}

func readShape(l *loader) shape {
	insist(l, "expert_count", 0)
	insist[float32](l, "final_logit_softcapping", 0)
	s := shape{width: l.size("embedding_length", required), hidden: l.size("feed_forward_length", required), context: l.size("context_length", required)}
	h := &s.heads
	h.Query = l.size("attention.head_count", required)
	h.KV = l.size("attention.head_count_kv", h.Query)
	h.Size = l.size("attention.key_length", max(s.width/h.Query, 1))
	if h.Query%h.KV != 0 || h.Size%2 != 0 || h.Size > kernels.MaxHeadSize {
		l.fail("%d heads of %d, with %d for keys and values, are not supported", h.Query, h.Size, h.KV)
	}
	insist(l, "attention.value_length", h.Size)
	insist(l, "rope.dimension_count", h.Size)
	return s
}

// normHeads gives a layer an RMS norm of each query and key.
func normHeads(l *loader, y *layer) {
	size := y.attention.Heads.Size
	y.queryNorm, y.keyNorm = l.norm(y.name+"attn_q_norm.weight", size), l.norm(y.name+"attn_k_norm.weight", size)
}

// qkvBias reads a layer's three biases as one.
func qkvBias(l *loader, y *layer) weft.Buffer[float32] {
	h := y.attention.Heads
	return l.vector(part{y.name + "attn_q.bias", h.Query * h.Size}, part{y.name + "attn_k.bias", h.KV * h.Size}, part{y.name + "attn_v.bias", h.KV * h.Size})
}

func inverseRoot(n int) float32 { return float32(1 / math.Sqrt(float64(n))) }
