package kernel

import (
	"hash/fnv"
	"slices"
	"sync"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/flat"
	"github.com/weft-gpu/weft/internal/opt"
	"github.com/weft-gpu/weft/internal/ranges"
)

// Footprint is the positions of a view that some items touch.
type Footprint = ranges.Footprint

// Survey is what a variant does with its arguments, on any device.
type Survey struct {
	Params []abi.Access
	// Step is the shape of a group if the kernel can tell its groups, and otherwise all ones.
	Step [3]int
	// Digest stands for the variant, and is the same in every process.
	Digest uint64
	// Values is the parts of arguments that the kernel loads, which leaves out padding.
	// Steering is the inputs that its footprints depend on.
	Values, Steering []abi.Slot

	mu    sync.Mutex
	probe *ranges.Probe
}

// Survey analyses a variant; the caller caches the result.
func (f *Func) Survey(v Variant) (s *Survey, err error) {
	defer guard(f.name, &err)
	v.probes = true
	lowered, err := f.Expand(abi.CPU(), v)
	if err != nil {
		return nil, err
	}
	job := opt.Job{Func: lowered, Verify: Inspect != nil}
	if err := job.Run(opt.Meaning, opt.General); err != nil {
		return nil, err
	}
	digest := fnv.New64a()
	digest.Write([]byte(f.name + lowered.String()))
	s = &Survey{Params: lowered.Params, Step: [3]int{1, 1, 1}, Digest: digest.Sum64(), probe: ranges.CompileProbe(lowered)}
	if s.Steering = s.probe.Arguments(); opt.SeesGroups(lowered) {
		s.Step = lowered.Group
	}
	lowered.Body.Walk(func(v *flat.Value) {
		if v.Op != flat.Load || v.Root.Space != flat.Argument || v.Args[0].Op != flat.Const {
			return
		}
		value := abi.Slot{Input: abi.Input{Source: abi.ParamBytes, Index: v.Root.Param, Offset: int(v.Args[0].Imm)}, Size: v.Size}
		if v.Args[0].Imm < uint64(v.Root.Type.Size) && !slices.Contains(s.Values, value) {
			s.Values = append(s.Values, value)
		}
	})
	return s, nil
}

// Footprints returns one for each parameter. Of each view's abi.View it reads only Array,
// and changes the rest.
func (s *Survey) Footprints(in *abi.Launch) []Footprint {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.probe.Footprints(in)
}
