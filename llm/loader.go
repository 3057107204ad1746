package llm

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gguf"
	"github.com/weft-gpu/weft/llm/internal/kernels"
)

// loader gives an architecture a file's settings and tensors. Matrices are only allocated at
// first, so that all of a file is checked before any time goes into copying it.
type loader struct {
	owner
	file         *gguf.File
	architecture string
	used         map[string]bool
	transfers    []transfer
}

type transfer struct {
	dst weft.Buffer[byte]
	src []byte
}

// part is a tensor that makes up some rows of a matrix, or some elements of a vector.
type part struct {
	name string
	rows int
}

func (l *loader) has(name string) bool {
	_, found := l.file.Tensor(name)
	return found
}

// rows is the length of a tensor's first axis.
func (l *loader) rows(name string) int {
	if t, _ := l.file.Tensor(name); len(t.Shape) > 0 && t.Shape[0] > 0 && t.Shape[0] <= maxSize {
		return t.Shape[0]
	}
	return 1
}

func (l *loader) tensor(name string, shape ...int) gguf.Tensor {
	t, found := l.file.Tensor(name)
	l.used[name] = true
	switch {
	case !found:
		l.fail("tensor %s is missing", name)
	case !slices.Equal(t.Shape, shape):
		l.fail("tensor %s has shape %v, and the file's settings call for %v", name, t.Shape, shape)
	case !kernels.Supports(t.Type), len(shape) == 1 && t.Type != gguf.F32:
		l.fail("tensor %s has type %v, which is not supported", name, t.Type)
	}
	return t
}

// floats joins vectors on the host.
func (l *loader) floats(parts ...part) (values []float32) {
	for _, p := range parts {
		if t := l.tensor(p.name, p.rows); l.err == nil {
			values = append(values, make([]float32, p.rows)...)
			_, l.err = binary.Decode(t.Data, binary.LittleEndian, values[len(values)-p.rows:])
		}
	}
	return values
}

func (l *loader) vector(parts ...part) weft.Buffer[float32] {
	return upload(&l.owner, l.floats(parts...))
}

func (l *loader) norm(name string, size int) kernels.Norm {
	return kernels.Norm{Gain: l.vector(part{name, size}), Epsilon: float32(l.positive("attention.layer_norm_rms_epsilon", required))}
}

// matrix stacks tensors. Neighbours of one type share a buffer, so that a kernel need not tell them apart.
func (l *loader) matrix(depth int, parts ...part) (m kernels.Matrix) {
	var runs [][]gguf.Tensor
	for _, p := range parts {
		t := l.tensor(p.name, p.rows, depth)
		if len(runs) == 0 || runs[len(runs)-1][0].Type != t.Type {
			runs = append(runs, nil)
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], t)
	}
	m = l.joined(depth, runs[0])
	for _, run := range runs[1:] {
		m = kernels.Stack(m, l.joined(depth, run))
	}
	return m
}

func (l *loader) joined(depth int, tensors []gguf.Tensor) (m kernels.Matrix) {
	data := allocate[byte](&l.owner, totalBytes(tensors))
	if l.err != nil {
		return m
	}
	rows, at := 0, 0
	for _, t := range tensors {
		l.transfers = append(l.transfers, transfer{data.Slice(at, at+len(t.Data)), t.Data})
		rows, at = rows+t.Shape[0], at+len(t.Data)
	}
	m, l.err = kernels.NewMatrix(tensors[0].Type, data, rows, depth)
	return m
}

// checkAllUsed refuses a variant of the architecture, which would otherwise run and be wrong.
func (l *loader) checkAllUsed() {
	for _, t := range l.file.Tensors {
		if !l.used[t.Name] {
			l.fail("tensor %.80q has no place in the %s architecture as it is supported", t.Name, l.architecture)
			return
		}
	}
}

// copyMatrices fills the matrices from the file.
func (l *loader) copyMatrices(ctx context.Context, progress func(done, total int)) {
	total := totalBytes(l.file.Tensors)
	done := total
	for _, t := range l.transfers {
		done -= len(t.src)
	}
	for _, t := range l.transfers {
		if l.check(ctx.Err()); l.err != nil {
			return
		}
		l.err, done = t.dst.Write(t.src), done+len(t.src)
		if progress != nil {
			progress(done, total)
		}
	}
}

func totalBytes(tensors []gguf.Tensor) (total int) {
	for _, t := range tensors {
		total += len(t.Data)
	}
	return total
}
