//go:build race

package weft_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/weft-gpu/weft"
)

const raceDetector = true

// A race fails the test that has it, so each kernel runs in a process of its own.
func TestRacesInKernelsAreReported(t *testing.T) {
	launchers := map[string]func(weft.Range, weft.Buffer[int32]) weft.Op{
		"forgetBarrier": forgetBarrierOp, "collide": collideOp, "sumGroups": sumGroupsOp,
	}
	if launcher := launchers[os.Getenv("RACE_KERNEL")]; launcher != nil {
		dev := must(weft.Open(weft.WithName("cpu:")))
		check(t, dev.Run(launcher(weft.Grid(128), must(weft.Alloc[int32](dev, 128)))))
		return
	}
	for name := range launchers {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "RACE_KERNEL="+name)
		out, _ := child.CombinedOutput()
		reported := strings.Contains(string(out), "DATA RACE") && strings.Contains(string(out), "weft_test."+name+"()")
		if reported != (name != "sumGroups") {
			t.Errorf("%s gave:\n%s", name, out)
		}
	}
}
