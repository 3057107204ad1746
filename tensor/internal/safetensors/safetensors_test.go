package safetensors_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"maps"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/weft-gpu/weft/tensor/internal/safetensors"
	"github.com/weft-gpu/weft/tensor/internal/stored"
	"github.com/weft-gpu/weft/tensor/internal/stored/storedtest"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// sample returns a file that the format's own library wrote.
func sample(t testing.TB) []byte {
	file, err := os.ReadFile("testdata/sample.safetensors")
	must(t, err)
	return file
}

func arrays(t *testing.T, tensors []safetensors.Tensor) map[string]stored.Array {
	all := map[string]stored.Array{}
	for _, tensor := range tensors {
		data, err := tensor.Data()
		must(t, err)
		all[tensor.Name] = stored.Array{Type: tensor.Type, Shape: tensor.Shape, Data: data}
	}
	return all
}

// rewrite checks that what is written is read again.
func rewrite(t *testing.T, tensors []safetensors.Tensor, metadata map[string]string) []byte {
	var file bytes.Buffer
	must(t, safetensors.Write(&file, tensors, metadata))
	again, metadataAgain, err := safetensors.Read(bytes.NewReader(file.Bytes()))
	must(t, err)
	if got, want := arrays(t, again), arrays(t, tensors); !reflect.DeepEqual(got, want) || !maps.Equal(metadataAgain, metadata) {
		t.Errorf("got %v and %v, want %v and %v", got, metadataAgain, want, metadata)
	}
	return file.Bytes()
}

func TestReadsAndRewritesTheSample(t *testing.T) {
	want := map[string]stored.Array{"scalar": storedtest.Counting(stored.Float32), "empty ü": storedtest.Counting(stored.Float32, 2, 0)}
	for name, typ := range map[string]stored.Type{
		"float16": stored.Float16, "bfloat16": stored.BFloat16, "float32": stored.Float32, "float64": stored.Float64,
		"int32": stored.Int32, "int64": stored.Int64, "uint8": stored.Uint8, "bool": stored.Bool,
	} {
		want[name] = storedtest.Counting(typ, 2, 3)
	}
	tensors, metadata, err := safetensors.Read(bytes.NewReader(sample(t)))
	must(t, err)
	if got := arrays(t, tensors); !reflect.DeepEqual(got, want) || !maps.Equal(metadata, map[string]string{"format": "np"}) {
		t.Errorf("got %v and %v, want %v", got, metadata, want)
	}
	file := rewrite(t, tensors, metadata)
	for name, a := range want {
		if at := bytes.Index(file, a.Data); len(a.Data) > 4 && at%a.Type.Size() != 0 {
			t.Errorf("%s starts at byte %d", name, at)
		}
	}
	rewrite(t, nil, nil)
}

func TestRefusesToWriteWhatCannotBeRead(t *testing.T) {
	one := func() ([]byte, error) { return make([]byte, 4), nil }
	for part, tensors := range map[string][]safetensors.Tensor{
		`named "__metadata__"`:      {{Name: "__metadata__", Data: one}},
		`named "\xff"`:              {{Name: "\xff", Data: one}},
		`two tensors are named "a"`: {{Name: "a", Data: one}, {Name: "a", Data: one}},
		"needs 8 bytes, not 4":      {{Shape: []int{2}, Data: one}},
		`tensor "a": lost`:          {{Name: "a", Data: func() ([]byte, error) { return nil, errors.New("lost") }}},
	} {
		storedtest.Refuses(t, 0, part, func() error { return safetensors.Write(io.Discard, tensors, nil) })
	}
	storedtest.Refuses(t, 0, "not UTF-8", func() error { return safetensors.Write(io.Discard, nil, map[string]string{"a": "\xff"}) })
}

func withHeader(text string) string {
	return string(binary.LittleEndian.AppendUint64(nil, uint64(len(text)))) + text
}

func entry(shape, offsets string) string {
	return `{"dtype":"U8","shape":` + shape + `,"data_offsets":` + offsets + `}`
}

func withEntry(shape, offsets string) string {
	return withHeader(`{"a":` + entry(shape, offsets) + `}`)
}

var damaged = map[string]string{
	"cut short: it has 0":         "",
	"not a safetensors file":      "version https://git-lfs.github.com/spec/v1",
	"over the limit":              "\xff\xff\xff\xff\xff\xff\xff\xff{",
	"bytes of its header":         "\x00\x00\x00\x05\x00\x00\x00\x00{",
	"not UTF-8":                   withHeader("{\"\xff\":1}"),
	"unexpected end of JSON":      withHeader(`{"a"`),
	"after top-level value":       withHeader(`{}{}`),
	"exceeded max depth":          withHeader(`{"a":` + strings.Repeat("[", 100_000)),
	"not strings by name":         withHeader(`{"__metadata__":{"a":1}}`),
	"needs a dtype":               withHeader(`{"a":null}`),
	`dtype "F8_E4M3" is not`:      withHeader(`{"a":{"dtype":"F8_E4M3","shape":[],"data_offsets":[0,1]}}`),
	`"a" twice`:                   withHeader(`{"a":` + entry("[0]", "[0,0]") + `,"a":` + entry("[0]", "[0,0]") + `}`),
	`"b" starts at byte 1`:        withHeader(`{"a":`+entry("[2]", "[0,2]")+`,"b":`+entry("[2]", "[1,3]")+`}`) + "xyz",
	`"a" starts at byte 1`:        withEntry("[1]", "[1,2]") + "xy",
	"1 bytes follow":              withEntry("[1]", "[0,1]") + "xy",
	"two data_offsets":            withEntry("[1]", "[0,1,1]") + "x",
	"data_offsets are [1 0]":      withEntry("[1]", "[1,0]") + "x",
	"data_offsets are [-1 0]":     withEntry("[1]", "[-1,0]") + "x",
	"needs 6 bytes":               withEntry("[2,3]", "[0,1]") + "x",
	"negative":                    withEntry("[-1,-1]", "[0,1]") + "x",
	"too large":                   withEntry("[4294967296,4294967296]", "[0,0]"),
	`"[1.5]" is not`:              withEntry("[1.5]", "[0,1]") + "x",
	`"[null]" is not`:             withEntry("[null]", "[0,0]"),
	"up to 64 integers":           withEntry("["+strings.Repeat("1,", 100_000)+"1]", "[0,1]") + "x",
	"1000000000000 bytes of its ": withEntry("[1000000000000]", "[0,1000000000000]"),
	`tensor "a": "[999`:           withEntry("["+strings.Repeat("9", 1000)+"]", "[0,1]"),
}

func TestRefusesDamagedFiles(t *testing.T) {
	refuses := func(part string, file []byte) {
		t.Helper()
		storedtest.Refuses(t, len(file), part, func() error { _, _, err := safetensors.Read(bytes.NewReader(file)); return err })
	}
	for part, file := range damaged {
		refuses(part, []byte(file))
	}
	whole := sample(t)
	for n := 0; n < len(whole); n += 7 {
		refuses("cut short", whole[:n])
	}
}

func FuzzRead(f *testing.F) {
	f.Add(sample(f))
	for _, file := range damaged {
		f.Add([]byte(file[:min(len(file), 300)]))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		if tensors, metadata, err := safetensors.Read(bytes.NewReader(file)); err == nil {
			rewrite(t, tensors, metadata)
		}
	})
}
