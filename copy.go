package weft

import (
	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/core"
)

// Copy copies src to dst, which have the same length. They may overlap, as with Go's
// copy. One of them may belong to another device, of any backend, and the copy is then
// in order with that device's work too.
func Copy[T any](dst, src Buffer[T]) Op { return Op(core.Copy(dst.core(), src.core())) }

// CopyBox copies the positions of region from one array to another. dst and src hold
// the elements of dstBox and srcBox, packed, and a region that is not empty must lie
// within both. As with [Copy], the buffers may overlap, or be on two devices.
func CopyBox[T any](dst Buffer[T], dstBox Box, src Buffer[T], srcBox Box, region Box) Op {
	return Op(core.CopyBox(dst.core(), abi.Box(dstBox), src.core(), abi.Box(srcBox), abi.Box(region)))
}

// Fill sets each of b's elements to value.
func Fill[T any](b Buffer[T], value T) Op { return Op(core.Fill(b.core(), value)) }

// ReadOp is [Buffer.Read] as an op. Until it has ended, only its own queue's host tasks,
// ReadOps and WriteOps may use dst, which they do in order.
func (b Buffer[T]) ReadOp(dst []T) Op { return Op(b.core().ReadOp(dst)) }

// WriteOp is [Buffer.Write] as an op. It reads src when it runs, and not before, so the
// rule of [Buffer.ReadOp] applies to changing src.
func (b Buffer[T]) WriteOp(src []T) Op { return Op(b.core().WriteOp(src)) }
