package npy_test

import (
	"bytes"
	"encoding/binary"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/weft-gpu/weft/tensor/internal/npy"
	"github.com/weft-gpu/weft/tensor/internal/stored"
	"github.com/weft-gpu/weft/tensor/internal/stored/storedtest"
)

// sample returns a file that NumPy wrote.
func sample(t testing.TB, name string) []byte {
	data, err := os.ReadFile(filepath.Join("testdata", name+".npy"))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// plain is the samples in the form that Write makes.
var plain = map[string]stored.Array{
	"float16": storedtest.Counting(stored.Float16, 2, 3),
	"float32": storedtest.Counting(stored.Float32, 2, 3),
	"float64": storedtest.Counting(stored.Float64, 2, 3),
	"int32":   storedtest.Counting(stored.Int32, 2, 3),
	"int64":   storedtest.Counting(stored.Int64, 2, 3),
	"uint8":   storedtest.Counting(stored.Uint8, 2, 3),
	"bool":    storedtest.Counting(stored.Bool, 2, 3),
	"scalar":  storedtest.Counting(stored.Float32),
	"empty":   storedtest.Counting(stored.Float32, 2, 0),
	"vector":  storedtest.Counting(stored.Int32, 5),
}

func wantArray(t *testing.T, file []byte, want stored.Array, wantTransposed bool) {
	t.Helper()
	got, transposed, err := npy.Read(bytes.NewReader(file))
	if err != nil || transposed != wantTransposed || !reflect.DeepEqual(got, want) {
		t.Errorf("%q: got %v, %v, %v; want %v, %v", file, got, transposed, err, want, wantTransposed)
	}
}

func TestReadsWhatNumPyWrites(t *testing.T) {
	for name, want := range plain {
		wantArray(t, sample(t, name), want, false)
	}
	wantArray(t, sample(t, "version2"), plain["float32"], false)
	wantArray(t, sample(t, "version3"), plain["float32"], false)
	wantArray(t, sample(t, "big-endian"), plain["float64"], false)
	wantArray(t, sample(t, "fortran"), stored.Array{Type: stored.Uint8, Shape: []int{3, 2}, Data: []byte{0, 3, 1, 4, 2, 5}}, true)
}

func TestWritesWhatNumPyWrites(t *testing.T) {
	for name, a := range plain {
		var file bytes.Buffer
		if err := npy.Write(&file, a); err != nil || !bytes.Equal(file.Bytes(), sample(t, name)) {
			t.Errorf("%s: got %q, %v", name, file.Bytes(), err)
		}
	}
	storedtest.Refuses(t, 0, "no bfloat16", func() error { return npy.Write(io.Discard, storedtest.Counting(stored.BFloat16, 2)) })
	storedtest.Refuses(t, 0, "needs 8 bytes, not 0", func() error { return npy.Write(io.Discard, stored.Array{Shape: []int{2}}) })
}

func withHeader(text string) string {
	return string(binary.LittleEndian.AppendUint32([]byte("\x93NUMPY\x02\x00"), uint32(len(text)))) + text
}

func withShape(shape string) string {
	return withHeader("{'descr':'<f4','fortran_order':False,'shape':" + shape + "}")
}

func TestReadsOtherWritersHeaders(t *testing.T) {
	file := withHeader("{\"shape\" : ( 2L,3L , ),\n\"fortran_order\":False,\"descr\":\"u1\"}") + "\x00\x01\x02\x03\x04\x05 and another array"
	wantArray(t, []byte(file), plain["uint8"], false)
}

var damaged = map[string]string{
	"cut short: it has 0 of the 8": "",
	"not a .npy file":              "a line of text",
	"zip archive":                  "PK\x03\x04\x14\x00\x00\x00",
	"version 4.0":                  "\x93NUMPY\x04\x00",
	"over the limit":               "\x93NUMPY\x02\x00\xff\xff\xff\xff",
	"65535 bytes of its header":    "\x93NUMPY\x01\x00\xff\xff{",
	"4000000000000 bytes of its":   withShape("(1000000, 1000000)"),
	"too large":                    withShape("(0, 4294967296, 4294967296)"),
	`a size at "-1`:                withShape("(-1,)"),
	`a size at "999`:               withShape("(99999999999999999999,)"),
	`a size at "(((`:               withShape(strings.Repeat("(", 100_000)),
	"over 64 axes":                 withShape("(" + strings.Repeat("1,", 100_000) + ")"),
	`"shape" twice`:                withShape("(), 'shape': ()"),
	"unknown key":                  withShape("(), '" + strings.Repeat("x", 1000) + "': 1"),
	"expected its end":             withShape("()}"),
	`lacks "fortran_order"`:        withHeader("{'descr':'<f4','shape':()}"),
	"True or False":                withHeader("{'fortran_order':0}"),
	"a string":                     withHeader("{'descr"),
	`dtype "|O"`:                   withHeader("{'descr':'|O','fortran_order':False,'shape':()}"),
}

func TestRefusesDamagedFiles(t *testing.T) {
	refuses := func(part string, file []byte) {
		t.Helper()
		storedtest.Refuses(t, len(file), part, func() error { _, _, err := npy.Read(bytes.NewReader(file)); return err })
	}
	for part, file := range damaged {
		refuses(part, []byte(file))
	}
	refuses(`dtype "<c8" is not supported`, sample(t, "complex64"))
	refuses("structured dtypes", sample(t, "structured"))
	whole := sample(t, "float32")
	for n := range whole {
		refuses("cut short", whole[:n])
	}
}

// FuzzRead checks that whatever is read can be written, and read again.
func FuzzRead(f *testing.F) {
	for _, name := range []string{"float16", "scalar", "empty", "version3", "big-endian", "fortran", "structured"} {
		f.Add(sample(f, name))
	}
	for _, file := range damaged {
		f.Add([]byte(file[:min(len(file), 300)]))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		a, _, err := npy.Read(bytes.NewReader(file))
		if err != nil {
			return
		}
		var again bytes.Buffer
		if err := npy.Write(&again, a); err != nil {
			t.Fatal(err)
		}
		wantArray(t, again.Bytes(), a, false)
	})
}
