package testdev

import (
	"testing"

	"github.com/weft-gpu/weft"
)

func TestDevicesAreShared(t *testing.T) {
	visits := map[*weft.Device]int{}
	for range 2 {
		Each(t, func(_ *testing.T, dev *weft.Device) { visits[dev]++ })
	}
	if len(visits) == 0 {
		t.Error("no device was visited")
	}
	for dev, n := range visits {
		if n != 2 {
			t.Errorf("%s was visited %d times", dev.Name(), n)
		}
	}
}

func TestEnvironment(t *testing.T) {
	t.Setenv("WEFT_DEVICE", "cpu")
	devices, err := openAll()
	if err != nil || len(devices) != 1 {
		t.Fatalf("got %d devices and %v", len(devices), err)
	}
	defer devices[0].Close()
	for required, fails := range map[string]bool{"": false, "cpu": false, "cpu, vulkan": true, "vulcan": true} {
		if err := checkRequired(required, devices, nil); (err != nil) != fails {
			t.Errorf("requiring %q gave %v", required, err)
		}
	}
}
