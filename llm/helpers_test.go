package llm

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gguf"
	"github.com/weft-gpu/weft/internal/gguftest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func loadPath(t testing.TB, dev *weft.Device, path string) *Model {
	t.Helper()
	file := must(gguf.Open(path))
	defer file.Close()
	m, err := Load(t.Context(), dev, file, LoadOptions{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(m.Close)
	return m
}

// loadRandom loads a small model with random weights.
func loadRandom(t *testing.T, dev *weft.Device, architecture string) *Model {
	t.Helper()
	return loadPath(t, dev, gguftest.Model(architecture).Write(t))
}

func openCPU(t *testing.T) *weft.Device {
	dev := must(weft.Open(weft.WithName("cpu:"), weft.WithDebug()))
	t.Cleanup(func() {
		if err := dev.Close(); err != nil { // it lists what was not freed
			t.Error(err)
		}
	})
	return dev
}

func randomText(seed uint64, n int) []int {
	r, text := rand.New(rand.NewPCG(seed, 0)), make([]int, n)
	for i := range text {
		text[i] = r.IntN(gguftest.Vocabulary)
	}
	return text
}

func newSession(t testing.TB, m *Model, options SessionOptions) *Session {
	t.Helper()
	s, err := m.NewSession(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	return s
}

func generate(t *testing.T, s *Session, prompt []int, options Options) (tokens []Token) {
	t.Helper()
	for token, err := range s.Generate(t.Context(), prompt, options) {
		if err != nil {
			t.Error(err)
		}
		tokens = append(tokens, token)
	}
	return tokens
}

func squaredError(got, want []float32) float64 {
	var difference, size float64
	for i, w := range want {
		difference, size = difference+float64((got[i]-w)*(got[i]-w)), size+float64(w*w)
	}
	return difference / size
}

// wantClose allows for float16's rounding, which is far less than any mistake.
func wantClose(t *testing.T, got, want []float32) {
	t.Helper()
	if e := squaredError(got, want); len(got) != len(want) || !(e < 1e-4) {
		t.Errorf("%d logits for %d, with a squared error of %.3g", len(got), len(want), e)
	}
}

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want an error with %q", err, words)
	}
}
