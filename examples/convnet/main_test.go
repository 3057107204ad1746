package main

import (
	"math"
	"path/filepath"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/internal/testdev"
)

func TestAgreesWithPyTorch(t *testing.T) {
	// The last image's, as bench/peers/convnet.py prints them.
	want := []float64{0.1159799, 0.0355960, 0.1356863, 0.1097752, 0.1953639, 0.0951312, 0.1001538, 0.0506638, 0.1272012, 0.0344489}
	testdev.Each(t, func(t *testing.T, dev *weft.Device) {
		all, err := run(dev, filepath.Join(t.TempDir(), "network.safetensors"))
		if err != nil {
			t.Fatal(err)
		}
		for i, got := range all[len(all)-len(want):] {
			if !(math.Abs(float64(got)-want[i]) < 2e-6) {
				t.Errorf("class %d has probability %v, want %v", i, got, want[i])
			}
		}
	})
}
