package kernels

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

// attentionCase is a sequence of QKV rows, and attention over it in plain Go.
type attentionCase struct {
	Attention
	halves                               bool
	qkv, frequencies, queryGain, keyGain []float32
}

func (c attentionCase) head(position, head int) []float32 {
	return c.qkv[position*c.Heads.QKV()+head*c.Heads.Size:][:c.Heads.Size]
}

func (c attentionCase) rotated(position, head int, gain []float32) []float32 {
	x := slices.Clone(c.head(position, head))
	if gain != nil {
		x = normed(x, gain)
	}
	for p, frequency := range c.frequencies {
		i, j := 2*p, 2*p+1
		if c.halves {
			i, j = p, p+len(c.frequencies)
		}
		z := complex(float64(x[i]), float64(x[j])) * cmplx.Rect(1, float64(position)*float64(frequency))
		x[i], x[j] = float32(real(z)), float32(imag(z))
	}
	return x
}

func (c attentionCase) attend(position int) (out []float32) {
	h := c.Heads
	for head := range h.Query {
		query, kv := c.rotated(position, head, c.queryGain), head*h.KV/h.Query
		sums, total := make([]float64, h.Size), 0.0
		for p := position; p >= 0 && (c.Window == 0 || p > position-c.Window); p-- {
			weight := math.Exp(float64(c.Scale) * dot(query, c.rotated(p, h.Query+kv, c.keyGain)))
			for k, v := range c.head(p, h.Query+h.KV+kv) {
				sums[k] += weight * float64(v)
			}
			total += weight
		}
		for _, sum := range sums {
			out = append(out, float32(sum/total))
		}
	}
	return out
}

func TestAttention(t *testing.T) {
	eachMachine(t, func(t *testing.T, dev *weft.Device) {
		const positions = 60
		r, h := rand.New(rand.NewPCG(5, 6)), Heads{Query: 4, KV: 2, Size: 72}
		splits := must(NewSplits(dev, h))
		defer splits.Free()
		for _, window := range []int{0, 19} {
			c := attentionCase{Attention: Attention{h, 0.1, window}, qkv: normals(r, positions*h.QKV()), frequencies: normals(r, h.Size/2)}
			slots, queryNorm, keyNorm := positions, Norm{}, Norm{}
			if window > 0 {
				slots, c.halves, c.queryGain, c.keyGain = window+20, true, normals(r, h.Size), normals(r, h.Size)
				queryNorm, keyNorm = Norm{upload(t, dev, c.queryGain...), epsilon}, Norm{upload(t, dev, c.keyGain...), epsilon}
			}
			unused := slices.Repeat([]gpu.Float16{gpu.ToFloat16(gpu.NaN())}, slots*h.KV*h.Size)
			cache, rotation := Cache{upload(t, dev, unused...), upload(t, dev, unused...)}, Rotation{upload(t, dev, c.frequencies...), c.halves}
			at := 0
			for _, n := range []int{1, 7, 1, 20, 1, 1, 13, 1, 14, 1} {
				var want []float32
				for p := range n {
					want = append(want, c.attend(at+p)...)
				}
				qkv, dst := upload(t, dev, c.qkv[at*h.QKV():][:n*h.QKV()]...), upload(t, dev, make([]float32, len(want))...)
				text := Text{Position: upload(t, dev, int32(at))}
				run(t, dev, Place(cache, qkv, h, queryNorm, keyNorm, rotation, text), Attend(dst, qkv, cache, c.Attention, splits, text))
				wantClose(t, fmt.Sprintf("window %d, %d tokens from %d", window, n, at), download(t, dst), want, 1e-2)
				if n > 10 {
					run(t, dev, weft.Fill(dst, 0), AttendMany(dst, qkv, cache, c.Attention, at))
					wantClose(t, fmt.Sprintf("window %d, many from %d", window, at), download(t, dst), want, 1e-2)
				}
				at += n
			}
		}
	})
}
