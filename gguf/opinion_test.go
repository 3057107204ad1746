package gguf_test

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	other "github.com/gpustack/gguf-parser-go"

	"github.com/weft-gpu/weft/gguf"
	"github.com/weft-gpu/weft/internal/testfiles"
)

// agree checks a file against an independent parser.
func agree(t *testing.T, path string) {
	theirs, err := other.ParseGGUFFile(path)
	if err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	ours := open(t, path)
	if len(ours.Metadata) != len(theirs.Header.MetadataKV) || len(ours.Tensors) != len(theirs.TensorInfos) {
		t.Fatalf("%s: %d keys and %d tensors", path, len(ours.Metadata), len(ours.Tensors))
	}
	for _, kv := range theirs.Header.MetadataKV {
		if !sameValue(ours.Metadata[kv.Key], kv.Value) {
			t.Errorf("%s: %s is %.100v, want %.100v", path, kv.Key, ours.Metadata[kv.Key], kv.Value)
		}
	}
	for i, want := range theirs.TensorInfos {
		got := ours.Tensors[i]
		var sizes []uint64
		for _, size := range slices.Backward(got.Shape) {
			sizes = append(sizes, uint64(size))
		}
		wantData := data[uint64(theirs.TensorDataStartOffset)+want.Offset:][:want.Bytes()]
		if got.Name != want.Name || got.Type != gguf.Type(want.Type) || !slices.Equal(sizes, want.Dimensions) || !bytes.Equal(got.Data, wantData) {
			t.Errorf("%s: got %s %v %v, want %v", path, got.Name, got.Type, got.Shape, want)
		}
	}
}

func sameValue(ours, theirs any) bool {
	switch theirs := theirs.(type) {
	case string: // which that parser trims
		text, ok := ours.(string)
		return ok && strings.TrimSpace(text) == strings.TrimSpace(theirs)
	case other.GGUFMetadataKVArrayValue:
		list := reflect.ValueOf(ours)
		same := list.Len() == len(theirs.Array)
		for i := 0; same && i < list.Len(); i++ {
			same = sameValue(list.Index(i).Interface(), theirs.Array[i])
		}
		return same
	}
	return ours == theirs
}

func TestSecondOpinionOnTheSample(t *testing.T) {
	f := sample()
	f.Metadata["general.alignment"] = uint32(64)
	agree(t, f.Write(t))
}

func TestSecondOpinionOnModels(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join(testfiles.Path(t, "models"), "*.gguf"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no models: %v", err)
	}
	for _, path := range paths {
		agree(t, path)
	}
}

func TestSecondOpinionOnTypes(t *testing.T) {
	for kind := range gguf.MXFP4 + 1 {
		values, size := kind.Block()
		want, _ := other.GGMLType(kind).Trait()
		if values != 0 && (uint64(values) != want.BlockSize || uint64(size) != want.TypeSize || kind.String() != other.GGMLType(kind).String()) {
			t.Errorf("%v has %d values in %d bytes; want %v %+v", kind, values, size, other.GGMLType(kind), want)
		}
	}
}
