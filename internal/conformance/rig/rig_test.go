package rig

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/weft-gpu/weft"
)

func TestSkippingEverywhereFails(t *testing.T) {
	const asChild = "WEFT_TEST_SKIP_EVERYWHERE"
	if os.Getenv(asChild) != "" {
		Each(t, func(t *testing.T, _ *weft.Device) { t.Skip() })
		return
	}
	self, err := os.Executable()
	Must(t, err)
	child := exec.Command(self, "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), asChild+"=1", "WEFT_DEVICE=")
	if out, err := child.CombinedOutput(); err == nil || !strings.Contains(string(out), "every backend skipped") {
		t.Errorf("the case ended with %v:\n%s", err, out)
	}
}
