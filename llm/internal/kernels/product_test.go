package kernels

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gguf"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/tensor/quant"
	"github.com/weft-gpu/weft/wefttest"
)

// randomMatrix also returns the weights' values.
func randomMatrix(t testing.TB, dev *weft.Device, r *rand.Rand, kind gguf.Type, rows, depth int) (Matrix, []float32) {
	values := normals(r, rows*depth)
	var data []byte
	for i, v := range values {
		switch kind {
		case gguf.F32:
			data = binary.LittleEndian.AppendUint32(data, math.Float32bits(v))
		case gguf.F16:
			data, values[i] = binary.LittleEndian.AppendUint16(data, gpu.ToFloat16(v).Bits()), gpu.ToFloat16(v).Float32()
		case gguf.BF16:
			data, values[i] = binary.LittleEndian.AppendUint16(data, gpu.ToBFloat16(v).Bits()), gpu.ToBFloat16(v).Float32()
		}
	}
	if data != nil {
		return must(NewMatrix(kind, upload(t, dev, data...), rows, depth)), values
	}
	blockValues, blockBytes := kind.Block()
	for range rows * depth / blockValues * blockBytes / 2 { // any two bytes are a small float16, in case they are a scale
		data = binary.LittleEndian.AppendUint16(data, uint16(r.Uint32())&0x83ff|0x1400)
	}
	blocks, expanded := upload(t, dev, data...), upload(t, dev, values...)
	run(t, dev, quant.Dequantize(expanded, must(quant.Format(kind).Over(blocks))))
	return must(NewMatrix(kind, blocks, rows, depth)), download(t, expanded)
}

func products(w []float32, vectors ...[]float32) (results []float32) {
	for _, x := range vectors {
		for row := range slices.Chunk(w, len(x)) {
			results = append(results, float32(dot(row, x)))
		}
	}
	return results
}

func TestEachTypeOfWeights(t *testing.T) {
	eachMachine(t, func(t *testing.T, dev *weft.Device) {
		r := rand.New(rand.NewPCG(1, 2))
		for _, c := range []struct {
			kind  gguf.Type
			depth int
		}{{gguf.F32, 300}, {gguf.F16, 288}, {gguf.BF16, 300}, {gguf.Q4_0, 288}, {gguf.Q4_K, 512}, {gguf.Q6_K, 512}} {
			const rows = 67
			w, values := randomMatrix(t, dev, r, c.kind, rows, c.depth)
			x, y := normals(r, c.depth), normals(r, rows)
			sums, embedded := upload(t, dev, y...), upload(t, dev, x...)
			run(t, dev, Multiply(Onto(sums), w, Input{X: upload(t, dev, x...)}),
				Embed(embedded, w, 1, Text{upload[int32](t, dev, 0, 66), upload[int32](t, dev, 1)}))
			for i, p := range products(values, x) {
				y[i] += p
			}
			wantClose(t, c.kind.String(), download(t, sums), y, 1e-4)
			wantClose(t, c.kind.String()+" row", download(t, embedded), values[66*c.depth:], 0)
		}
	})
}

func newStaging(t *testing.T, dev *weft.Device, tokens, rows, depth int) Staging {
	zeros := func(n int) weft.Buffer[float32] { return upload(t, dev, make([]float32, tokens*n)...) }
	return Staging{zeros(depth), zeros(rows), zeros(1)}
}

func TestManyVectorsBeyondFloat16(t *testing.T) {
	wefttest.Each(t, func(t *testing.T, dev *weft.Device) {
		const rows, depth = 70, 288
		r := rand.New(rand.NewPCG(5, 6))
		w, values := randomMatrix(t, dev, r, gguf.F16, rows, depth)
		var vectors [][]float32
		for _, scale := range []float32{1e7, 0, 1e-9} {
			x := normals(r, depth)
			for k := range x {
				x[k] *= scale
			}
			vectors = append(vectors, x)
		}
		dst := upload(t, dev, make([]float32, 3*rows)...)
		run(t, dev, MultiplyMany(Onto(dst), w, Input{X: upload(t, dev, slices.Concat(vectors...)...)}, newStaging(t, dev, 3, rows, depth)))
		for i, x := range vectors {
			wantClose(t, "products", download(t, dst)[i*rows:][:rows], products(values, x), 1e-2)
		}
	})
}

func TestFusedProducts(t *testing.T) {
	eachMachine(t, func(t *testing.T, dev *weft.Device) {
		const rows, depth, tokens = 70, 288, 3
		r := rand.New(rand.NewPCG(3, 4))
		top, topValues := randomMatrix(t, dev, r, gguf.F16, rows, depth)
		bottom, bottomValues := randomMatrix(t, dev, r, gguf.Q8_0, rows, depth)
		x, branch, gain, branchGain, bias := normals(r, tokens*depth), normals(r, tokens*depth), normals(r, depth), normals(r, depth), normals(r, rows)
		in := Input{
			X: upload(t, dev, x...), Branch: upload(t, dev, branch...), Joined: upload(t, dev, x...),
			BranchNorm: Norm{upload(t, dev, branchGain...), epsilon}, Norm: Norm{upload(t, dev, gain...), epsilon},
		}
		var vectors [][]float32
		for at := 0; at < len(x); at += depth {
			for k, v := range normed(branch[at:at+depth], branchGain) {
				x[at+k] += v
			}
			vectors = append(vectors, normed(x[at:at+depth], gain))
		}
		firsts, seconds := products(topValues, vectors...), products(bottomValues, vectors...)

		dst := upload(t, dev, make([]float32, tokens*rows)...)
		staging := newStaging(t, dev, tokens, 2*rows, depth)
		check := func(name string, out Output, w Matrix, result func(a, b float64, row int) float64) {
			var want []float32
			for i := range firsts {
				want = append(want, float32(result(float64(firsts[i]), float64(seconds[i]), i%rows)))
			}
			for share, op := range map[float64]weft.Op{1e-4: Multiply(out, w, in), 2e-2: MultiplyMany(out, w, in, staging)} {
				run(t, dev, weft.Fill(in.Joined, 0), weft.Fill(dst, 0), op)
				wantClose(t, name, download(t, dst), want, share)
				wantClose(t, "joined", download(t, in.Joined), x, 1e-5)
			}
		}
		check("bias", Into(dst, upload(t, dev, bias...)), top, func(a, _ float64, row int) float64 { return a + float64(bias[row]) })
		check("SiLU", Gated(dst, SiLU), Stack(top, bottom), func(a, b float64, _ int) float64 { return a / (1 + math.Exp(-a)) * b })
		check("GELU", Gated(dst, GELU), Stack(top, bottom), func(a, b float64, _ int) float64 {
			return a / 2 * (1 + math.Tanh(math.Sqrt(2/math.Pi)*(a+0.044715*a*a*a))) * b
		})
	})
}

// BenchmarkMultiply times a feed-forward product of a 1B model on the default device, in bytes of weights.
func BenchmarkMultiply(b *testing.B) {
	const rows, depth = 8192, 2048
	dev := must(weft.Open())
	b.Cleanup(func() { _ = dev.Close() })
	for _, kind := range []gguf.Type{gguf.F16, gguf.Q8_0, gguf.Q4_0, gguf.Q4_K, gguf.Q6_K} {
		b.Run(kind.String(), func(b *testing.B) {
			r := rand.New(rand.NewPCG(1, 2))
			w, _ := randomMatrix(b, dev, r, kind, rows, depth)
			op := Multiply(Onto(upload(b, dev, normals(r, rows)...)), w, Input{X: upload(b, dev, normals(r, depth)...)})
			run(b, dev, op)
			values, bytes := kind.Block()
			b.SetBytes(int64(rows * depth / values * bytes))
			for b.Loop() {
				run(b, dev, op)
			}
		})
	}
}
