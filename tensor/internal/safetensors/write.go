package safetensors

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/weft-gpu/weft/tensor/internal/stored"
)

// Write writes a file. Wider types come first, so that each tensor is aligned, and then names in order.
func Write(w io.Writer, tensors []Tensor, metadata map[string]string) error {
	tensors = slices.SortedFunc(slices.Values(tensors), func(a, b Tensor) int {
		return cmp.Or(cmp.Compare(b.Type.Size(), a.Type.Size()), cmp.Compare(a.Name, b.Name))
	})
	header, err := headerFor(tensors, metadata)
	if err != nil {
		return err
	}
	if _, err := w.Write(append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header...)); err != nil {
		return err
	}
	for _, t := range tensors {
		data, err := t.Data()
		if err == nil {
			err = stored.Array{Type: t.Type, Shape: t.Shape, Data: data}.Check()
		}
		if err != nil {
			return fmt.Errorf("tensor %q: %w", t.Name, err)
		}
		if _, err := w.Write(data); err != nil {
			return err
		}
	}
	return nil
}

func headerFor(tensors []Tensor, metadata map[string]string) ([]byte, error) {
	fields, end := map[string]any{}, 0
	for key, value := range metadata {
		if !utf8.ValidString(key) || !utf8.ValidString(value) { // JSON would change it
			return nil, fmt.Errorf("metadata %q is not UTF-8", key)
		}
	}
	if len(metadata) > 0 {
		fields[metadataKey] = metadata
	}
	for _, t := range tensors {
		if t.Name == metadataKey || !utf8.ValidString(t.Name) {
			return nil, fmt.Errorf("a tensor cannot be named %q", t.Name)
		} else if fields[t.Name] != nil {
			return nil, fmt.Errorf("two tensors are named %q", t.Name)
		}
		size, err := stored.Size(t.Type, t.Shape)
		if err != nil {
			return nil, fmt.Errorf("tensor %q: %w", t.Name, err)
		}
		fields[t.Name] = entry{dtypes[t.Type], append(numbers{}, t.Shape...), numbers{end, end + size}}
		end += size
	}
	header, err := json.Marshal(fields)
	if header = append(header, bytes.Repeat([]byte(" "), -len(header)&7)...); len(header) > maxHeader {
		return nil, fmt.Errorf("a header of %d bytes is over the limit of %d", len(header), maxHeader)
	}
	return header, err
}
