package tensor_test

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/internal/conformance/rig"
	"github.com/weft-gpu/weft/tensor"
	"github.com/weft-gpu/weft/wefttest"
)

// The samples were written by NumPy and by the safetensors library.
const npySamples, safetensorsSample = "internal/npy/testdata/", "internal/safetensors/testdata/sample.safetensors"

func wantSample(t *testing.T, x *tensor.Tensor, dtype string) {
	t.Helper()
	want := []float64{0, 1, 2, 3, 4, 5}
	if dtype == "bool" {
		dtype, want = "uint8", []float64{0, 1, 1, 1, 1, 1}
	}
	if x.DType().String() != dtype || !slices.Equal(x.Shape(), []int{2, 3}) {
		t.Errorf("got %v %v, want %s [2 3]", x.DType(), x.Shape(), dtype)
	}
	holds(t, x, want...)
}

func contents(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	rig.Must(t, err)
	return data
}

func errorHas(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

func TestNPYFiles(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		path := filepath.Join(t.TempDir(), "x.npy")
		savedAs := map[string]string{"fortran": "uint8", "big-endian": "float64"}
		for _, name := range []string{"float16", "float32", "float64", "int32", "int64", "uint8", "scalar", "empty"} {
			savedAs[name] = name
		}
		for name, saved := range savedAs {
			x, err := tensor.LoadNPY(dev, npySamples+name+".npy")
			rig.Must(t, err)
			if x.Len() > 1 {
				wantSample(t, x, saved)
			}
			rig.Must(t, tensor.SaveNPY(path, x))
			if !bytes.Equal(contents(t, path), contents(t, npySamples+saved+".npy")) {
				t.Errorf("%s is not saved as NumPy saves %s", name, saved)
			}
		}
	})
}

func TestSafetensorsFiles(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		first, metadata, err := tensor.LoadSafetensors(dev, safetensorsSample)
		rig.Must(t, err)
		first["recipe"] = first["int32"].Transpose(0, 1).Scale(2)
		first["row"] = first["int32"].Slice(0, 1, 2, 1)
		path := filepath.Join(t.TempDir(), "x.safetensors")
		rig.Must(t, tensor.SaveSafetensors(path, first, metadata))

		again, metadata, err := tensor.LoadSafetensors(dev, path)
		rig.Must(t, err)
		for _, name := range []string{"float16", "bfloat16", "float32", "float64", "int32", "int64", "uint8", "bool"} {
			wantSample(t, again[name], name)
		}
		holds(t, again["recipe"], 0, 6, 2, 8, 4, 10)
		holds(t, again["row"], 3, 4, 5)
		if len(again) != 12 || len(again["scalar"].Shape()) != 0 || !slices.Equal(again["empty ü"].Shape(), []int{2, 0}) ||
			!maps.Equal(metadata, map[string]string{"format": "np"}) {
			t.Errorf("got %v and %v", again, metadata)
		}
	})
}

func TestAFailedSaveKeepsTheOldFile(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		dir := t.TempDir()
		path := filepath.Join(dir, "old")
		rig.Must(t, os.WriteFile(path, []byte("precious"), 0o600))
		x := counting(dev, 2, 3)
		faulty := x.GetRows(tensor.FromSlice(dev, []int32{2}))

		errorHas(t, tensor.SaveNPY(path, x.Cast(tensor.BFloat16)), "file_test.go", "no bfloat16")
		errorHas(t, tensor.SaveNPY(path, x.Reshape(5)), "cannot become")
		errorHas(t, tensor.SaveNPY(path, nil), "nil")
		errorHas(t, tensor.SaveNPY(dir, x), "not a regular file")
		errorHas(t, tensor.SaveNPY(filepath.Join(dir, "absent", "x"), x), "cannot write")
		errorHas(t, tensor.SaveSafetensors(path, map[string]*tensor.Tensor{"a": x, "b": faulty}, nil), `tensor "b"`, "out of range")
		errorHas(t, tensor.SaveSafetensors(path, map[string]*tensor.Tensor{"a": nil}, nil), `tensor "a"`, "nil")
		if files, _ := os.ReadDir(dir); len(files) != 1 || string(contents(t, path)) != "precious" {
			t.Errorf("the directory has %v, and the file %q", files, contents(t, path))
		}
	})
}

func TestSavingKeepsLinksAndPermissions(t *testing.T) {
	rig.Each(t, func(t *testing.T, dev *weft.Device) {
		path, link := filepath.Join(t.TempDir(), "x.npy"), filepath.Join(t.TempDir(), "link")
		rig.Must(t, os.WriteFile(path, nil, 0o600))
		if err := os.Symlink(path, link); err != nil {
			t.Logf("saving without a link: %v", err)
			link = path
		}
		before, err := os.Stat(path)
		rig.Must(t, err)
		rig.Must(t, tensor.SaveNPY(link, counting(dev, 2, 3)))
		if after, err := os.Stat(path); err != nil || after.Mode() != before.Mode() || after.Size() == 0 {
			t.Errorf("the file is now %+v (%v)", after, err)
		}
	})
}

func TestBadFilesAreErrors(t *testing.T) {
	rig.Each(t, func(t *testing.T, shared *weft.Device) {
		dev, _ := wefttest.Open(t, shared, weft.WithDebug()) // which reports buffers that are not freed
		path := filepath.Join(t.TempDir(), "x")
		if _, err := tensor.LoadNPY(dev, path); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("got %v for a missing file", err)
		}
		_, err := tensor.LoadNPY(dev, safetensorsSample)
		errorHas(t, err, "file_test.go", "tensor.LoadNPY", safetensorsSample, "not a .npy file")
		_, err = tensor.LoadNPY(dev, npySamples)
		errorHas(t, err, "not a regular file")
		_, err = tensor.LoadNPY(nil, path)
		errorHas(t, err, "device is nil")

		header := `{"a":{"dtype":"U8","shape":[],"data_offsets":[0,1]},"b":{"dtype":"U8","shape":[1,1,1,1,1,1,1,1,1],"data_offsets":[1,2]}}`
		rig.Must(t, os.WriteFile(path, slices.Concat([]byte{byte(len(header)), 7: 0}, []byte(header), []byte{1, 2}), 0o600))
		_, _, err = tensor.LoadSafetensors(dev, path)
		errorHas(t, err, `tensor "b"`, "over 8 axes")
	})
}
