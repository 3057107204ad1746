package tensor

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/tensor/internal/layout"
)

const (
	mostPrinted = 1000 // elements, beyond which long axes are cut
	printedEdge = 3    // positions at each end of an axis that is cut
	lineWidth   = 100
)

// String computes t and shows its type, its shape and its elements, laid out as by NumPy. Of
// over 1,000 elements, only those near the ends of each axis are shown, or read from the device.
func (t *Tensor) String() string {
	if err := t.Err(); err != nil {
		return "error: " + err.Error()
	}
	p := printer{shape: t.Shape(), cuts: t.Len() > mostPrinted}
	switch {
	case t.isScalar() && t.rank() == 0:
		return fmt.Sprintf("Scalar(%v)", *t.node.scalar)
	case t.Len() == 0:
		return fmt.Sprintf("%s%v []", t.typeName(), p.shape)
	}
	data, err := t.with(p.shown(t.view)).bytes()
	if err != nil {
		return "error: " + err.Error()
	}
	for element := range slices.Chunk(data, t.node.dtype.size()) {
		text := formatElement(t.node.dtype, element)
		p.texts, p.width = append(p.texts, text), max(p.width, len(text))
	}
	fmt.Fprintf(&p.out, "%s%v\n", t.typeName(), p.shape)
	p.print(0)
	return p.out.String()
}

// typeName is that of t's block format, if it has one.
func (t *Tensor) typeName() string {
	if f, ok := t.Quantized(); ok {
		return f.String()
	}
	return t.node.dtype.String()
}

func formatElement(d DType, b []byte) string {
	bits := binary.LittleEndian.Uint64(slices.Concat(b, make([]byte, 8)))
	var x float64
	switch d {
	case Uint8, Int64:
		return strconv.FormatInt(int64(bits), 10)
	case Int32:
		return strconv.Itoa(int(int32(bits)))
	case Float16:
		x = float64(gpu.Float16FromBits(uint16(bits)).Float32())
	case BFloat16:
		x = float64(gpu.BFloat16FromBits(uint16(bits)).Float32())
	case Float32:
		x = float64(math.Float32frombits(uint32(bits)))
	case Float64:
		x = math.Float64frombits(bits)
	}
	return strconv.FormatFloat(x, 'g', 6, 64)
}

type printer struct {
	shape []int
	cuts  bool
	texts []string // the elements that are still to be printed
	width int      // of the longest
	out   strings.Builder
}

func (p *printer) isCut(axis int) bool { return p.cuts && p.shape[axis] > 2*printedEdge }

// shown splits each axis that is cut into its two ends.
func (p *printer) shown(view layout.Layout) layout.Layout {
	ends := layout.Layout{Offset: view.Offset}
	for axis, a := range view.Axes {
		if p.isCut(axis) {
			ends.Axes = append(ends.Axes, layout.Axis{Size: 2, Stride: (a.Size - printedEdge) * a.Stride})
			a.Size = printedEdge
		}
		ends.Axes = append(ends.Axes, a)
	}
	return ends
}

// print writes the next array that has the axes from this one on.
func (p *printer) print(axis int) {
	if axis == len(p.shape) {
		fmt.Fprintf(&p.out, "%*s", p.width, p.texts[0])
		p.texts = p.texts[1:]
		return
	}
	items := p.shape[axis]
	if p.isCut(axis) {
		items = 2*printedEdge + 1
	}
	p.out.WriteByte('[')
	for i := range items {
		if i > 0 {
			p.out.WriteString(p.separator(axis, i))
		}
		if p.isCut(axis) && i == printedEdge {
			p.out.WriteString("...")
		} else {
			p.print(axis + 1)
		}
	}
	p.out.WriteByte(']')
}

// separator goes before item i of an axis.
func (p *printer) separator(axis, i int) string {
	lines, perLine := len(p.shape)-1-axis, (lineWidth-2*len(p.shape))/(p.width+1)
	if lines == 0 && i%perLine != 0 {
		return " "
	}
	return strings.Repeat("\n", max(lines, 1)) + strings.Repeat(" ", axis+1)
}
