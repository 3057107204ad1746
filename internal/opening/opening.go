// Package opening holds what the options of weft.Open set, so that package wefttest
// can make one too.
package opening

import (
	"github.com/weft-gpu/weft/internal/core"
	"github.com/weft-gpu/weft/internal/driver/backend"
)

// Options is which device to open, and how.
type Options struct {
	Choose func() (backend.Choice, error)
	core.Config
}
