// Package safetensors reads and writes files in that format: the length of a JSON header,
// the header, and then each tensor's bytes with no gap.
package safetensors

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/weft-gpu/weft/tensor/internal/stored"
)

const (
	lengthSize  = 8
	maxHeader   = 100_000_000 // as the format sets
	metadataKey = "__metadata__"
)

var dtypes = [...]string{
	stored.Float32: "F32", stored.Float16: "F16", stored.BFloat16: "BF16", stored.Float64: "F64",
	stored.Int32: "I32", stored.Int64: "I64", stored.Uint8: "U8", stored.Bool: "BOOL",
}

// Tensor is one of a file's tensors. Data is a function so that one at a time need be in memory.
type Tensor struct {
	Name  string
	Type  stored.Type
	Shape []int
	Data  func() ([]byte, error)
}

// placed is a tensor that lies from lo up to hi in the data.
type placed struct {
	Tensor
	lo, hi int64
}

// Read checks f's header against f, and returns its tensors in the order of their data.
func Read(f stored.File) (tensors []Tensor, metadata map[string]string, err error) {
	header, err := readHeader(f)
	if err != nil {
		return nil, nil, err
	}
	all, metadata, err := parseHeader(header)
	if err != nil {
		return nil, nil, err
	}
	slices.SortStableFunc(all, func(a, b placed) int { return cmp.Or(cmp.Compare(a.lo, b.lo), cmp.Compare(a.hi, b.hi)) })
	start, end := int64(lengthSize+len(header)), int64(0)
	for _, t := range all {
		if t.lo != end {
			return nil, nil, fmt.Errorf("tensor %.200q starts at byte %d of the data, not %d, so there is a gap or an overlap", t.Name, t.lo, end)
		}
		t.Data = func() ([]byte, error) { return stored.Section(f, "the tensor", start+t.lo, uint64(t.hi-t.lo)) }
		tensors, end = append(tensors, t.Tensor), t.hi
	}
	if has := f.Size() - start; has < end {
		return nil, nil, fmt.Errorf("the file is cut short: it has %d of the %d bytes of its data", has, end)
	} else if has > end {
		return nil, nil, fmt.Errorf("%d bytes follow the last tensor", has-end)
	}
	return tensors, metadata, nil
}

func readHeader(f stored.File) ([]byte, error) {
	start, err := stored.Section(f, "a safetensors file's start", 0, lengthSize+1)
	if err != nil {
		return nil, err
	}
	length := binary.LittleEndian.Uint64(start)
	if start[lengthSize] != '{' {
		return nil, errors.New("this is not a safetensors file")
	} else if length > maxHeader {
		return nil, fmt.Errorf("a header of %d bytes is over the limit of %d", length, maxHeader)
	}
	header, err := stored.Section(f, "its header", lengthSize, length)
	if err != nil {
		return nil, err
	} else if !utf8.Valid(header) {
		return nil, errors.New("the header is not UTF-8")
	} else if err := json.Unmarshal(header, new(json.RawMessage)); err != nil {
		return nil, fmt.Errorf("the header is damaged: %w", err)
	}
	return header, nil
}

// parseHeader takes the keys of a valid JSON object one by one, since a map would hide those that come twice.
func parseHeader(header []byte) (all []placed, metadata map[string]string, err error) {
	d, seen := json.NewDecoder(bytes.NewReader(header)), map[string]bool{}
	if _, err := d.Token(); err != nil {
		return nil, nil, err
	}
	for d.More() {
		key, err := d.Token()
		if err != nil {
			return nil, nil, err
		}
		name, _ := key.(string)
		if seen[name] {
			return nil, nil, fmt.Errorf("the header has %.200q twice", name)
		}
		if seen[name] = true; name == metadataKey {
			if err := d.Decode(&metadata); err != nil {
				return nil, nil, fmt.Errorf("the metadata is not strings by name: %w", err)
			}
			continue
		}
		t, err := parseEntry(d)
		if err != nil {
			return nil, nil, fmt.Errorf("tensor %.200q: %w", name, err)
		}
		t.Name = name
		all = append(all, t)
	}
	return all, metadata, nil
}

// entry is a tensor in the header.
type entry struct {
	DType   string  `json:"dtype"`
	Shape   numbers `json:"shape"`
	Offsets numbers `json:"data_offsets"`
}

// numbers is a short list of integers.
type numbers []int

// UnmarshalJSON refuses a long list before it takes memory, and null, which would pass for 0.
func (n *numbers) UnmarshalJSON(text []byte) error {
	if bytes.Count(text, []byte(",")) >= stored.MaxAxes || bytes.Contains(text, []byte("null")) || json.Unmarshal(text, (*[]int)(n)) != nil {
		return fmt.Errorf("%.40q is not a list of up to %d integers", text, stored.MaxAxes)
	}
	return nil
}

func parseEntry(d *json.Decoder) (placed, error) {
	var e entry
	if err := d.Decode(&e); err != nil {
		return placed{}, err
	}
	if e.DType == "" || e.Shape == nil || len(e.Offsets) != 2 {
		return placed{}, errors.New("it needs a dtype, a shape and two data_offsets")
	}
	t := slices.Index(dtypes[:], e.DType)
	if t < 0 {
		return placed{}, fmt.Errorf("dtype %.40q is not supported, only %v", e.DType, dtypes)
	}
	size, err := stored.Size(stored.Type(t), e.Shape)
	if err != nil {
		return placed{}, err
	}
	lo, hi := e.Offsets[0], e.Offsets[1]
	if lo < 0 || hi < lo || hi-lo != size {
		return placed{}, fmt.Errorf("%s of shape %v needs %d bytes, but its data_offsets are %v", e.DType, e.Shape, size, e.Offsets)
	}
	return placed{Tensor{Type: stored.Type(t), Shape: e.Shape}, int64(lo), int64(hi)}, nil
}
