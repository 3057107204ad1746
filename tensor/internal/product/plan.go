package product

import (
	"reflect"

	"github.com/weft-gpu/weft"
)

// machine is what the choice of kernels depends on.
type machine struct {
	weft.Limits
	// serial means that items are few and fast, and groups slow.
	serial bool
	// modest asks for the least code, where a driver takes seconds to compile more.
	modest bool
}

// machineOf is a variable so that tests can run every kind of kernel on every device.
var machineOf = func(dev *weft.Device) machine {
	kind := dev.Info().Kind
	return machine{Limits: dev.Limits(), serial: kind == weft.CPU, modest: kind == weft.Software}
}

// plan is an op that is being put together for a device.
type plan struct {
	*weft.Composer
	machine
}

func compose(build func(p plan) error) weft.Op {
	return weft.Compose(func(c *weft.Composer) error { return build(plan{c, machineOf(c.Device())}) })
}

// banded is a grid of groups in which those that run at one time are a band of at most tallest, and so
// share what they read. Z counts the bands of each batch.
func banded(items, down, across, batches, tallest int) (grid weft.Range, bands int) {
	for down%tallest != 0 {
		tallest--
	}
	return weft.Grid(items*tallest, across, down/tallest*batches).Group(items), down / tallest
}

func sizeOf[T any]() int { return int(reflect.TypeFor[T]().Size()) }

// pieces is how many of some size cover n.
func pieces(n, size int) int { return (n + size - 1) / size }

func roundUp(n, size int) int { return pieces(n, size) * size }
