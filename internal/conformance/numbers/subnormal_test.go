package numbers

import (
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/conformance/rig"
	"github.com/weft-gpu/weft/internal/driver/vulkan"
)

// keepsSubnormals tells whether a device promises to. Only Vulkan's may not.
func keepsSubnormals[F gpu.Float](t *testing.T, dev *weft.Device) bool {
	if dev.Info().Backend != "vulkan" {
		return true
	}
	adapters, err := vulkan.Adapters()
	rig.Must(t, err)
	for _, adapter := range adapters {
		if dev.Name() == "vulkan: "+adapter.Model {
			opened, err := adapter.Open()
			rig.Must(t, err)
			target := opened.Limits().Target
			rig.Must(t, opened.Close())
			return byWidth[F](target.Controls32, target.Controls64).KeepSubnormals
		}
	}
	t.Fatalf("no adapter is %s", dev.Name())
	return false
}

func byWidth[F gpu.Float, T any](narrow, wide T) T {
	if reflect.TypeFor[F]().Bits() == 32 {
		return narrow
	}
	return wide
}

// tiny includes the least normal number, to which a flushed result might have rounded.
func tiny[F gpu.Float](x F) bool {
	return x != 0 && math.Abs(float64(x)) <= byWidth[F](0x1p-126, 0x1p-1022)
}

// promised leaves out the inputs that meet a subnormal, if dev may flush it.
func promised[F gpu.Float](t *testing.T, dev *weft.Device, ops family[[3]F, F], inputs [][3]F) [][3]F {
	if keepsSubnormals[F](t, dev) {
		return inputs
	}
	return slices.DeleteFunc(inputs, func(in [3]F) bool {
		_, results := evaluate(ops, in)
		return slices.ContainsFunc(append(results, in[:]...), tiny)
	})
}
