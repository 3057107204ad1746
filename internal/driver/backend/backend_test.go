package backend

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/weft-gpu/weft/internal/driver"
)

// machine returns backends with the given devices and a CPU, and notes which get loaded.
func machine(loaded *[]string, devices ...driver.Adapter) (s Set) {
	devices = append(devices, device("cpu", "Xeon", driver.CPU))
	for _, name := range []string{"cuda", "vulkan", "cpu"} {
		s = append(s, Backend{name, func() ([]driver.Adapter, error) {
			*loaded = append(*loaded, name)
			own := slices.DeleteFunc(slices.Clone(devices), func(a driver.Adapter) bool { return a.Backend != name })
			if len(own) == 0 {
				return nil, errors.New("no library")
			}
			return own, nil
		}})
	}
	return s
}

func device(backend, model string, kind driver.Kind) driver.Adapter {
	return driver.Adapter{Info: driver.Info{Backend: backend, Model: model, Kind: kind}}
}

func TestChoice(t *testing.T) {
	cuda, card := device("cuda", "H200", driver.Discrete), device("vulkan", "H200", driver.Discrete)
	builtIn, soft := device("vulkan", "Iris", driver.Integrated), device("vulkan", "llvmpipe (CPU)", driver.Software)
	old := device("cuda", "K80", driver.Discrete)
	old.Unusable = errors.New("too old")
	type all = []driver.Adapter
	for _, c := range []struct {
		devices     all
		by          any
		want, loads string
	}{
		{all{cuda, card}, "", "0 cuda: H200", "cuda"},
		{all{cuda, card}, "h2", "0 cuda: H200", "cuda"},
		{all{cuda, card}, "VULKAN", "1 vulkan: H200", "vulkan"},
		{all{cuda, card, builtIn}, "vulkan: i", "2 vulkan: Iris", "vulkan"},
		{all{cuda, soft}, "cpu", "2 cpu: Xeon", "cpu"},
		{all{old, soft, builtIn, card}, "", "3 vulkan: H200", "cuda vulkan"},
		{all{soft, builtIn}, "", "1 vulkan: Iris", ""},
		{all{soft}, "", "1 cpu: Xeon", ""},
		{all{soft}, "vulkan", "0 vulkan: llvmpipe", ""},
		{all{old}, "k80", "cuda: K80 is unusable: too old", ""},
		{all{soft}, "cuda", "\n\t0  vulkan: llvmpipe (CPU)\n\t1  cpu: Xeon\n\t(no cuda: no library)", ""},
		{all{old}, "Radeon", "(no cuda: K80: too old)", ""},
		{all{cuda, card}, 0, "0 cuda: H200", "cuda"},
		{all{cuda, card}, 2, "2 cpu: Xeon", ""},
		{all{old}, 0, "unusable", ""},
		{all{cuda}, 2, "no device has index 2", ""},
		{all{cuda}, -1, "no device has index -1", ""},
	} {
		var loaded []string
		var choice Choice
		var err error
		s := machine(&loaded, c.devices...)
		switch by := c.by.(type) {
		case int:
			choice, err = s.ByIndex(by)
		case string:
			choice, err = s.ByName(by)
		}
		if loads := strings.Join(loaded, " "); c.loads != "" && loads != c.loads {
			t.Errorf("%#v loaded %s, want %s", c.by, loads, c.loads)
		}
		if got := fmt.Sprint(s.Index(choice), " ", Name(choice.Info), err); !strings.Contains(got, c.want) {
			t.Errorf("%#v: got %q, want %q", c.by, got, c.want)
		}
	}
}

func TestPeersAreOneBackendsCardsOfOneKind(t *testing.T) {
	s := machine(new([]string), device("cuda", "H200", driver.Discrete), device("cuda", "Tegra", driver.Integrated),
		device("cuda", "H100", driver.Discrete), device("vulkan", "H200", driver.Discrete))
	for part, want := range map[string][]int{"": {0, 2}, "h100": {2}, "vulkan": {3}, "cpu": {4}} {
		best, err := s.ByName(part)
		var got []int
		for _, peer := range s.Peers(best, part) {
			got = append(got, s.Index(peer))
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("for %q got %v, %v; want %v", part, got, err, want)
		}
	}
}
