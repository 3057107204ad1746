package llm

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/internal/testfiles"
	"github.com/weft-gpu/weft/wefttest"
)

// These tests compare with llama.cpp's results.

func readTestFile(t *testing.T, name string) []byte {
	t.Helper()
	return must(os.ReadFile(testfiles.Path(t, "models/"+name)))
}

func TestLogitsMatchLlamaCpp(t *testing.T) {
	for _, name := range []string{"stories260K", "stories260K-Q8_0", "llama-f16", "llama-q4_k_m", "gemma3-f16", "qwen2-f16", "qwen3-f16"} {
		t.Run(name, func(t *testing.T) {
			var want struct {
				Tokens []int
				Logits map[int][]float32
			}
			if err := json.Unmarshal(readTestFile(t, name+".logits.json"), &want); err != nil || len(want.Logits) != 3 {
				t.Fatalf("%d positions, %v", len(want.Logits), err)
			}
			wefttest.Each(t, func(t *testing.T, dev *weft.Device) {
				m := loadPath(t, dev, testfiles.Path(t, "models/"+name+".gguf"))
				// In batches of many and of few, which go round a window's ring, and by the recorded step alone.
				batches := []int{64, 20, 5, 0}
				if dev.Info().Kind == weft.Software { // it compiles the matrix kernels for seconds
					if batches = []int{manyTokens - 1}; name == "gemma3-f16" {
						batches = []int{20}
					}
				}
				for _, batch := range batches {
					s := newSession(t, m, SessionOptions{Context: 48, Batch: max(batch, 1)})
					for i := range want.Tokens {
						if want.Logits[i] == nil && batch > 0 {
							continue
						}
						if got := must(s.Logits(t.Context(), want.Tokens[:i+1])); want.Logits[i] != nil {
							wantClose(t, got, want.Logits[i])
						}
					}
				}
			})
		})
	}
}

func TestTellsTheStory(t *testing.T) {
	for _, name := range []string{"stories260K", "stories260K-Q8_0"} {
		want := strings.TrimSpace(string(readTestFile(t, name+".greedy32.txt")))
		wefttest.Each(t, func(t *testing.T, dev *weft.Device) {
			m := loadPath(t, dev, testfiles.Path(t, "models/"+name+".gguf"))
			tok, story := must(m.Tokenizer()), "Once upon a time"
			for _, token := range generate(t, newSession(t, m, SessionOptions{}), tok.WithBOS(tok.Encode(story)), Options{MaxTokens: 32}) {
				story += token.Text
			}
			if strings.TrimSpace(story) != want {
				t.Errorf("%s tells %q, want %q", name, story, want)
			}
		})
	}
}
