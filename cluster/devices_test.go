package cluster

import (
	"slices"
	"testing"

	"github.com/weft-gpu/weft"
)

func TestEachRankOfAMachineTakesItsOwnGPU(t *testing.T) {
	gpus := []weft.DeviceInfo{{Index: 0}, {Index: 1}, {Index: 2}}
	for rank, want := range []int{0, 1, 2, 0} {
		if got := ownDevices(gpus, true, rank); len(got) != 1 || got[0].Index != want {
			t.Errorf("rank %d takes %v, want number %d", rank, got, want)
		}
	}
	if got := ownDevices(gpus, false, 0); !slices.Equal(got, gpus) {
		t.Errorf("with no launcher it takes %v", got)
	}
}
