package llm

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gguf"
	"github.com/weft-gpu/weft/internal/gguftest"
	"github.com/weft-gpu/weft/llm/tokenizer"
	"github.com/weft-gpu/weft/wefttest"
)

func load(ctx context.Context, dev *weft.Device, f gguftest.File, options LoadOptions) error {
	m, err := Load(ctx, dev, must(gguf.Parse(f.Bytes())), options)
	if err == nil {
		m.Close()
	}
	return err
}

func tensorOf(f gguftest.File, name string) *gguf.Tensor {
	return &f.Tensors[slices.IndexFunc(f.Tensors, func(t gguf.Tensor) bool { return t.Name == name })]
}

func TestRefusesSettingsByName(t *testing.T) {
	dev := openCPU(t)
	for _, c := range []struct {
		key   string
		value any
		words string
	}{
		{"general.architecture", "mamba", `architecture "mamba" is not supported`},
		{"general.architecture", nil, "no such key: general.architecture"},
		{"tokenizer.ggml.model", "bert", `"bert" is not supported`},
		{"gemma3.rope.scaling.type", "yarn", `RoPE scaling "yarn" is not supported`},
		{"gemma3.rope.dimension_count", uint32(8), "rope.dimension_count is 8, and only 16"},
		{"gemma3.rope.freq_base", float32(-1), "rope.freq_base is -1"},
		{"gemma3.expert_count", uint32(8), "expert_count is 8"},
		{"gemma3.final_logit_softcapping", float32(30), "softcapping is 30"},
		{"gemma3.attention.layer_norm_rms_epsilon", nil, "no such key: gemma3.attention.layer_norm_rms_epsilon"},
		{"gemma3.attention.head_count", uint32(0), "head_count is 0"},
		{"gemma3.attention.head_count_kv", uint32(3), "with 3 for keys"},
		{"gemma3.attention.head_count_kv", []int32{2, 2}, "head_count_kv holds a []int32"},
		{"gemma3.attention.key_length", uint32(1 << 20), "heads of 1048576"},
		{"gemma3.attention.sliding_window_pattern", uint32(0), "pattern is 0"},
		{"gemma3.embedding_length", nil, "no such key: gemma3.embedding_length"},
		{"gemma3.embedding_length", uint64(1 << 62), "embedding_length is 4611686018427387904"},
		{"gemma3.feed_forward_length", uint32(97), "blk.0.ffn_gate.weight has shape [96 64]"},
		{"gemma3.block_count", uint32(1 << 24), "blk.2.attn_norm.weight is missing"},
		{"gemma3.block_count", uint32(1), `"blk.1.attn_q.weight" has no place`},
	} {
		f := gguftest.Model("gemma3")
		if f.Metadata[c.key] = c.value; c.value == nil {
			delete(f.Metadata, c.key)
		}
		wantError(t, load(t.Context(), dev, f, LoadOptions{}), c.words)
	}
}

func TestRefusesTensorsByName(t *testing.T) {
	dev := openCPU(t)
	for _, c := range []struct {
		name   string
		change func(t *gguf.Tensor)
		words  string
	}{
		{"output.weight", func(t *gguf.Tensor) { t.Type = gguf.I32 }, "output.weight has type I32"},
		{"output_norm.weight", func(t *gguf.Tensor) { t.Type = gguf.Q8_0 }, "output_norm.weight has type Q8_0"},
		{"token_embd.weight", func(t *gguf.Tensor) { t.Shape[0] = 0 }, "token_embd.weight has shape [0 64]"},
		{"token_embd.weight", func(t *gguf.Tensor) { t.Shape = nil }, "token_embd.weight has shape []"},
	} {
		f := gguftest.Model("llama")
		c.change(tensorOf(f, c.name))
		wantError(t, load(t.Context(), dev, f, LoadOptions{}), c.words)
	}
}

func TestProgressAndCancelling(t *testing.T) {
	dev, f := openCPU(t), gguftest.Model("qwen2")
	var reports []int
	err := load(t.Context(), dev, f, LoadOptions{Progress: func(done, total int) { reports = append(reports, done-total) }})
	if err != nil || len(reports) < 10 || !slices.IsSorted(reports) || reports[len(reports)-1] != 0 {
		t.Errorf("got %v after %v", err, reports)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if err := load(ctx, dev, f, LoadOptions{Progress: func(int, int) { cancel() }}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestLackOfMemoryGivesTheSizes(t *testing.T) {
	dev, spy := wefttest.Open(t, openCPU(t))
	exhaust := func() {
		for nth := 1; nth < 5; nth++ {
			spy.Fail(wefttest.Alloc, nth, weft.ErrOutOfMemory)
		}
	}
	f := gguftest.Model("llama")
	f.Metadata["llama.context_length"] = uint32(1 << 24)
	exhaust()
	err := load(t.Context(), dev, f, LoadOptions{})
	if wantError(t, err, "the weights need 0.28 MiB, and cpu"); !errors.Is(err, weft.ErrOutOfMemory) {
		t.Errorf("got %v", err)
	}
	spy.Reset()
	m := loadPath(t, dev, f.Write(t))
	exhaust()
	_, err = m.NewSession(SessionOptions{Context: 1 << 24})
	wantError(t, err, "a context of 16777216 needs 4.00 GiB besides")
}

func TestDamagedWeightsAreAnError(t *testing.T) {
	f := gguftest.Model("llama")
	copy(tensorOf(f, "token_embd.weight").Data[5*64*4:], bytes.Repeat([]byte{0xff}, 4)) // a NaN in token 5
	wefttest.Each(t, func(t *testing.T, dev *weft.Device) {
		m := loadPath(t, dev, f.Write(t))
		s := newSession(t, m, SessionOptions{})
		_, err := lastError(s, []int{0, 5, 6}, endless(4))
		wantError(t, err, "logits are not finite")
		wantClose(t, must(s.Logits(t.Context(), []int{0, 6, 7})), fresh(t, m, []int{0, 6, 7}))
	})
}

func TestModelWithoutVocabulary(t *testing.T) {
	f := gguftest.Model("llama")
	f.Metadata["tokenizer.ggml.model"] = "no_vocab"
	m := loadPath(t, openCPU(t), f.Write(t))
	if _, err := m.Tokenizer(); !errors.Is(err, tokenizer.ErrNoVocabulary) {
		t.Errorf("got %v", err)
	}
	if tokens := generate(t, newSession(t, m, SessionOptions{}), []int{0}, Options{MaxTokens: 3}); len(tokens) != 3 || tokens[2].Text != "" {
		t.Errorf("got %v", tokens)
	}
}

func TestStops(t *testing.T) {
	tok := must(tokenizer.New(gguftest.Model("llama").Metadata))
	for _, c := range []struct {
		text, stops, want string
		end               End
	}{
		{"ab</s>c", "", "a|b|", Stopped},
		{"aab!c", "ab!", "|a||", Stopped},
		{"abxab", "ab!", "||abx||ab", NotEnded},
		{"ab</s>", "ab!", "||ab", Stopped},
		{"xabc", "c abc", "x|||", Stopped},
	} {
		transcript, ids := newTranscript(tok, Options{Stop: strings.Fields(c.stops)}), tok.EncodeSpecial(c.text)
		var texts []string
		var token Token
		for i := 0; i < len(ids) && token.End == NotEnded; i++ {
			token = transcript.next(ids[i], i == len(ids)-1)
			texts = append(texts, token.Text)
		}
		if got := strings.Join(texts, "|"); got != c.want || token.End != c.end {
			t.Errorf("%+v: got %q, %v", c, got, token.End)
		}
	}
}
