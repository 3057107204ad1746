package cuda

import (
	"bytes"
	"fmt"
	"runtime"
	"sync"
	"unsafe"

	"github.com/weft-gpu/weft/internal/driver/dl"
)

// assembler is the library with which the driver compiles PTX, called through the
// PTX Compiler API that it exports. libcuda hands machine code over only from its linker,
// whose relocatable code takes many more registers.
type assembler struct{ create, compile, getSize, getProgram, destroy function }

// loadAssembler returns nil where the library cannot be found by name, as on Windows.
var loadAssembler = sync.OnceValue(func() *assembler {
	library, err := dl.Open("libnvidia-ptxjitcompiler.so.1")
	if err != nil {
		return nil
	}
	a := new(assembler)
	for name, f := range map[string]*function{
		"Create": &a.create, "Compile": &a.compile, "Destroy": &a.destroy,
		"GetCompiledProgramSize": &a.getSize, "GetCompiledProgram": &a.getProgram,
	} {
		if f.address, err = library.Symbol("nvPTXCompiler" + name); err != nil {
			return nil
		}
	}
	return a
})

// succeeds is function.call for results that are not libcuda's.
//
//go:uintptrescapes
func succeeds(f *function, args ...uintptr) bool { return f.invoke(args) == success }

// optionFor names the card, with its own instructions if ptx asks for them.
func optionFor(sm int, ptx []byte) string {
	name := fmt.Sprint("sm_", sm)
	if bytes.Contains(ptx, []byte(".target "+name+"a")) {
		name += "a"
	}
	return "--gpu-name=" + name
}

// assemble returns a cubin, or nil. It needs no context.
func (a *assembler) assemble(ptx []byte, option string) []byte {
	text, options := append(bytes.Clone(ptx), 0), []*byte{&append([]byte(option), 0)[0]}
	defer runtime.KeepAlive(text)
	var handle, size uintptr
	if !succeeds(&a.create, uintptr(unsafe.Pointer(&handle)), uintptr(len(ptx)), uintptr(unsafe.Pointer(&text[0]))) {
		return nil
	}
	defer func() { succeeds(&a.destroy, uintptr(unsafe.Pointer(&handle))) }()
	if !succeeds(&a.compile, handle, 1, uintptr(unsafe.Pointer(&options[0]))) || !succeeds(&a.getSize, handle, uintptr(unsafe.Pointer(&size))) {
		return nil
	}
	cubin := make([]byte, size)
	if size == 0 || !succeeds(&a.getProgram, handle, uintptr(unsafe.Pointer(&cubin[0]))) {
		return nil
	}
	return cubin
}
