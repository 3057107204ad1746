// Package testdev runs tests on every device that is present.
//
// WEFT_DEVICE narrows them to one. WEFT_TEST_REQUIRE lists backends, such as
// "vulkan,cuda", whose absence is a failure. With WEFT_VULKAN_VALIDATE=1, any
// message from Vulkan's validation layer is one too.
package testdev

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/internal/driver/backend"
	"github.com/weft-gpu/weft/internal/driver/vulkan"
)

// Each runs test as a subtest for each device, named after its backend. All of a
// process's tests share the devices, so test must not close dev.
func Each(t *testing.T, test func(t *testing.T, dev *weft.Device)) {
	t.Helper()
	found := survey()
	if found.err != nil {
		t.Fatal(found.err)
	}
	for _, dev := range found.devices {
		t.Run(dev.Info().Backend, func(t *testing.T) {
			t.Cleanup(func() { checkValidation(t) })
			test(t, dev)
		})
	}
}

// findings is the devices, which stay open until the process ends.
type findings struct {
	devices []*weft.Device
	err     error
}

var survey = sync.OnceValue(func() (found findings) {
	if found.devices, found.err = openAll(); found.err != nil {
		return found
	}
	var lacking []string
	for _, b := range backend.All {
		if !hasBackend(found.devices, b.Name) {
			lacking = append(lacking, fmt.Sprintf("%s (%s)", b.Name, whyLacking(b)))
		}
	}
	if len(lacking) > 0 {
		announce("not tested on " + strings.Join(lacking, ", "))
	}
	found.err = checkRequired(os.Getenv("WEFT_TEST_REQUIRE"), found.devices, lacking)
	return found
})

func openAll() ([]*weft.Device, error) {
	if os.Getenv("WEFT_DEVICE") != "" {
		dev, err := weft.Open()
		return []*weft.Device{dev}, err
	}
	infos, err := weft.Devices()
	var devices []*weft.Device
	for _, info := range infos {
		if info.Unusable == nil {
			dev, openErr := weft.Open(weft.WithIndex(info.Index))
			devices, err = append(devices, dev), errors.Join(err, openErr)
		}
	}
	return devices, err
}

func hasBackend(devices []*weft.Device, name string) bool {
	return slices.ContainsFunc(devices, func(d *weft.Device) bool { return d.Info().Backend == name })
}

func whyLacking(b backend.Backend) string {
	if name := os.Getenv("WEFT_DEVICE"); name != "" {
		return "WEFT_DEVICE=" + name
	}
	return b.Absence().Error()
}

func checkRequired(required string, devices []*weft.Device, lacking []string) error {
	for name := range strings.FieldsFuncSeq(required, func(r rune) bool { return r == ',' || r == ' ' }) {
		if !hasBackend(devices, name) {
			return fmt.Errorf("WEFT_TEST_REQUIRE names %s, which is missing; lacking: %s", name, strings.Join(lacking, ", "))
		}
	}
	return nil
}

var validation struct {
	sync.Mutex
	reported int
}

// checkValidation blames each message on the first test to end after it.
func checkValidation(t *testing.T) {
	validation.Lock()
	defer validation.Unlock()
	messages := vulkan.Validation()
	for _, message := range messages[validation.reported:] {
		t.Errorf("Vulkan validation: %s", message)
	}
	validation.reported = len(messages)
}
