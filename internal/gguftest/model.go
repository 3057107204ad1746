package gguftest

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/weft-gpu/weft/gguf"
)

// Vocabulary is the number of tokens in a [Model]: <s>, </s>, a space, and the 94 visible characters of ASCII.
const Vocabulary = 97

// Model returns a model of an architecture, with two small layers of random weights, a context
// of 96 and a chat template. Gemma's first layer has a window of 8.
func Model(architecture string) File {
	const layers, width, hidden, heads, kvHeads, headSize = 2, 64, 96, 4, 2, 16
	f := File{Metadata: vocabulary()}
	f.Metadata["general.architecture"] = architecture
	for key, value := range map[string]any{
		"block_count": uint32(layers), "context_length": uint32(96), "embedding_length": uint32(width), "feed_forward_length": uint32(hidden),
		"attention.head_count": uint32(heads), "attention.head_count_kv": uint32(kvHeads), "attention.layer_norm_rms_epsilon": float32(1e-5),
	} {
		f.Metadata[architecture+"."+key] = value
	}

	r := rand.New(rand.NewPCG(1, 2))
	add := func(name string, mean, spread float64, shape ...int) {
		values := make([]float32, gguf.Tensor{Shape: shape}.Len())
		for i := range values {
			values[i] = float32(mean + spread*r.NormFloat64())
		}
		f.Tensors = append(f.Tensors, Floats(name, values, shape...))
	}
	matrix := func(name string, rows, depth int) { add(name+".weight", 0, 1/math.Sqrt(float64(depth)), rows, depth) }
	norm := func(name string, size int) { add(name+"norm.weight", 1, 0.2, size) }

	matrix("token_embd", Vocabulary, width)
	matrix("output", Vocabulary, width)
	norm("output_", width)
	for i := range layers {
		layer := fmt.Sprintf("blk.%d.", i)
		for j, rows := range []int{heads * headSize, kvHeads * headSize, kvHeads * headSize} {
			name := layer + "attn_" + "qkv"[j:j+1]
			if matrix(name, rows, width); architecture == "qwen2" {
				add(name+".bias", 0, 0.5, rows)
			}
		}
		matrix(layer+"attn_output", width, heads*headSize)
		matrix(layer+"ffn_gate", hidden, width)
		matrix(layer+"ffn_up", hidden, width)
		matrix(layer+"ffn_down", width, hidden)
		norm(layer+"attn_", width)
		norm(layer+"ffn_", width)
		if architecture == "qwen3" || architecture == "gemma3" {
			norm(layer+"attn_q_", headSize)
			norm(layer+"attn_k_", headSize)
		}
		if architecture == "gemma3" {
			norm(layer+"post_attention_", width)
			norm(layer+"post_ffw_", width)
			f.Metadata["gemma3.attention.sliding_window"], f.Metadata["gemma3.attention.sliding_window_pattern"] = uint32(8), uint32(2)
		}
	}
	return f
}

func vocabulary() gguf.Metadata {
	const normal, control = 1, 3
	tokens, kinds := []string{"<s>", "</s>", "▁"}, []int32{control, control, normal}
	for c := '!'; c <= '~'; c++ {
		tokens, kinds = append(tokens, string(c)), append(kinds, normal)
	}
	return gguf.Metadata{
		"tokenizer.ggml.model": "llama", "tokenizer.ggml.tokens": tokens, "tokenizer.ggml.token_type": kinds,
		"tokenizer.ggml.add_space_prefix": false,
		"tokenizer.chat_template":         "{% for m in messages %}{{ m.role[0] }}:{{ m.content }}</s>{% endfor %}a:",
	}
}
