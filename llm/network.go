package llm

import (
	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/llm/internal/kernels"
)

// architectures maps general.architecture to the function that describes it.
var architectures = map[string]func(l *loader) *network{
	"gemma3": gemma3,
	"llama":  llama,
	"qwen2":  qwen2,
	"qwen3":  qwen3,
}

// network is a decoder-only transformer. An architecture starts from the plain one, and says how it differs.
type network struct {
	shape
	embeddings     kernels.Matrix
	embeddingScale float32
	layers         []*layer
	outputNorm     kernels.Norm
	output         kernels.Matrix
}

type shape struct {
	width, hidden, context int
	heads                  kernels.Heads
}

// layer is attention and then a gated feed-forward step. Biases and norms may be absent.
type layer struct {
	name string // what its tensors' names start with

	attentionNorm      kernels.Norm
	qkv                kernels.Matrix
	qkvBias            weft.Buffer[float32]
	queryNorm, keyNorm kernels.Norm
	rotation           kernels.Rotation
	attention          kernels.Attention
	attentionOut       kernels.Matrix
	afterAttention     kernels.Norm

	feedNorm   kernels.Norm
	gateUp     kernels.Matrix
	activation kernels.Activation
	down       kernels.Matrix
	afterFeed  kernels.Norm
}
