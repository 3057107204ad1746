// Package wefttest helps to test programs that use Weft: it runs a test on every
// device, and opens devices whose driver can be watched, failed and held up.
package wefttest

import (
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/internal/driver"
	"github.com/weft-gpu/weft/internal/opening"
	"github.com/weft-gpu/weft/internal/testdev"
)

// Each runs test as a subtest on every usable device, the CPU and software Vulkan
// included, each named after its backend. All of a process's tests share these
// devices, so test must not close dev; [Open] gives it one of its own.
//
// WEFT_DEVICE narrows the devices to one. WEFT_TEST_REQUIRE lists backends, such as
// "vulkan,cuda", whose absence is a failure. With WEFT_VULKAN_VALIDATE=1, any message
// from Vulkan's validation layer is one too.
func Each(t *testing.T, test func(t *testing.T, dev *weft.Device)) {
	t.Helper()
	testdev.Each(t, test)
}

// Open opens like's device again, with a spy on its driver. When the test ends, the
// spy lets go of what it is blocking and the device is closed. The test then fails if
// Close returns an error, or if anything of the driver's was not released.
func Open(t testing.TB, like *weft.Device, opts ...weft.Option) (*weft.Device, *Spy) {
	t.Helper()
	spy := new(Spy)
	watch := func(o *opening.Options) {
		o.Wrap = func(d driver.Device) driver.Device { return spiedDevice{d, spy} }
	}
	dev, err := weft.Open(append([]weft.Option{weft.WithIndex(like.Info().Index), watch}, opts...)...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		spy.Reset()
		if err := dev.Close(); err != nil {
			t.Errorf("closing %s: %v", dev.Name(), err)
		}
		for _, leak := range spy.leaks() {
			t.Errorf("%s: %s", dev.Name(), leak)
		}
	})
	return dev, spy
}
