// Package gguf reads GGUF files, in which llama.cpp and its relatives store models.
//
// It reads versions 2 and 3, little-endian, with any alignment, whole or split.
// A damaged file is an error that names the cause, and reading one allocates no more
// than a small multiple of its size.
package gguf

import (
	"errors"
	"fmt"
	"os"

	"github.com/edsrzf/mmap-go"
)

// File is a model's metadata and tensors. It is safe to read from many goroutines.
type File struct {
	Version  int
	Metadata Metadata
	// Tensors are in the order in which the file lists them, and have distinct names.
	Tensors []Tensor

	byName   map[string]int
	mappings []mmap.MMap
}

// Tensor is a named array of numbers.
type Tensor struct {
	Name string
	Type Type
	// Shape is row-major, as in NumPy, which is the reverse of the file's order.
	// The last axis is a whole number of the type's blocks.
	Shape []int
	// Data is the blocks, in the file's own memory. It must not be written, nor used after Close.
	Data []byte
}

// Len is the number of values.
func (t Tensor) Len() int {
	n := 1
	for _, size := range t.Shape {
		n *= size
	}
	return n
}

// Open maps a file into memory, so it must not shrink while it is open.
// Given any part of a split model, Open reads all of them.
func Open(path string) (*File, error) {
	f, err := openPart(path)
	if err == nil {
		f, err = joinParts(f, path)
	}
	if err != nil {
		return nil, fmt.Errorf("gguf: %w", err)
	}
	return f, nil
}

// Parse reads one file that is already in memory. Its tensors share data.
func Parse(data []byte) (*File, error) {
	f, err := parse(data)
	if err != nil {
		return nil, fmt.Errorf("gguf: %w", err)
	}
	return f, nil
}

// Tensor finds a tensor by its name.
func (f *File) Tensor(name string) (t Tensor, found bool) {
	i, found := f.byName[name]
	if !found {
		return Tensor{}, false
	}
	return f.Tensors[i], true
}

// Close unmaps the file and drops its tensors. The metadata stays valid. Closing twice is harmless.
func (f *File) Close() (err error) {
	for _, m := range f.mappings {
		err = errors.Join(err, m.Unmap())
	}
	f.mappings, f.Tensors, f.byName = nil, nil, nil
	return err
}

func (f *File) add(t Tensor) error {
	if _, found := f.byName[t.Name]; found {
		return fmt.Errorf("two tensors are named %.80q", t.Name)
	}
	f.byName[t.Name] = len(f.Tensors)
	f.Tensors = append(f.Tensors, t)
	return nil
}

func openPart(path string) (*File, error) {
	data, err := mapFile(path)
	if err != nil {
		return nil, err
	}
	f, err := parse(data)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), data.Unmap())
	}
	f.mappings = append(f.mappings, data)
	return f, nil
}

func mapFile(path string) (mmap.MMap, error) {
	switch info, err := os.Stat(path); { // before opening, which would block on a pipe
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	case info.Size() == 0:
		return nil, fmt.Errorf("%s is empty", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := mmap.Map(file, mmap.RDONLY, 0)
	if err != nil {
		return nil, fmt.Errorf("mapping %s: %w", path, err)
	}
	return data, nil
}
