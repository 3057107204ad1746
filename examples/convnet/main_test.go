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
	want := []float64{0.115980, 0.035596, 0.135686, 0.109775, 0.195364, 0.095131, 0.100154, 0.050664, 0.127201, 0.034449}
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
