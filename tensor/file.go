package tensor

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/tensor/internal/npy"
	"github.com/weft-gpu/weft/tensor/internal/safetensors"
	"github.com/weft-gpu/weft/tensor/internal/stored"
)

// LoadNPY reads one of NumPy's .npy files, in either byte order. Bools become Uint8, and
// Fortran order becomes a transposed view.
func LoadNPY(d *weft.Device, path string) (t *Tensor, err error) {
	err = readFile(d, path, func(f stored.File) error {
		a, transposed, err := npy.Read(f)
		if err != nil {
			return err
		}
		if t, err = fromArray(d, a); err == nil && transposed {
			slices.Reverse(t.view.Axes)
		}
		return err
	})
	return t, err
}

// SaveNPY computes t and writes it as a .npy file, which cannot hold BFloat16. If that fails,
// a file that was at path is unchanged.
func SaveNPY(path string, t *Tensor) error {
	data, err := t.bytes()
	if err != nil {
		return err
	}
	return replaceFile(path, func(w io.Writer) error {
		return npy.Write(w, stored.Array{Type: storedTypes[t.node.dtype], Shape: t.Shape(), Data: data})
	})
}

// LoadSafetensors reads all of a safetensors file's tensors, and its metadata. Bools become Uint8.
func LoadSafetensors(d *weft.Device, path string) (tensors map[string]*Tensor, metadata map[string]string, err error) {
	tensors = map[string]*Tensor{}
	err = readFile(d, path, func(f stored.File) (err error) {
		var entries []safetensors.Tensor
		entries, metadata, err = safetensors.Read(f)
		for _, e := range entries {
			data, err := e.Data()
			if err == nil {
				tensors[e.Name], err = fromArray(d, stored.Array{Type: e.Type, Shape: e.Shape, Data: data})
			}
			if err != nil {
				delete(tensors, e.Name)
				return fmt.Errorf("tensor %.200q: %w", e.Name, err)
			}
		}
		return err
	})
	if err != nil {
		for _, t := range tensors {
			t.Free()
		}
		return nil, nil, err
	}
	return tensors, metadata, nil
}

// SaveSafetensors computes tensors one at a time, and writes them as a safetensors file. metadata
// may be nil. If that fails, a file that was at path is unchanged.
func SaveSafetensors(path string, tensors map[string]*Tensor, metadata map[string]string) error {
	var entries []safetensors.Tensor
	for name, t := range tensors {
		if err := t.Err(); err != nil {
			return fmt.Errorf("tensor %q: %w", name, err)
		}
		entries = append(entries, safetensors.Tensor{Name: name, Type: storedTypes[t.node.dtype], Shape: t.Shape(), Data: t.bytes})
	}
	return replaceFile(path, func(w io.Writer) error { return safetensors.Write(w, entries, metadata) })
}

var storedTypes = map[DType]stored.Type{
	Uint8: stored.Uint8, Int32: stored.Int32, Int64: stored.Int64,
	Float16: stored.Float16, BFloat16: stored.BFloat16, Float32: stored.Float32, Float64: stored.Float64,
}

func fromArray(d *weft.Device, a stored.Array) (*Tensor, error) {
	if badShape(a.Shape) != nil {
		return nil, fmt.Errorf("shape %v has over %d axes, or is too large", a.Shape, maxAxes)
	}
	dtype := Uint8 // also for bools
	for candidate, t := range storedTypes {
		if t == a.Type {
			dtype = candidate
		}
	}
	data, err := weft.Upload(d, a.Data)
	if err != nil {
		return nil, err
	}
	t := over(data, dtype, a.Shape)
	t.node.owned = true
	return t, nil
}

// bytes computes t, and returns its elements in row-major order.
func (t *Tensor) bytes() ([]byte, error) {
	result := t.decoded().Compute()
	if result.err != nil {
		return nil, result.err
	}
	if !t.dense() {
		defer result.Free()
	}
	lo, hi := result.view.Extent()
	size := t.node.dtype.size()
	data := make([]byte, (hi-lo)*size)
	return data, result.node.data.Slice(lo*size, hi*size).Read(data)
}

func readFile(d *weft.Device, path string, read func(f stored.File) error) error {
	if d == nil {
		return failf("the device is nil").err
	}
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() { // its size would mean nothing
		return failf("%s is not a regular file", path).err
	}
	f, err := os.Open(path)
	if err != nil {
		return failf("%w", err).err
	}
	defer f.Close()
	size, err := f.Seek(0, io.SeekEnd)
	if err == nil {
		err = read(io.NewSectionReader(f, 0, size))
	}
	if err != nil {
		return failf("%s: %w", path, err).err
	}
	return nil
}

// replaceFile writes a new file beside path, and renames it once it is whole.
func replaceFile(path string, write func(w io.Writer) error) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	old, err := os.Stat(path)
	if err == nil && !old.Mode().IsRegular() {
		return failf("%s is not a regular file", path).err
	}
	f, err := os.OpenFile(filepath.Join(filepath.Dir(path), ".weft-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return failf("cannot write %s: %w", path, err).err
	}
	defer os.Remove(f.Name())
	if old != nil {
		_ = f.Chmod(old.Mode().Perm()) // some file systems have no permissions
	}
	w := bufio.NewWriter(f)
	if err = write(w); err == nil {
		err = errors.Join(w.Flush(), f.Sync())
	}
	if err = errors.Join(err, f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		return failf("cannot write %s: %w", path, err).err
	}
	return nil
}
