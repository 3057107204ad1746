package vk

import (
	"sync"

	"github.com/ebitengine/purego"
)

// Load binds every command to the address that lookup gives for its C name. It
// must not run at the same time as any command.
func Load(lookup func(name string) uintptr) {
	for name, proc := range procs {
		*proc = lookup(name)
	}
}

// SyscallN's argument slice escapes, so a fresh one would cost an allocation.
var argumentBlocks = sync.Pool{New: func() any { return new([10]uintptr) }}

// call runs a C function, which ignores the arguments beyond its own.
//
//go:uintptrescapes
func call(proc, a0, a1, a2, a3, a4, a5, a6, a7, a8, a9 uintptr) uintptr {
	args := argumentBlocks.Get().(*[10]uintptr)
	*args = [...]uintptr{a0, a1, a2, a3, a4, a5, a6, a7, a8, a9}
	result, _, _ := purego.SyscallN(proc, args[:]...)
	argumentBlocks.Put(args)
	return result
}
