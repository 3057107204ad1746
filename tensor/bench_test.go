package tensor_test

import (
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/internal/tensorcases"
	"github.com/weft-gpu/weft/tensor"
)

// BenchmarkCompute makes and computes each case at its small size, on the default device.
// Package bench compares them with PyTorch on a GPU.
func BenchmarkCompute(b *testing.B) {
	dev, err := weft.Open()
	if err != nil {
		b.Fatal(err)
	}
	defer dev.Close()
	for _, c := range tensorcases.All() {
		if c.Small == nil {
			continue
		}
		b.Run(c.Name, func(b *testing.B) {
			var inputs []*tensor.Tensor
			for _, o := range c.Operands(c.Types[0], c.Small) {
				inputs = append(inputs, o.Tensor(dev))
			}
			for b.Loop() {
				result := c.Build(inputs).Compute()
				if result.Free(); result.Err() != nil {
					b.Fatal(result.Err())
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*inputs[0].Len()), "ns/element")
		})
	}
}
