package kernels

import (
	"math"
	"slices"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/wefttest"
)

func TestPenalize(t *testing.T) {
	wefttest.Each(t, func(t *testing.T, dev *weft.Device) {
		text := Text{upload[int32](t, dev, 0, 1, 2, 1, 3), upload[int32](t, dev, 3)}
		for last, want := range map[int][]float32{3: {8, 4, -16, 8}, 99: {4, 4, -16, 8}} {
			logits := upload[float32](t, dev, 8, 8, -8, 8)
			if run(t, dev, Penalize(logits, 2, last, text)); !slices.Equal(download(t, logits), want) {
				t.Errorf("the last %d: got %v, want %v", last, download(t, logits), want)
			}
		}
	})
}

func TestDrawsFollowTheDistribution(t *testing.T) {
	probabilities := []float64{0.05, 0.4, 0.1, 0.25, 0.2}
	var logits []float32
	for _, p := range probabilities {
		logits = append(logits, float32(math.Log(p)+30))
	}
	wefttest.Each(t, func(t *testing.T, dev *weft.Device) {
		draws := 4000
		if dev.Info().Kind == weft.Software {
			draws = 200
		}
		for _, c := range []struct {
			Filter
			temperature float32
			weights     []float64
		}{
			{Filter{5, 1, 0}, 1, probabilities},
			{Filter{9, 1, 0}, 0.5, []float64{1, 64, 4, 25, 16}},
			{Filter{3, 1, 0}, 1, []float64{0, 8, 0, 5, 4}},
			{Filter{5, 0.7, 0}, 1, []float64{0, 8, 0, 5, 4}},
			{Filter{3, 0.7, 0}, 1, []float64{0, 8, 0, 5, 0}},
			{Filter{5, 1, 0.2}, 0.5, []float64{0, 64, 4, 25, 16}},
		} {
			text := Text{upload(t, dev, make([]int32, draws+1)...), upload[int32](t, dev, 0)}
			draw := must(dev.Record(AppendDrawn(text, upload(t, dev, logits...), c.Filter, c.temperature, 7)))
			run(t, dev, slices.Repeat([]weft.Op{draw.Op()}, draws)...)
			draw.Free()
			counts, total := make([]float64, len(logits)), 0.0
			for _, token := range download(t, text.Tokens)[1:] {
				counts[token]++
			}
			for _, w := range c.weights {
				total += w
			}
			for token, w := range c.weights {
				if mean := w / total * float64(draws); math.Abs(counts[token]-mean) > 4*math.Sqrt(mean*(1-w/total)) {
					t.Errorf("%+v: token %d came %v times in %d", c, token, counts[token], draws)
				}
			}
		}
	})
}
