package cuda

import (
	"fmt"
	"runtime"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/weft-gpu/weft/internal/driver"
	"github.com/weft-gpu/weft/internal/driver/dl"
)

// function is an entry point of libcuda. All of them return a CUresult.
type function struct {
	name     string
	address  uintptr
	optional bool // older drivers lack it, and its address is then 0
}

var functions []*function

func declare(name string) *function {
	f := &function{name: name}
	functions = append(functions, f)
	return f
}

func declareOptional(name string) *function {
	f := declare(name)
	f.optional = true
	return f
}

var (
	cuInit                         = declare("cuInit")
	cuDriverGetVersion             = declare("cuDriverGetVersion")
	cuGetErrorName                 = declare("cuGetErrorName")
	cuDeviceGetCount               = declare("cuDeviceGetCount")
	cuDeviceGet                    = declare("cuDeviceGet")
	cuDeviceGetName                = declare("cuDeviceGetName")
	cuDeviceGetAttribute           = declare("cuDeviceGetAttribute")
	cuDeviceTotalMem               = declare("cuDeviceTotalMem_v2")
	cuDevicePrimaryCtxRetain       = declare("cuDevicePrimaryCtxRetain")
	cuDevicePrimaryCtxRelease      = declare("cuDevicePrimaryCtxRelease_v2")
	cuCtxPushCurrent               = declare("cuCtxPushCurrent_v2")
	cuCtxPopCurrent                = declare("cuCtxPopCurrent_v2")
	cuMemAlloc                     = declare("cuMemAlloc_v2")
	cuMemFree                      = declare("cuMemFree_v2")
	cuMemHostAlloc                 = declare("cuMemHostAlloc")
	cuMemFreeHost                  = declare("cuMemFreeHost")
	cuMemcpyAsync                  = declare("cuMemcpyAsync")
	cuMemsetD32Async               = declare("cuMemsetD32Async")
	cuModuleLoadDataEx             = declare("cuModuleLoadDataEx")
	cuModuleGetFunction            = declare("cuModuleGetFunction")
	cuFuncSetAttribute             = declare("cuFuncSetAttribute")
	cuModuleUnload                 = declare("cuModuleUnload")
	cuLaunchKernel                 = declare("cuLaunchKernel")
	cuStreamCreate                 = declare("cuStreamCreate")
	cuStreamQuery                  = declare("cuStreamQuery")
	cuStreamSynchronize            = declare("cuStreamSynchronize")
	cuStreamDestroy                = declare("cuStreamDestroy_v2")
	cuEventCreate                  = declare("cuEventCreate")
	cuEventRecord                  = declare("cuEventRecord")
	cuEventQuery                   = declare("cuEventQuery")
	cuEventSynchronize             = declare("cuEventSynchronize")
	cuEventElapsedTime             = declare("cuEventElapsedTime")
	cuMemcpyHtoDAsync              = declare("cuMemcpyHtoDAsync_v2")
	cuStreamWriteValue32           = declareOptional("cuStreamWriteValue32_v2")
	cuGraphCreate                  = declare("cuGraphCreate")
	cuGraphDestroy                 = declare("cuGraphDestroy")
	cuGraphAddKernelNode           = declare("cuGraphAddKernelNode")
	cuGraphAddMemcpyNode           = declare("cuGraphAddMemcpyNode")
	cuGraphAddMemsetNode           = declare("cuGraphAddMemsetNode")
	cuGraphAddDependencies         = declare("cuGraphAddDependencies")
	cuGraphAddDependencies2        = declareOptional("cuGraphAddDependencies_v2")
	cuGraphInstantiate             = declare("cuGraphInstantiateWithFlags")
	cuGraphLaunch                  = declare("cuGraphLaunch")
	cuGraphExecDestroy             = declare("cuGraphExecDestroy")
	cuGraphExecKernelNodeSetParams = declare("cuGraphExecKernelNodeSetParams")
	cuGraphExecMemcpyNodeSetParams = declare("cuGraphExecMemcpyNodeSetParams")
	cuEventDestroy                 = declare("cuEventDestroy_v2")
)

// Values from cuda.h.
const (
	attributeMaxGridX          = 5 // then Y and Z
	attributeMultiprocessors   = 16
	attributeIntegrated        = 18
	attributeUnifiedAddressing = 41
	attributeCapabilityMajor   = 75
	attributeCapabilityMinor   = 76
	attributeMostShared        = 97 // for a function that asks for it

	functionLaunchShared = 8

	hostAllocPortable      = 1
	hostAllocDeviceMap     = 2
	streamNonBlocking      = 1
	eventBlockingSync      = 1
	eventDisableTiming     = 2
	memoryTypeUnified      = 4
	portProgrammatic       = 1
	dependencyProgrammatic = 1
	jitErrorLog            = 5
	jitErrorLogSize        = 6
	jitOptimizationLevel   = 7
)

// Structs from cuda.h. They hold Go's pointers as numbers, so whatever those point
// to must be on the heap, which does not move, and be kept alive.
type (
	launchShape struct {
		grid, block [3]uint32
		sharedBytes uint32
	}
	kernelNodeParams struct {
		function uintptr
		launchShape
		params, extra uintptr
	}
	memsetNodeParams struct {
		dst, pitch         uint64
		value, elementSize uint32
		width, height      uint64
	}
	memcpy3D struct {
		src, dst             memcpySide
		width, height, depth uint64
	}
	memcpySide struct {
		x, y, z, level         uint64
		memoryType             uint32
		host, device, array, _ uint64
		pitch, height          uint64
	}
	edgeData struct {
		fromPort, toPort, kind uint8
		_                      [5]uint8
	}
)

// result is a CUresult.
type result uint32

const (
	success     result = 0
	outOfMemory result = 2
	notReady    result = 600
)

// fatal tells whether every later call in the context will fail too.
func (r result) fatal() bool {
	switch r {
	case 4, // DEINITIALIZED
		214, 220, // ECC_UNCORRECTABLE, NVLINK_UNCORRECTABLE
		700, 702, 709, 710, // ILLEGAL_ADDRESS, LAUNCH_TIMEOUT, CONTEXT_IS_DESTROYED, ASSERT
		714, 715, 716, 717, 718, 719: // HARDWARE_STACK_ERROR to LAUNCH_FAILED
		return true
	}
	return false
}

func load() error {
	names := map[string][]string{"linux": {"libcuda.so.1", "libcuda.so"}, "windows": {"nvcuda.dll"}}
	library, err := dl.Open(names[runtime.GOOS]...)
	if err != nil {
		return err
	}
	for _, f := range functions {
		if f.address, err = library.Symbol(f.name); err != nil && !f.optional {
			return err
		}
	}
	return cuInit.call(0)
}

// call keeps alive, and in place, any pointer that is converted in its argument list.
//
//go:uintptrescapes
func (f *function) call(args ...uintptr) error { return f.check(f.invoke(args)) }

// invoke allocates nothing. Pointers among args must be pinned.
func (f *function) invoke(args []uintptr) result {
	r, _, _ := purego.SyscallN(f.address, args...)
	return result(r)
}

func (f *function) check(r result) error {
	if r == success {
		return nil
	}
	name := new(*byte)
	var pinner runtime.Pinner
	defer pinner.Unpin()
	pinner.Pin(name)
	cuGetErrorName.invoke([]uintptr{uintptr(r), uintptr(unsafe.Pointer(name))})
	return &callError{f.name, goString(*name), r}
}

type callError struct {
	call, name string
	result     result
}

func (e *callError) Error() string { return fmt.Sprintf("%s: %s (%d)", e.call, e.name, e.result) }

func (e *callError) Unwrap() error {
	switch {
	case e.result == outOfMemory:
		return driver.ErrOutOfMemory
	case e.result.fatal():
		return driver.ErrDeviceLost
	}
	return nil
}

// goString copies a C string, which may be null.
func goString(p *byte) string {
	n := 0
	for p != nil && *(*byte)(unsafe.Add(unsafe.Pointer(p), n)) != 0 {
		n++
	}
	return string(unsafe.Slice(p, n))
}

// caller makes the calls of a hot path without allocating. One goroutine uses it
// at a time.
type caller struct{ args [11]uintptr }

func (c *caller) invoke(f *function, args ...uintptr) result {
	return f.invoke(c.args[:copy(c.args[:], args)])
}

func (c *caller) call(f *function, args ...uintptr) error { return f.check(c.invoke(f, args...)) }

// within runs work with a context current. That is a property of the thread, so
// the goroutine stays on one, and leaves it as it was for other users of CUDA.
func (c *caller) within(context uintptr, work func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := c.call(cuCtxPushCurrent, context); err != nil {
		return err
	}
	defer c.invoke(cuCtxPopCurrent, 0)
	return work()
}
