package cuda

import (
	"bytes"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weft-gpu/weft/internal/driver"
)

func entries(dir string) int { return len(must(filepath.Glob(filepath.Join(dir, "*", "*")))) }

func TestCubinsAreKeptByCodeCardAndDriver(t *testing.T) {
	if loadAssembler() == nil {
		t.Skip("no libnvidia-ptxjitcompiler here")
	}
	dir := t.TempDir()
	t.Setenv("WEFT_CACHE", dir)
	card := driver.Info{Model: "card", Driver: "CUDA 12.0"}
	load := func(info driver.Info, sm int, ptx string, refusals int) (offered [][]byte, ok bool) {
		c := must(newCubinCache(info, sm))
		ok = c.load([]byte(ptx), func(cubin []byte) bool {
			offered = append(offered, cubin)
			return len(offered) > refusals
		})
		return offered, ok
	}
	fresh, ok := load(card, 80, addPTX, 0)
	if !ok || !bytes.HasPrefix(fresh[0], []byte("\x7fELF")) {
		t.Fatal("the assembler made no cubin")
	}
	load(card, 90, addPTX, 0)
	load(card, 80, strings.Replace(addPTX, "add.u32", "sub.u32", 1), 0)
	load(driver.Info{Model: "other", Driver: card.Driver}, 80, addPTX, 0)
	load(driver.Info{Model: card.Model, Driver: "CUDA 12.1"}, 80, addPTX, 0)
	if _, ok := load(card, 80, header+"nonsense", 0); ok || entries(dir) != 5 {
		t.Errorf("five programs and some nonsense made %d entries", entries(dir))
	}
	if offered, ok := load(card, 80, addPTX, 1); !ok || len(offered) != 2 {
		t.Errorf("after a refusal of the stored cubin, %d were offered", len(offered))
	}

	defer func(own func() *assembler) { loadAssembler = own }(loadAssembler)
	loadAssembler = func() *assembler { return nil }
	if stored, ok := load(card, 80, addPTX, 0); !ok || !bytes.Equal(stored[0], fresh[0]) {
		t.Error("the stored cubin was not found")
	}
}

func TestLoadStoresItsCubin(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("WEFT_CACHE", dir)
	for range 2 {
		newRig(t).load(addPTX)
		if loadAssembler() != nil && entries(dir) != 1 {
			t.Errorf("the cache has %d entries", entries(dir))
		}
	}
}

func TestDriverCompilesWithoutTheAssembler(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("WEFT_CACHE", dir)
	defer func(own func() *assembler) { loadAssembler = own }(loadAssembler)
	loadAssembler = func() *assembler { return nil }
	if k := newRig(t).load(addPTX); k.(*kernel).function == 0 || entries(dir) != 0 {
		t.Errorf("loaded %+v, and stored %d entries", k, entries(dir))
	}
}
