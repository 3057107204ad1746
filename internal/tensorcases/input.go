package tensorcases

import (
	"math"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/tensor"
	"github.com/weft-gpu/weft/tensor/quant"
)

// Input says what an input holds: random numbers from Lo up to Hi.
type Input struct {
	Lo, Hi float64
	Type   tensor.DType // 0 for the run's
	// Rows makes Hi the first size of the first input.
	Rows bool
	// Format, if it is not 0, has the numbers rounded to it and kept in blocks.
	Format quant.Format
}

// Operand is an input of a run. Each element follows from its position, so the host,
// the device and the peer can all make any of them without a transfer.
type Operand struct {
	Input
	Shape []int
	Seed  uint32
}

func (o *Operand) settle(dtype tensor.DType, shapes Shapes) {
	if o.Format != 0 {
		o.Type = f32
	} else if o.Type == 0 {
		o.Type = dtype
	}
	if o.Rows {
		o.Hi = float64(shapes[0][0])
	}
	if o.Type == u8 && o.Lo < 0 {
		o.Lo, o.Hi = 0, o.Hi-o.Lo
	}
}

// noise is repeated in bench/peers/tensors.py.
//
//weft:func bind=seed,lo,hi,whole
func noise(seed uint32, lo, hi float64, whole bool, position int64) float64 {
	h := uint32(position) + seed*0x3c6ef372
	h = (h ^ h>>16) * 0x21f0aaad
	h = (h ^ h>>15) * 0x735a2d97
	v := lo + float64((hi-lo)*(float64(h^h>>15)/(1<<32)))
	if whole {
		return math.Floor(v)
	}
	return v
}

// Tensor makes the operand on a device.
func (o Operand) Tensor(dev *weft.Device) *tensor.Tensor {
	positions := tensor.Arange[int64](dev, 0, 1, Array{Shape: o.Shape}.Len())
	return o.Packed(tensor.Map(positions, noiseFn(o.Seed, o.Lo, o.Hi, isInteger(o.Type))).Cast(o.Type).Reshape(o.Shape...)).Compute()
}

// Packed puts x in the operand's format, if it has one.
func (o Operand) Packed(x *tensor.Tensor) *tensor.Tensor {
	if o.Format == 0 {
		return x
	}
	return x.Quantize(o.Format).Compute()
}

// Array is the operand on the host.
func (o Operand) Array() Array {
	a := Array{o.Shape, func(at []int) float64 {
		position := 0
		for axis, i := range at {
			position = position*o.Shape[axis] + i
		}
		return round(noise(o.Seed, o.Lo, o.Hi, isInteger(o.Type), int64(position)), o.Type)
	}}
	if o.Format != 0 {
		return quantized(a, o.Format)
	}
	return a
}

// round gives what a tensor of some type would hold.
func round(v float64, d tensor.DType) float64 {
	switch d {
	case f16:
		return float64(gpu.ToFloat16(float32(v)).Float32())
	case bf16:
		return float64(gpu.ToBFloat16(float32(v)).Float32())
	case f32:
		return float64(float32(v))
	case f64:
		return v
	}
	return math.Trunc(v)
}
