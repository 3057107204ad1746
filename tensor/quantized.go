package tensor

import (
	"slices"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/tensor/internal/kernels"
	"github.com/weft-gpu/weft/tensor/internal/layout"
	"github.com/weft-gpu/weft/tensor/internal/packed"
	"github.com/weft-gpu/weft/tensor/quant"
)

// blocks is what a quantised node's elements are decoded from. Such a node is never in a plan:
// an operator reads the bytes itself, or else gets a decoded copy of the view that it was given.
type blocks struct {
	format quant.Format
	bytes  *Tensor // dense
}

// FromBlocks returns a quantised tensor whose elements are b's, without copying them. Its last
// axis is whole blocks. With no shape it has one axis.
//
// A quantised tensor is a Float32 tensor that is kept in a block format, as are its views.
// [MatMul], [MatMulIndexed] and [Tensor.GetRows] read the blocks themselves, and every other
// operator first decodes the view that it is given.
func FromBlocks(b quant.Blocks, shape ...int) *Tensor {
	if !b.Format().Valid() {
		return failf("the zero Blocks has no format")
	}
	if bad := misfit(b.Len(), shape); bad != nil {
		return bad
	}
	if len(shape) == 0 {
		shape = []int{b.Len()}
	}
	if bad := notWholeBlocks(b.Format(), shape); bad != nil {
		return bad
	}
	return quantized(b.Format(), FromBuffer(b.Bytes()), shape)
}

// FromBlockBytes is [FromBlocks] for a copy of data.
func FromBlockBytes(d *weft.Device, f quant.Format, data []byte, shape ...int) *Tensor {
	bytes := FromSlice(d, data)
	if bytes.err != nil {
		return bytes
	}
	b, err := f.Over(bytes.node.data)
	t := FromBlocks(b, shape...)
	if err != nil {
		t = failf("%w", err)
	}
	if t.err != nil {
		bytes.Free()
		return t
	}
	t.node.blocks.bytes = bytes // which owns them
	return t
}

// ToBlocks returns the blocks of a quantised tensor, or of a view of consecutive ones. They are
// its own memory if it is stored, and are otherwise computed into a new buffer.
func ToBlocks(t *Tensor) (quant.Blocks, error) {
	if err := t.Err(); err != nil {
		return quant.Blocks{}, err
	}
	f, ok := t.Quantized()
	if !ok {
		return quant.Blocks{}, failf("the tensor holds %v, not blocks; use Quantize", t.node.dtype).err
	}
	lo, hi := t.view.Extent()
	if !t.view.Contiguous() || lo%f.BlockLen() != 0 || hi%f.BlockLen() != 0 {
		return quant.Blocks{}, failf("the view of shape %v is not consecutive %v blocks", t.Shape(), f).err
	}
	data, err := ToBuffer[uint8](t.node.blocks.bytes)
	if err != nil {
		return quant.Blocks{}, err
	}
	return f.Over(data.Slice(lo/f.BlockLen()*f.BlockSize(), hi/f.BlockLen()*f.BlockSize()))
}

// Quantize rounds t, whose last axis is whole blocks, to Q8_0 or Q4_0 as ggml does.
// [Compute] keeps the result in that format.
func (t *Tensor) Quantize(f quant.Format) *Tensor {
	if bad := broken(t); bad != nil {
		return bad
	}
	if !f.CanQuantize() {
		return failf("cannot make %v blocks, only Q8_0 and Q4_0", f)
	}
	if bad := notWholeBlocks(f, t.Shape()); bad != nil {
		return bad
	}
	n := f.BlockLen()
	src := t.Cast(Float32).reshaped(append(t.Shape()[:t.rank()-1], t.size(-1)/n, n)...)
	bytes := operator(Uint8, []int{t.Len() / n * f.BlockSize()}, 0, func(c *call) weft.Op {
		return withBlocks(f, resultOf[byte](c), func(dst quant.Blocks) weft.Op {
			return quant.Quantize(dst, packed.InBlocksFn(valueOf[float32](c, 0, n)))
		})
	}, once(src))
	return quantized(f, bytes, t.Shape())
}

// Quantized returns t's block format, if it has one.
func (t *Tensor) Quantized() (f quant.Format, ok bool) {
	if t == nil || t.node == nil || t.node.blocks == nil {
		return 0, false
	}
	return t.node.blocks.format, true
}

func notWholeBlocks(f quant.Format, shape []int) *Tensor {
	if len(shape) == 0 || shape[len(shape)-1]%f.BlockLen() != 0 {
		return failf("the last axis of shape %v is not whole %v blocks of %d", shape, f, f.BlockLen())
	}
	return nil
}

func quantized(f quant.Format, bytes *Tensor, shape []int) *Tensor {
	if bytes.err != nil {
		return bytes
	}
	view := layout.Dense(shape...)
	return &Tensor{node: &node{dev: bytes.node.dev, dtype: Float32, count: view.Count(), blocks: &blocks{f, bytes}}, view: view}
}

// storage is what is computed to keep t.
func (t *Tensor) storage() *Tensor {
	if t.node.blocks != nil {
		return t.node.blocks.bytes
	}
	return t
}

// keptIn returns t, given what its storage has been computed into.
func (t *Tensor) keptIn(stored *Tensor) *Tensor {
	if f, ok := t.Quantized(); ok {
		return quantized(f, stored, []int{t.node.count}).with(t.view)
	}
	return stored
}

// withBlocks returns an op on some bytes as blocks.
func withBlocks(f quant.Format, data weft.Buffer[byte], op func(quant.Blocks) weft.Op) weft.Op {
	b, err := f.Over(data)
	if err != nil {
		return weft.Compose(func(*weft.Composer) error { return err })
	}
	return op(b)
}

// readBlocks is operator for float32 results, where the first input is the blocks of t.
func (t *Tensor) readBlocks(shape []int, width int, launch func(c *call, b quant.Blocks) weft.Op, others ...input) *Tensor {
	return operator(Float32, shape, width, func(c *call) weft.Op {
		data, _ := bufferOf[byte](c, 0)
		return withBlocks(t.node.blocks.format, data, func(b quant.Blocks) weft.Op { return launch(c, b) })
	}, append([]input{buffered(t.node.blocks.bytes)}, others...)...)
}

// inRuns tells whether a view's last axis is made of runs of n consecutive elements, which start at multiples of n.
func inRuns(view layout.Layout, n int) bool {
	last := len(view.Axes) - 1
	return last >= 0 && view.Axes[last].Stride == 1 && view.Axes[last].Size%n == 0 && view.Offset%n == 0 &&
		!slices.ContainsFunc(view.Axes[:last], func(a layout.Axis) bool { return a.Size > 1 && a.Stride%n != 0 })
}

// decoded returns t's elements as a tensor that is not quantised. Each is decoded once, in the order of the blocks.
func (t *Tensor) decoded() *Tensor {
	if _, ok := t.Quantized(); !ok {
		return t
	}
	distinct := t.view
	for axis, a := range t.view.Axes {
		if a.Stride == 0 {
			distinct = distinct.Sliced(axis, 0, min(a.Size, 1), 1)
		}
	}
	order, back := distinct.FastestFirst(), make([]int, t.rank())
	slices.Reverse(order)
	for i, axis := range order {
		back[axis] = i
	}
	sorted := distinct.Permuted(order)
	merged := sorted.Merged()
	width := merged.Inner().Size
	dense := t.with(merged).decode(sorted.Shape(), width, func(_ *call, at value[int64]) value[int64] { return at })
	view, _ := dense.view.Permuted(back).Broadcast(t.Shape())
	return dense.with(view)
}

// decode returns some of t's rows of a width. pick is given the numbers of t's weights, and returns those of the result's.
func (t *Tensor) decode(shape []int, width int, pick func(c *call, at value[int64]) value[int64], others ...input) *Tensor {
	return t.readBlocks(shape, width, func(c *call, b quant.Blocks) weft.Op {
		at := pick(c, kernels.PositionFn(c.index(t.view, width)))
		if width%packed.RunLen != 0 || !inRuns(t.view, packed.RunLen) {
			return generate(c, packed.WeightFn(b.Runs(), at), false)
		}
		return packed.DecodeRunsOp(weft.Grid(c.maker.count/packed.RunLen), storeOf[float32](c), b.Runs(), at, width/packed.RunLen)
	}, others...)
}

// quantizedRows is GetRows, which decodes only the rows that ids name.
func (t *Tensor) quantizedRows(ids *Tensor, shape []int, width int) *Tensor {
	return t.decode(shape, width, func(c *call, at value[int64]) value[int64] {
		return kernels.GetRowsFn(at, valueOf[int64](c, 1, ids.Len()), t.size(0))
	}, often(ids.Cast(Int64))).blame("checkRow")
}
