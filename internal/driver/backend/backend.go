// Package backend lists the backends and chooses among their devices.
package backend

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/weft-gpu/weft/internal/driver"
	"github.com/weft-gpu/weft/internal/driver/cpu"
	"github.com/weft-gpu/weft/internal/driver/cuda"
	"github.com/weft-gpu/weft/internal/driver/vulkan"
)

// Backend is one way to reach devices.
type Backend struct {
	Name     string
	Adapters func() ([]driver.Adapter, error)
}

// Set is backends in order of preference. Each is loaded only when an answer
// depends on it, because that takes a GPU's driver up to a second.
type Set []Backend

// All is Weft's backends. Each looks for devices once, so that indexes stay valid.
var All = Set{
	{"cuda", sync.OnceValues(cuda.Adapters)},
	{"vulkan", sync.OnceValues(vulkan.Adapters)},
	{"cpu", sync.OnceValues(cpu.Adapters)},
}

// Name is what users call a device.
func Name(info driver.Info) string { return info.Backend + ": " + info.Model }

// Absence says why b has no device to offer, or is nil if it has one.
func (b Backend) Absence() error {
	adapters, err := b.Adapters()
	for _, a := range adapters {
		if a.Unusable == nil {
			return nil
		}
		err = fmt.Errorf("%s: %w", a.Model, a.Unusable)
	}
	if err == nil {
		err = errors.New("it found no device")
	}
	return err
}

// Adapters lists every device. A device's index is its place here.
func (s Set) Adapters() []driver.Adapter {
	var all []driver.Adapter
	for _, b := range s {
		adapters, _ := b.Adapters() // see Absence
		all = append(all, adapters...)
	}
	return all
}

// Index returns the index of a device that s has offered.
func (s Set) Index(c Choice) int { return len(s[:c.backend].Adapters()) + c.nth }

// Choice is a usable device.
type Choice struct {
	driver.Adapter
	backend, nth int
}

// ByIndex chooses the device with the given index.
func (s Set) ByIndex(index int) (Choice, error) {
	nth := index
	for i, b := range s {
		adapters, _ := b.Adapters()
		if nth >= 0 && nth < len(adapters) {
			return usable(Choice{adapters[nth], i, nth})
		}
		nth -= len(adapters)
	}
	return Choice{}, fmt.Errorf("no device has index %d; there are:%s", index, s.list())
}

// ByName chooses the best device whose name contains part, in any case. Every
// name contains "", and the CPU ranks above emulated GPUs.
func (s Set) ByName(part string) (Choice, error) {
	lower := strings.ToLower(part)
	var best Choice
	found := false
	for i, b := range s {
		if s.namesAnother(lower, b) {
			continue
		}
		adapters, _ := b.Adapters()
		for nth, a := range adapters {
			if matches(a, part) && (!found || better(a, best.Adapter)) {
				best, found = Choice{a, i, nth}, true
			}
		}
		if found && best.Unusable == nil && best.Kind == driver.Discrete {
			break // nothing later can be better
		}
	}
	if !found {
		return Choice{}, fmt.Errorf("no device's name contains %q; there are:%s", part, s.list())
	}
	return usable(best)
}

// Peers returns the usable devices of c's backend and kind whose names contain part. One is c.
func (s Set) Peers(c Choice, part string) (peers []Choice) {
	adapters, _ := s[c.backend].Adapters()
	for nth, a := range adapters {
		if a.Unusable == nil && a.Kind == c.Kind && matches(a, part) {
			peers = append(peers, Choice{a, c.backend, nth})
		}
	}
	return peers
}

func matches(a driver.Adapter, part string) bool {
	return strings.Contains(strings.ToLower(Name(a.Info)), strings.ToLower(part))
}

// namesAnother tells whether part asks for a backend other than b by name.
func (s Set) namesAnother(part string, b Backend) bool {
	prefix, _, _ := strings.Cut(part, ":")
	for _, other := range s {
		if other.Name == prefix {
			return other.Name != b.Name
		}
	}
	return false
}

func better(a, than driver.Adapter) bool {
	return a.Unusable == nil && (than.Unusable != nil || a.Kind < than.Kind)
}

func usable(c Choice) (Choice, error) {
	if c.Unusable != nil {
		return Choice{}, fmt.Errorf("%s is unusable: %w", Name(c.Info), c.Unusable)
	}
	return c, nil
}

func (s Set) list() string {
	var text strings.Builder
	for i, a := range s.Adapters() {
		fmt.Fprintf(&text, "\n\t%d  %s", i, Name(a.Info))
	}
	for _, b := range s {
		if err := b.Absence(); err != nil {
			fmt.Fprintf(&text, "\n\t(no %s: %v)", b.Name, err)
		}
	}
	return text.String()
}
