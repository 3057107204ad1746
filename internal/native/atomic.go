package native

import (
	"sync/atomic"
	"unsafe"
)

// In this file T is a number of 4 or 8 bytes. On a GPU these atomics are relaxed.

// Load reads *p in one step.
func Load[T any](p *T) T {
	if unsafe.Sizeof(*p) == 4 {
		return fromBits[T](uint64(atomic.LoadUint32((*uint32)(unsafe.Pointer(p)))))
	}
	return fromBits[T](atomic.LoadUint64((*uint64)(unsafe.Pointer(p))))
}

// Store writes *p in one step.
func Store[T any](p *T, v T) {
	if unsafe.Sizeof(*p) == 4 {
		atomic.StoreUint32((*uint32)(unsafe.Pointer(p)), uint32(toBits(v)))
		return
	}
	atomic.StoreUint64((*uint64)(unsafe.Pointer(p)), toBits(v))
}

// CompareAndSwap compares bits, so that it works on NaN.
func CompareAndSwap[T any](p *T, old, v T) bool {
	if unsafe.Sizeof(*p) == 4 {
		return atomic.CompareAndSwapUint32((*uint32)(unsafe.Pointer(p)), uint32(toBits(old)), uint32(toBits(v)))
	}
	return atomic.CompareAndSwapUint64((*uint64)(unsafe.Pointer(p)), toBits(old), toBits(v))
}

// SameBits tells whether a and b are the same in memory.
func SameBits[T any](a, b T) bool { return toBits(a) == toBits(b) }

// Update replaces *p by change(*p) in one step, and returns the old value.
func Update[T any](p *T, change func(T) T) T {
	for {
		old := Load(p)
		if v := change(old); SameBits(old, v) || CompareAndSwap(p, old, v) {
			return old
		}
	}
}
