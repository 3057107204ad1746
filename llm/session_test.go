package llm

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/wefttest"
)

// fresh computes logits on a new session, in one batch.
func fresh(t *testing.T, m *Model, text []int) []float32 {
	return must(newSession(t, m, SessionOptions{}).Logits(t.Context(), text))
}

func TestBatchesAndStepsAgree(t *testing.T) {
	text := randomText(1, 70)
	for architecture := range architectures {
		want := fresh(t, loadRandom(t, openCPU(t), architecture), text)
		wefttest.Each(t, func(t *testing.T, dev *weft.Device) {
			s := newSession(t, loadRandom(t, dev, architecture), SessionOptions{Batch: 7})
			for n := 40; n < len(text); n++ {
				must(s.Logits(t.Context(), text[:n]))
			}
			wantClose(t, must(s.Logits(t.Context(), text)), want)
		})
	}
}

func TestEachTextGetsTheLogitsOfAFreshRun(t *testing.T) {
	wefttest.Each(t, func(t *testing.T, dev *weft.Device) {
		m := loadRandom(t, dev, "gemma3")
		s, text := newSession(t, m, SessionOptions{Batch: 4}), randomText(2, 30)
		if ring, whole := s.work.caches[0].Keys.Len(), s.work.caches[1].Keys.Len(); ring != 12*32 || whole != 96*32 {
			t.Errorf("the caches have %d and %d keys' elements", ring, whole)
		}
		// The ring of 12 has the window of 8 for 5 positions before its end.
		for i, c := range []struct{ common, added, kept int }{
			{0, 20, 0}, {20, 10, 20}, {30, 0, 29}, {25, 1, 25}, {24, 1, 0}, {3, 5, 0}, {2, 88, 2},
		} {
			text = slices.Concat(text[:c.common], randomText(uint64(10+i), c.added))
			probe := s.cached
			if kept := probe.keepPrefix(text[:len(text)-1]); kept != c.kept {
				t.Errorf("%+v: kept %d", c, kept)
			}
			wantClose(t, must(s.Logits(t.Context(), text)), fresh(t, m, text))
		}
	})
}

func TestUnusedCacheIsNeverRead(t *testing.T) {
	wefttest.Each(t, func(t *testing.T, dev *weft.Device) {
		m := loadRandom(t, dev, "gemma3")
		s, nan := newSession(t, m, SessionOptions{Batch: 4}), gpu.ToFloat16(gpu.NaN())
		for _, c := range s.work.caches {
			if err := dev.Run(weft.Fill(c.Keys, nan), weft.Fill(c.Values, nan)); err != nil {
				t.Fatal(err)
			}
		}
		for _, n := range []int{1, 6, 40} {
			wantClose(t, must(s.Logits(t.Context(), randomText(3, n))), fresh(t, m, randomText(3, n)))
		}
	})
}

func idsOf(tokens []Token) (ids []int) {
	for _, token := range tokens {
		ids = append(ids, token.ID)
	}
	return ids
}

// endless generates n tokens, whatever they are.
func endless(n int) Options { return Options{MaxTokens: n, StopTokens: []int{}} }

func TestGreedyTakesTheGreatestLogit(t *testing.T) {
	wefttest.Each(t, func(t *testing.T, dev *weft.Device) {
		m := loadRandom(t, dev, "gemma3")
		s, other, text := newSession(t, m, SessionOptions{Batch: 4}), newSession(t, m, SessionOptions{}), randomText(4, 5)
		for i, token := range generate(t, s, text, endless(30)) {
			logits := must(other.Logits(t.Context(), text))
			if logits[token.ID] < slices.Max(logits)-1e-3 || (token.End == AtLimit) != (i == 29) {
				t.Fatalf("token %d is %+v", i, token)
			}
			text = append(text, token.ID)
		}
		if !slices.Equal(s.cached.tokens, text[:34]) {
			t.Errorf("the cache holds %v of %v", s.cached.tokens, text)
		}
	})
}

func TestDecodingOnlyReplays(t *testing.T) {
	wefttest.Each(t, func(t *testing.T, shared *weft.Device) {
		dev, spy := wefttest.Open(t, shared)
		s := newSession(t, loadRandom(t, dev, "gemma3"), SessionOptions{})
		if launches := s.step.Len(); launches > 2*6+2 {
			t.Errorf("a step through two layers takes %d launches", launches)
		}
		seen := 0
		for token, err := range s.Generate(t.Context(), []int{0}, endless(12)) {
			must(token, err)
			if seen++; seen == 4 {
				spy.Reset()
			}
		}
		for _, call := range spy.Calls() {
			if call.Method == wefttest.Record || call.Method == wefttest.Load {
				t.Errorf("decoding made the call %v", call)
			}
		}
	})
}

func TestSessionsShareAModel(t *testing.T) {
	wefttest.Each(t, func(t *testing.T, dev *weft.Device) {
		m := loadRandom(t, dev, "gemma3")
		var group sync.WaitGroup
		start := make(chan struct{})
		for seed := range uint64(4) {
			s, prompt := newSession(t, m, SessionOptions{}), randomText(seed, 30)
			want := generate(t, newSession(t, m, SessionOptions{}), prompt, endless(20))
			group.Go(func() {
				<-start
				if got := generate(t, s, prompt, endless(20)); !slices.Equal(got, want) {
					t.Errorf("got %v, and alone %v", got, want)
				}
			})
		}
		close(start)
		group.Wait()
	})
}

func TestSamplingOptionsTakeEffect(t *testing.T) {
	s := newSession(t, loadRandom(t, openCPU(t), "llama"), SessionOptions{})
	run := func(sampling Sampling) []int {
		options := endless(40)
		options.Sampling = sampling
		return idsOf(generate(t, s, []int{0}, options))
	}
	greedy, drawn := run(Sampling{}), run(Sampling{Temperature: 1, Seed: 1})
	if !slices.Equal(drawn, run(Sampling{Temperature: 1, Seed: 1})) || slices.Equal(drawn, run(Sampling{Temperature: 1, Seed: 2})) {
		t.Error("the seed does not decide the text")
	}
	for _, narrow := range []Sampling{{Temperature: 1, TopK: 1}, {Temperature: 1, TopP: 1e-6}, {Temperature: 1, MinP: 1}, {Temperature: 1e-20}} {
		if got := run(narrow); !slices.Equal(got, greedy) {
			t.Errorf("%+v gave %v, want %v", narrow, got, greedy)
		}
	}
	distinct := func(ids []int) int { return len(slices.Compact(slices.Sorted(slices.Values(ids)))) }
	if with := distinct(run(Sampling{RepeatPenalty: 1000})); with != 40 || distinct(greedy) == 40 {
		t.Errorf("%d tokens are distinct with a penalty, and %d without", with, distinct(greedy))
	}
}

func TestEndingEarlyLeavesTheSessionRight(t *testing.T) {
	wefttest.Each(t, func(t *testing.T, dev *weft.Device) {
		m := loadRandom(t, dev, "gemma3")
		s, prompt := newSession(t, m, SessionOptions{}), randomText(5, 10)
		ids := idsOf(generate(t, s, prompt, endless(8)))
		check := func() {
			text := slices.Concat(prompt, ids)
			wantClose(t, must(s.Logits(t.Context(), text)), fresh(t, m, text))
		}
		for token, err := range s.Generate(t.Context(), prompt, endless(0)) {
			must(token, err)
			_, err := s.Logits(t.Context(), prompt)
			wantError(t, err, "in use")
			wantError(t, s.Close(), "in use")
			break
		}
		check()

		stopped := generate(t, s, prompt, Options{StopTokens: ids[3:4]})
		if last := stopped[len(stopped)-1]; len(stopped) != slices.Index(ids, ids[3])+1 || last != (Token{ID: ids[3], End: Stopped}) {
			t.Errorf("got %v, with a stop at %d", stopped, ids[3])
		}
		check()

		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		var errs []error
		for _, err := range s.Generate(ctx, prompt, endless(0)) {
			errs = append(errs, err)
			cancel()
		}
		if len(errs) != 2 || errs[0] != nil || !errors.Is(errs[1], context.Canceled) {
			t.Errorf("got %v", errs)
		}
		check()
	})
}

// countdown is cancelled once it has been asked a number of times.
type countdown struct {
	context.Context
	left int
}

func (c *countdown) Err() error {
	if c.left--; c.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestCancellingAPromptAtAnyLayer(t *testing.T) {
	m := loadRandom(t, openCPU(t), "gemma3")
	text, other := randomText(8, 40), randomText(9, 40)
	copy(other, text[:14])
	want, wantOther := fresh(t, m, text), fresh(t, m, other)
	for left := range 9 {
		s := newSession(t, m, SessionOptions{Batch: 16})
		if _, err := s.Logits(&countdown{context.Background(), left}, text); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		if left%2 == 0 {
			wantClose(t, must(s.Logits(t.Context(), other)), wantOther)
		}
		wantClose(t, must(s.Logits(t.Context(), text)), want)
	}
}

func TestSurprises(t *testing.T) {
	wefttest.Each(t, func(t *testing.T, dev *weft.Device) {
		s, text := newSession(t, loadRandom(t, dev, "gemma3"), SessionOptions{Batch: 4}), randomText(6, 11)
		got := must(s.Surprises(t.Context(), text))
		for i, next := range text[1:] {
			logits, total := must(s.Logits(t.Context(), text[:i+1])), 0.0
			for _, logit := range logits {
				total += math.Exp(float64(logit))
			}
			if want := math.Log(total) - float64(logits[next]); math.Abs(float64(got[i])-want) > 1e-2 {
				t.Errorf("token %d: got %v, want %v", i+1, got[i], want)
			}
		}
	})
}

func lastError(s *Session, prompt []int, options Options) (tokens int, last error) {
	for _, last = range s.Generate(context.Background(), prompt, options) {
		if last == nil {
			tokens++
		}
	}
	return tokens, last
}

func TestFullContext(t *testing.T) {
	s := newSession(t, loadRandom(t, openCPU(t), "llama"), SessionOptions{Context: 8})
	for _, c := range []struct {
		prompt, limit, tokens int
		full                  bool
	}{{5, 0, 4, true}, {5, 5, 4, true}, {5, 4, 4, false}, {8, 0, 1, true}, {9, 1, 0, true}} {
		if tokens, err := lastError(s, randomText(7, c.prompt), endless(c.limit)); tokens != c.tokens || errors.Is(err, ErrContextFull) != c.full {
			t.Errorf("%+v: %d tokens, then %v", c, tokens, err)
		}
	}
}

func TestMisuse(t *testing.T) {
	m := loadRandom(t, openCPU(t), "llama")
	for words, options := range map[string]SessionOptions{"the model's 96": {Context: 97}, "context of -1": {Context: -1}, "batch of -1": {Batch: -1}} {
		_, err := m.NewSession(options)
		wantError(t, err, words)
	}
	s := newSession(t, m, SessionOptions{})
	for words, prompt := range map[string][]int{"no tokens": nil, "token 1 is 97": {0, 97}, "token 0 is -1": {-1}} {
		_, err := lastError(s, prompt, Options{})
		wantError(t, err, words)
	}
	for words, options := range map[string]Options{
		"number of tokens": {MaxTokens: -1}, "stop string": {Stop: []string{""}},
		"temperature is NaN": {Sampling: Sampling{Temperature: gpu.NaN()}}, "top-p is 2": {Sampling: Sampling{TopP: 2}}, "top-k is -1": {Sampling: Sampling{TopK: -1}},
	} {
		_, err := lastError(s, []int{0}, options)
		wantError(t, err, words)
	}
	m.Close()
	if _, err := s.Logits(t.Context(), []int{0, 1}); !errors.Is(err, weft.ErrFreed) {
		t.Errorf("got %v from a closed model", err)
	}
	if err := s.Close(); err != nil {
		t.Error(err)
	}
	_, err := s.Logits(t.Context(), []int{0})
	wantError(t, err, "closed")
}
