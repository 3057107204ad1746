package quant

import (
	"errors"
	"fmt"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

// Dequantize writes each of src's weights to dst.
func Dequantize(dst weft.Buffer[float32], src Blocks) weft.Op {
	return compose("Dequantize", src, func(c *weft.Composer) error {
		if dst.Len() != src.Len() {
			return fmt.Errorf("dst has %d elements and needs %d", dst.Len(), src.Len())
		}
		if weft.Overlap(dst, src.data) {
			return errors.New("dst and src overlap")
		}
		c.Add(dequantizeOp(weft.Grid(dst.Len()/8), dst, src.Runs()))
		return nil
	})
}

//weft:kernel
func dequantize(it gpu.Item, dst []float32, runs func(run int) [8]float32) {
	for k, w := range runs(it.X()) {
		dst[8*it.X()+k] = w
	}
}

// Quantize fills dst, whose format is Q8_0 or Q4_0, with the numbers that src gives for each
// block, rounded as by ggml's reference code. A block with a NaN or an infinity has no finite weight.
func Quantize(dst Blocks, src weft.Func[func(block, k int) float32]) weft.Op {
	return compose("Quantize", dst, func(c *weft.Composer) error {
		if !dst.format.CanQuantize() {
			return fmt.Errorf("cannot make %v blocks, only Q8_0 and Q4_0", dst.format)
		}
		h, err := weft.Reinterpret[uint16](dst.data)
		if err != nil {
			return err
		}
		launch := quantizeQ80Op
		if dst.format == Q4_0 {
			launch = quantizeQ40Op
		}
		c.Add(launch(weft.Grid(dst.Len()/PairLen), h, src))
		return nil
	})
}

// CanQuantize tells whether [Quantize] makes this format.
func (f Format) CanQuantize() bool { return f == Q8_0 || f == Q4_0 }

//weft:kernel
func quantizeQ80(it gpu.Item, h []uint16, src func(block, k int) float32) {
	x, extreme := readBlock(src, it.X())
	scale, at := gpu.Abs(extreme)/127, 17*it.X()
	inverse := inverseOf(scale)
	code := func(k int) uint16 { return uint16(truncated(gpu.Round(x[k]*inverse))) & 0xff }
	h[at] = gpu.ToFloat16(scale).Bits()
	for k := range 16 {
		h[at+1+k] = code(2*k) | code(2*k+1)<<8
	}
}

//weft:kernel
func quantizeQ40(it gpu.Item, h []uint16, src func(block, k int) float32) {
	x, extreme := readBlock(src, it.X())
	scale, at := extreme/-8, 9*it.X()
	inverse := inverseOf(scale)
	code := func(k int) uint16 { return uint16(min(truncated(float32(x[k]*inverse)+8.5), 15)) }
	h[at] = gpu.ToFloat16(scale).Bits()
	for k := range 8 {
		h[at+1+k] = code(2*k) | code(2*k+16)<<4 | code(2*k+1)<<8 | code(2*k+17)<<12
	}
}

// readBlock returns a block's numbers, and the first that is furthest from 0, or a NaN among them.
func readBlock(src func(block, k int) float32, block int) (x [PairLen]float32, extreme float32) {
	for k := range x {
		x[k] = src(block, k)
		if gpu.Abs(x[k]) > gpu.Abs(extreme) || gpu.IsNaN(x[k]) {
			extreme = x[k]
		}
	}
	return x, extreme
}

// inverseOf takes a scale whose inverse could overflow for 0, which it is as a float16.
func inverseOf(scale float32) float32 {
	if gpu.Abs(scale) < 0x1p-126 {
		return 0
	}
	return 1 / scale
}

// truncated converts a NaN alike on all devices.
func truncated(x float32) int32 {
	if gpu.IsNaN(x) {
		return 0
	}
	return int32(x)
}

// compose returns the op of the exported function of that name, which works on b.
func compose(name string, b Blocks, build func(c *weft.Composer) error) weft.Op {
	return weft.Compose(func(c *weft.Composer) error {
		if !b.format.Valid() {
			return fmt.Errorf("quant.%s: the zero Blocks has no format", name)
		}
		if err := build(c); err != nil {
			return fmt.Errorf("quant.%s: %w", name, err)
		}
		return nil
	})
}
