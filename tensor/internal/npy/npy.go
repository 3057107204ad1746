// Package npy reads and writes NumPy's .npy files.
package npy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/weft-gpu/weft/tensor/internal/stored"
)

const (
	magic     = "\x93NUMPY"
	alignment = 64 // of the data, when written
	maxHeader = 1 << 20
)

// codes are NumPy's names for the types, without the byte order.
var codes = map[stored.Type]string{
	stored.Float16: "f2", stored.Float32: "f4", stored.Float64: "f8",
	stored.Int32: "i4", stored.Int64: "i8", stored.Uint8: "u1", stored.Bool: "b1",
}

// Read returns the first array in f. If the file is in Fortran order, then transposed is
// set, and a has its axes in reverse.
func Read(f stored.File) (a stored.Array, transposed bool, err error) {
	text, end, err := readHeader(f)
	if err != nil {
		return a, false, err
	}
	h, err := parseHeader(text)
	if err != nil {
		return a, false, err
	}
	t, bigEndian, err := typeOf(h.descr)
	if err != nil {
		return a, false, err
	}
	size, err := stored.Size(t, h.shape)
	if err != nil {
		return a, false, err
	}
	data, err := stored.Section(f, "its data", end, uint64(size))
	if err != nil {
		return a, false, err
	}
	if bigEndian {
		for element := range slices.Chunk(data, t.Size()) {
			slices.Reverse(element)
		}
	}
	if h.fortran {
		slices.Reverse(h.shape)
	}
	return stored.Array{Type: t, Shape: h.shape, Data: data}, h.fortran, nil
}

// readHeader returns the header's text, and where it ends.
func readHeader(f stored.File) (text string, end int64, err error) {
	const versionEnd = int64(len(magic) + 2)
	start, err := stored.Section(f, "the .npy signature", 0, uint64(versionEnd))
	if err != nil {
		return "", 0, err
	}
	major, minor := start[len(magic)], start[len(magic)+1]
	switch {
	case strings.HasPrefix(string(start), "PK\x03\x04"):
		return "", 0, errors.New("this is a zip archive, such as .npz, not a .npy file")
	case !strings.HasPrefix(string(start), magic):
		return "", 0, errors.New("this is not a .npy file")
	case major < 1 || major > 3 || minor != 0:
		return "", 0, fmt.Errorf("version %d.%d of the .npy format is not supported", major, minor)
	}
	width := int64(4)
	if major == 1 {
		width = 2
	}
	field, err := stored.Section(f, "its header's length", versionEnd, uint64(width))
	if err != nil {
		return "", 0, err
	}
	length := binary.LittleEndian.Uint32(append(field, 0, 0))
	if length > maxHeader {
		return "", 0, fmt.Errorf("a header of %d bytes is over the limit of %d", length, maxHeader)
	}
	header, err := stored.Section(f, "its header", versionEnd+width, uint64(length))
	return string(header), versionEnd + width + int64(length), err
}

func typeOf(descr string) (t stored.Type, bigEndian bool, err error) {
	for t, code := range codes {
		if order, ok := strings.CutSuffix(descr, code); ok && slices.Contains([]string{"<", ">", "|", "=", ""}, order) {
			return t, order == ">", nil
		}
	}
	return 0, false, fmt.Errorf("dtype %.40q is not supported, only float16, float32, float64, int32, int64, uint8 and bool", descr)
}

// Write writes a as version 1.0, which every NumPy reads.
func Write(w io.Writer, a stored.Array) error {
	code, ok := codes[a.Type]
	if !ok {
		return errors.New("the .npy format has no bfloat16; cast to float32, or use safetensors")
	}
	if err := a.Check(); err != nil {
		return err
	}
	order := "<"
	if a.Type.Size() == 1 {
		order = "|"
	}
	const prefix = len(magic) + 4
	text := header{descr: order + code, shape: a.Shape}.String()
	text += strings.Repeat(" ", alignment-1-(prefix+len(text))%alignment) + "\n"
	start := binary.LittleEndian.AppendUint16([]byte(magic+"\x01\x00"), uint16(len(text)))
	if _, err := w.Write(append(start, text...)); err != nil {
		return err
	}
	_, err := w.Write(a.Data)
	return err
}
