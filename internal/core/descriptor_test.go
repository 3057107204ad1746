package core

import (
	"errors"
	"slices"
	"testing"

	"github.com/weft-gpu/weft/internal/driver"
	"github.com/weft-gpu/weft/internal/spirv/reflect/sample"
)

// fakeVulkan is a fakeGPU that takes foreign kernels, but cannot run them.
type fakeVulkan struct {
	*fakeGPU
	lacks string
}

func (v fakeVulkan) open() *Device {
	d := must(Open(driver.Adapter{Open: func() (driver.Device, error) { return v, v.create("Open", v.fakeGPU) }}, Config{}))
	v.t.Cleanup(func() { check(v.t, d.Close()) })
	return d
}

func (v fakeVulkan) Supports(feature string) bool { return feature != v.lacks }

func (v fakeVulkan) BindingLimits() (storage, uniform driver.BindingLimit) {
	return driver.BindingLimit{Alignment: 4, MaxSize: 1 << 17}, driver.BindingLimit{Alignment: 256, MaxSize: 16}
}

func (v fakeVulkan) LoadForeign(p *driver.ForeignProgram) (driver.Kernel, error) {
	return p, v.create("LoadForeign", p)
}

func (v fakeVulkan) NewSet(_ []driver.Slot, regions []driver.Region) (driver.Set, error) {
	return &regions, v.create("NewSet", &regions)
}

func (v fakeVulkan) UnloadForeign(k driver.Kernel) { v.destroy(k) }
func (v fakeVulkan) FreeSet(s driver.Set)          { v.destroy(s) }

func (v fakeVulkan) wantSets(want int) {
	v.t.Helper()
	got := 0
	for handle := range v.live {
		if _, ok := handle.(*[]driver.Region); ok {
			got++
		}
	}
	if got != want {
		v.t.Errorf("the driver holds %d sets, want %d", got, want)
	}
}

func countOp(m *Module, b Buffer[uint32]) Op {
	return m.Op("main", grid(1), map[string]any{"counts": ForeignBuffer(b)})
}

func TestSetLastsAsLongAsItsLastUser(t *testing.T) {
	v := fakeVulkan{fakeGPU: newFakeGPU(t)}
	d := v.open()
	m, b := must(d.LoadSPIRV(sample.Module("count"))), must(Alloc[uint32](d, 1, true))
	first := must(d.Record([]Op{countOp(m, b)}))
	d.ClearDescriptors()
	second := must(d.Record([]Op{countOp(m, b)}))
	b.Free()
	v.wantSets(2)
	first.Free()
	v.wantSets(1)
	second.Free()
	v.wantSets(0)
}

func TestBufferFreedWhilePlanningLeavesNoSet(t *testing.T) {
	v := fakeVulkan{fakeGPU: newFakeGPU(t)}
	d := v.open()
	m, b := must(d.LoadSPIRV(sample.Module("count"))), must(Alloc[uint32](d, 1, true))
	v.before = func(call string) error {
		if call == "LoadForeign" {
			b.Free()
		}
		return nil
	}
	s := d.newSubmission(toRun, 1)
	check(t, countOp(m, b).plan(s))
	v.wantSets(1)
	s.abandon()
	v.wantSets(0)
}

func TestDescriptorCacheIsBounded(t *testing.T) {
	v := fakeVulkan{fakeGPU: newFakeGPU(t)}
	d := v.open()
	m, b := must(d.LoadSPIRV(sample.Module("count"))), must(Alloc[uint32](d, maxSets+10, true))
	for i := range b.Len() {
		check(t, d.Prepare([]Op{countOp(m, b.Slice(i, i+1))}))
	}
	v.wantSets(maxSets)
}

func TestForeignDriverFailuresPassAndLeakNothing(t *testing.T) {
	for _, failing := range []string{"LoadForeign", "NewSet"} {
		v, injected := fakeVulkan{fakeGPU: newFakeGPU(t)}, errors.New(failing)
		d := v.open()
		m, b := must(d.LoadSPIRV(sample.Module("slang"))), must(Alloc[float32](d, 1, true))
		ops := slices.Repeat([]Op{m.Op("fill", grid(1), map[string]any{"globalParams": 1, "span.data": ForeignBuffer(b), "span.n": 1})}, 2)
		v.before = func(call string) error { return map[string]error{failing: injected}[call] }
		if _, err := d.Record(ops); !errors.Is(err, injected) {
			t.Errorf("got %v, want %v", err, injected)
		}
		v.wantSets(0)
		v.before = nil
		must(d.Record(ops))
		v.wantSets(2)
	}
}

func TestForeignKernelsKeepToTheDevice(t *testing.T) {
	d := fakeVulkan{newFakeGPU(t), "Float16"}.open()
	medley, count := must(d.LoadSPIRV(sample.Module("medley"))), must(d.LoadSPIRV(sample.Module("count")))
	for want, op := range map[string]Op{
		"weft: main: it needs Float16, which the device lacks":                                  medley.Op("main", grid(1), nil),
		"weft: main: argument counts: it has 131076 bytes, and the device binds at most 131072": countOp(count, must(Alloc[uint32](d, 1<<15+1, true))),
	} {
		if err := run(d, op); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
