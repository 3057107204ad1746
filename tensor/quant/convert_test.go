package quant_test

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/conformance/rig"
	"github.com/weft-gpu/weft/internal/quanttest"
	"github.com/weft-gpu/weft/internal/testfiles"
	"github.com/weft-gpu/weft/tensor/quant"
)

func dequantize(t *testing.T, dev *weft.Device, blocks quant.Blocks) []float32 {
	t.Helper()
	dst := rig.Alloc[float32](t, dev, blocks.Len())
	rig.Run(t, dev, quant.Dequantize(dst, blocks))
	return rig.Read(t, dst)
}

// ggmlSample returns blocks that ggml made, and its values for them.
func ggmlSample(t *testing.T, f quant.Format) (data []byte, values []float32) {
	data, err := os.ReadFile(testfiles.Path(t, "quants/"+f.String()+".bin"))
	rig.Must(t, err)
	raw, err := os.ReadFile(testfiles.Path(t, "quants/"+f.String()+".f32"))
	rig.Must(t, err)
	values = make([]float32, len(raw)/4)
	_, err = binary.Decode(raw, binary.LittleEndian, values)
	rig.Must(t, err)
	return data, values
}

func TestDecodersMatchGGML(t *testing.T) {
	testfiles.Path(t, "quants")
	eachFormat(t, quant.Formats(), func(t *testing.T, dev *weft.Device, f quant.Format) {
		data, want := ggmlSample(t, f)
		wantBits(t, dequantize(t, dev, upload(t, dev, f, data)), want)
		wantBits(t, quanttest.Decode(f, data), want)
	})
}

func TestAnyBytesDecodeAsTheReference(t *testing.T) {
	eachFormat(t, quant.Formats(), func(t *testing.T, dev *weft.Device, f quant.Format) {
		r := rand.New(rand.NewPCG(1, 2))
		data := rig.Tabulate(301*f.BlockSize(), func(int) byte { return byte(r.Uint32()) })
		if f == quant.MXFP4 {
			for i := range 256 {
				if data[17*i] = byte(i); dev.Info().Backend == "vulkan" { // it may flush subnormals
					data[17*i] = max(byte(i), 2)
				}
			}
		}
		wantBits(t, dequantize(t, dev, upload(t, dev, f, data)), quanttest.Decode(f, data))
	})
}

func TestBlocksCanStartWithinAWord(t *testing.T) {
	eachFormat(t, []quant.Format{quant.Q4_0, quant.Q6_K, quant.MXFP4}, func(t *testing.T, dev *weft.Device, f quant.Format) {
		data := quanttest.Random(f, 5*f.BlockLen())
		whole := rig.Upload(t, dev, data)
		for _, n := range []int{0, 1, 4} {
			lo, hi := f.BlockSize(), (1+n)*f.BlockSize()
			blocks, err := f.Over(whole.Slice(lo, hi))
			rig.Must(t, err)
			wantBits(t, dequantize(t, dev, blocks), quanttest.Decode(f, data[lo:hi]))
		}
	})
}

func quantize(t *testing.T, dev *weft.Device, f quant.Format, values []float32) []byte {
	t.Helper()
	dst := upload(t, dev, f, make([]byte, len(values)/32*f.BlockSize()))
	rig.Run(t, dev, quant.Quantize(dst, elementFn(rig.Upload(t, dev, values))))
	return rig.Read(t, dst.Bytes())
}

var quantizable = []quant.Format{quant.Q8_0, quant.Q4_0}

func TestQuantizeRoundsAsTheReference(t *testing.T) {
	ties := rig.Tabulate(32, func(i int) float32 { return float32(i-16) / 2 })
	wideTies := append([]float32{127}, ties[1:]...)
	opposed := append([]float32{3, -3}, make([]float32, 30)...)
	values := slices.Concat(normals(32*500), ties, wideTies, opposed, make([]float32, 32))
	eachFormat(t, quantizable, func(t *testing.T, dev *weft.Device, f quant.Format) {
		rig.Equal(t, quantize(t, dev, f, values), quanttest.Encode(f, values))
		rig.Equal(t, quantize(t, dev, f, nil), nil)
	})
}

func TestQuantizeRestoresGGMLsBlocks(t *testing.T) {
	testfiles.Path(t, "quants")
	eachFormat(t, quantizable, func(t *testing.T, dev *weft.Device, f quant.Format) {
		data, values := ggmlSample(t, f)
		rig.Equal(t, quantize(t, dev, f, values), data)
	})
}

func TestQuantizeHidesNoNaNOrInfinity(t *testing.T) {
	values := normals(3 * 32)
	values[5], values[32], values[95] = gpu.NaN(), gpu.Inf(1), gpu.Inf(-1)
	eachFormat(t, quantizable, func(t *testing.T, dev *weft.Device, f quant.Format) {
		for i, w := range quanttest.Decode(f, quantize(t, dev, f, values)) {
			if math.Abs(float64(w)) <= math.MaxFloat32 {
				t.Fatalf("weight %d is %v", i, w)
			}
		}
	})
}

func TestBadConversionsAreErrors(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		data, floats := rig.Alloc[byte](t, dev, 400), rig.Alloc[float32](t, dev, 64)
		_, err := quant.Format(1).Over(data)
		wantError(t, err, "type 1 is not a supported")
		_, err = quant.Format(1000).Over(data)
		wantError(t, err, "type 1000 is not a supported")
		_, err = quant.Q4_0.Over(data)
		wantError(t, err, "400 bytes are not whole Q4_0 blocks of 18")
		_, err = quant.Q4_0.Over(data.Slice(1, 19))
		wantError(t, err, "Q4_0 blocks")

		blocks, err := quant.Q4_1.Over(data.Slice(0, 20))
		rig.Must(t, err)
		inPlace, err := weft.Reinterpret[float32](data.Slice(0, 128))
		rig.Must(t, err)
		wantError(t, dev.Run(quant.Dequantize(floats, blocks)), "dst has 64 elements and needs 32")
		wantError(t, dev.Run(quant.Dequantize(inPlace, blocks)), "overlap")
		wantError(t, dev.Run(quant.Dequantize(floats, quant.Blocks{})), "zero Blocks")
		wantError(t, dev.Run(quant.Quantize(blocks, elementFn(floats))), "cannot make Q4_1")
	})
}
