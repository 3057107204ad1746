package gpu

import "github.com/weft-gpu/weft/internal/native"

// Word is a type that atomics work on.
type Word interface {
	~int32 | ~uint32 | ~int64 | ~uint64 | ~int | ~uint | Float
}

// AtomicAdd adds v to *p in one step and returns the old value.
//
// Unlike those of sync/atomic, the atomics of this package order no other memory,
// which makes them cheaper.
func AtomicAdd[T Word](p *T, v T) (old T) {
	v = T(v) //nolint:unconvert // rounds a product, as the instruction would
	return native.Update(p, func(old T) T { return old + v })
}

// AtomicMin sets *p to min(*p, v) in one step and returns the old value.
func AtomicMin[T Word](p *T, v T) (old T) {
	return native.Update(p, func(old T) T { return min(old, v) })
}

// AtomicMax sets *p to max(*p, v) in one step and returns the old value.
func AtomicMax[T Word](p *T, v T) (old T) {
	return native.Update(p, func(old T) T { return max(old, v) })
}

// AtomicLoad reads *p in one step.
func AtomicLoad[T Word](p *T) T { return native.Load(p) }

// AtomicStore writes *p in one step.
func AtomicStore[T Word](p *T, v T) { native.Store(p, v) }

// AtomicCompareAndSwap sets *p to v if it holds the same bits as old, in one step,
// and tells whether it did.
func AtomicCompareAndSwap[T Word](p *T, old, v T) bool { return native.CompareAndSwap(p, old, v) }
