package gpu

import "github.com/weft-gpu/weft/internal/native"

// Unroll has the loop that it is called in written out in full, however long its body. That
// happens if the loop runs a constant number of times, 128 at most, and so do all inside it.
func Unroll() { native.Unroll() }
