package gpu

import "github.com/weft-gpu/weft/internal/native"

// CopyAsync starts *dst = *src. Until the item has waited for the copy, nothing may use
// *dst or change *src; other items need a barrier after that wait. T holds no pointers.
//
// The copy goes on in the background where it is from a buffer to shared memory, in aligned
// pieces of 4, 8 or 16 bytes, on CUDA with compute capability 8.0. Elsewhere it is done at once.
// It does so too if *src is a variable that was read from a buffer, and perhaps then zeroed; and
// then that part of the buffer must not change either.
func CopyAsync[T any](dst, src *T) { native.CopyAsync(dst, src) }

// CommitCopies makes a batch of the copies that the item has started since the last.
func CommitCopies() { native.CommitCopies() }

// AwaitCopies waits for the item's batches of copies, except for the latest few. That
// number is a constant.
func AwaitCopies(except int) { native.AwaitCopies(except) }
