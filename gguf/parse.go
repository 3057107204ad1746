package gguf

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
)

const (
	magic            = "GGUF"
	defaultAlignment = 32
	maxAxes          = 4
	maxValues        = math.MaxInt / 8 // so that a size in bytes is an int too
)

func parse(data []byte) (*File, error) {
	if !bytes.HasPrefix(data, []byte(magic)) {
		return nil, fmt.Errorf("not a GGUF file: it starts with %.24q", data[:min(len(data), 96)])
	}
	r := &reader{data: data, at: len(magic)}
	version := r.uint32()
	if err := cmp.Or(r.err, checkVersion(version)); err != nil {
		return nil, err
	}
	tensors, keys := r.count("tensors", 24), r.count("keys", 13)
	metadata, err := readMetadata(r, keys)
	if err != nil {
		return nil, err
	}
	alignment, err := GetOr(metadata, "general.alignment", defaultAlignment)
	if err != nil || alignment < 1 || alignment > math.MaxInt32 {
		return nil, cmp.Or(err, fmt.Errorf("general.alignment is %d", alignment))
	}
	var entries []entry
	for i := range tensors {
		e, err := readEntry(r)
		if err != nil {
			return nil, fmt.Errorf("tensor %d, %.80q: %w", i, e.Name, err)
		}
		entries = append(entries, e)
	}
	// Padding may be absent where no data follows it.
	start := min((r.at+alignment-1)/alignment*alignment, len(data))
	f := &File{Version: int(version), Metadata: metadata, byName: map[string]int{}}
	for _, e := range entries {
		if e.Data, err = e.find(data[start:], alignment); err != nil {
			return nil, fmt.Errorf("tensor %.80q: %w", e.Name, err)
		}
		if err := f.add(e.Tensor); err != nil {
			return nil, err
		}
	}
	if err := checkApart(entries); err != nil {
		return nil, err
	}
	return f, nil
}

func checkVersion(version uint32) error {
	switch swapped := bits.ReverseBytes32(version); {
	case version == 2 || version == 3:
		return nil
	case swapped == 2 || swapped == 3:
		return errors.New("big-endian files are not supported")
	}
	return fmt.Errorf("version %d is not supported, only 2 and 3", version)
}

func readMetadata(r *reader, keys int) (Metadata, error) {
	m := Metadata{}
	for i := range keys {
		key, value := r.string(), r.value()
		if _, found := m[key]; found {
			r.fail("it occurs twice")
		}
		if r.err != nil {
			return nil, fmt.Errorf("key %d, %.80q: %w", i, key, r.err)
		}
		m[key] = value
	}
	return m, r.err
}

// entry is what the header says of a tensor.
type entry struct {
	Tensor
	offset, size uint64
}

func readEntry(r *reader) (e entry, err error) {
	e.Name = r.string()
	axes := r.uint32()
	if axes > maxAxes {
		return e, fmt.Errorf("it has %d axes, and the most is %d", axes, maxAxes)
	}
	e.Shape = make([]int, axes)
	row, room := 1, uint64(maxValues)
	for i := range e.Shape {
		size := r.uint64()
		if size > room {
			return e, fmt.Errorf("an axis of %d makes it too large", size)
		}
		room /= max(size, 1)
		e.Shape[len(e.Shape)-1-i] = int(size)
		if i == 0 {
			row = int(size)
		}
	}
	e.Type, e.offset = Type(r.uint32()), r.uint64()
	blockValues, blockBytes := e.Type.Block()
	switch {
	case r.err != nil:
		return e, r.err
	case blockValues == 0:
		return e, fmt.Errorf("its block %v is unknown", e.Type)
	case row%blockValues != 0:
		return e, fmt.Errorf("rows of %d are not whole %v blocks of %d", row, e.Type, blockValues)
	}
	e.size = uint64(e.Len() / blockValues * blockBytes)
	return e, nil
}

// find returns the tensor's part of the data that follows the header.
func (e entry) find(data []byte, alignment int) ([]byte, error) {
	switch have := uint64(len(data)); {
	case e.size == 0:
		return nil, nil
	case e.offset%uint64(alignment) != 0:
		return nil, fmt.Errorf("its offset %d is not a multiple of the alignment %d", e.offset, alignment)
	case e.offset > have || e.size > have-e.offset:
		return nil, fmt.Errorf("the file is cut off: it has %d bytes of data, and this needs %d from offset %d", have, e.size, e.offset)
	}
	return slices.Clip(data[e.offset : e.offset+e.size]), nil
}

// checkApart keeps a small file from describing a huge model by using its bytes many times.
func checkApart(entries []entry) error {
	entries = slices.DeleteFunc(entries, func(e entry) bool { return e.size == 0 })
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.offset, b.offset) })
	for i := 1; i < len(entries); i++ {
		if a, b := entries[i-1], entries[i]; a.offset+a.size > b.offset {
			return fmt.Errorf("tensors %.80q and %.80q overlap", a.Name, b.Name)
		}
	}
	return nil
}
