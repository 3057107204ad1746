package gpu

import "github.com/weft-gpu/weft/internal/native"

// Bitcast returns the To whose bytes are those of v, cut short or followed by zeros.
// Neither type holds pointers. Bytes that come from a struct's padding are
// unspecified, and so is a bool made of a byte other than 0 or 1.
func Bitcast[To, From any](v From) To { return native.Bitcast[To](v) }
