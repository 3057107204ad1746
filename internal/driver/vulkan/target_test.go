package vulkan

import (
	"strings"
	"testing"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/driver"
	"github.com/weft-gpu/weft/internal/driver/vulkan/vk"
)

func TestAdapters(t *testing.T) {
	adapters, err := Adapters()
	if len(adapters) == 0 && err == nil {
		t.Error("no adapters, and no reason")
	}
	for _, a := range adapters {
		if a.Backend != "vulkan" || a.Model == "" || (a.Open == nil) == (a.Unusable == nil) {
			t.Fatalf("incomplete: %+v", a)
		}
		if a.Unusable != nil {
			continue
		}
		d, err := a.Open()
		if err != nil {
			t.Fatal(err)
		}
		limits := d.Limits()
		t.Logf("%+v\n%+v", a.Info, limits)
		if lavapipe := strings.HasPrefix(a.Model, "llvmpipe"); lavapipe != (limits.Target.LoopLimit != 0) ||
			lavapipe && a.Kind != driver.Software {
			t.Errorf("%s has kind %d and a loop limit of %d", a.Model, a.Kind, limits.Target.LoopLimit)
		}
		if err := d.Close(); err != nil {
			t.Error(err)
		}
	}
}

// modestDevice has what Weft needs, and subgroups of 32.
func modestDevice() *physicalDevice {
	p := &physicalDevice{families: []vk.QueueFamilyProperties{{QueueFlags: vk.QueueGraphicsBit | vk.QueueComputeBit}}}
	p.properties.ApiVersion = uint32(vulkan12)
	p.properties.Limits.MaxComputeWorkGroupInvocations = 2048
	p.properties.Limits.MaxComputeWorkGroupSize[0] = 1024
	p.features.address.BufferDeviceAddress = vk.True
	p.features.core.Features.ShaderInt64 = vk.True
	p.features.subgroupTypes.ShaderSubgroupExtendedTypes = vk.True
	p.subgroup.SubgroupSize, p.subgroup.SupportedStages, p.subgroup.SupportedOperations = 32, vk.ShaderStageComputeBit, 0xff
	return p
}

func TestUnusableDevicesSayWhy(t *testing.T) {
	if err := modestDevice().unusable(); err != nil {
		t.Fatal(err)
	}
	for want, spoil := range map[string]func(*physicalDevice){
		"it has Vulkan 1.0; Weft needs 1.2":            func(p *physicalDevice) { p.properties.ApiVersion = uint32(vulkan10) + 61 },
		"it lacks bufferDeviceAddress and shaderInt64": func(p *physicalDevice) { p.features = features{} },
		"it lacks a compute queue":                     func(p *physicalDevice) { p.families[0].QueueFlags = vk.QueueGraphicsBit },
	} {
		p := modestDevice()
		spoil(p)
		if err := p.unusable(); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestDedicatedComputeQueueIsPreferred(t *testing.T) {
	p := modestDevice()
	p.families = append(p.families, vk.QueueFamilyProperties{}, vk.QueueFamilyProperties{QueueFlags: vk.QueueComputeBit})
	if got := p.computeFamily(); got != 2 {
		t.Errorf("got family %d, want 2", got)
	}
}

func TestSubgroupSize(t *testing.T) {
	control := func(usual, least, most, stages uint32) func(*physicalDevice) {
		return func(p *physicalDevice) {
			p.subgroup.SubgroupSize = usual
			p.features.sizeControl.SubgroupSizeControl, p.features.sizeControl.ComputeFullSubgroups = vk.True, vk.True
			p.sizeControl = vk.PhysicalDeviceSubgroupSizeControlProperties{
				MinSubgroupSize: least, MaxSubgroupSize: most, RequiredSubgroupSizeStages: stages, MaxComputeWorkgroupSubgroups: 16,
			}
		}
	}
	const compute = vk.ShaderStageComputeBit
	for _, c := range []struct {
		name       string
		edit       func(*physicalDevice)
		want       subgroups
		groupItems int
	}{
		{"no size control", func(*physicalDevice) {}, subgroups{size: 32}, 1024},
		{"no shuffles", func(p *physicalDevice) { p.subgroup.SupportedOperations &^= vk.SubgroupFeatureShuffleBit }, subgroups{}, 1024},
		{"one size", control(8, 8, 8, compute), subgroups{size: 8, full: true}, 1024},
		{"several sizes", control(32, 8, 32, compute), subgroups{32, true, true}, 512},
		{"several sizes and no say", control(32, 8, 32, 0), subgroups{}, 1024},
		{"wide by default", control(128, 64, 128, compute), subgroups{64, true, true}, 1024},
		{"always too wide", control(128, 128, 128, compute), subgroups{}, 1024},
	} {
		p := modestDevice()
		c.edit(p)
		if got, target := p.subgroups(), p.target(); got != c.want || target.SubgroupSize != c.want.size || target.MaxGroupItems != c.groupItems {
			t.Errorf("%s: got %+v and %+v; want %+v and %d items", c.name, got, target, c.want, c.groupItems)
		}
	}
}

func TestPipelinesAskForTheSubgroupSize(t *testing.T) {
	for groupItems, wantFull := range map[int]bool{64: true, 48: false} {
		var stage vk.PipelineShaderStageCreateInfo
		subgroups{size: 32, pinned: true, full: true}.require(&stage, groupItems)
		size := (*vk.PipelineShaderStageRequiredSubgroupSizeCreateInfo)(stage.PNext).RequiredSubgroupSize
		if full := stage.Flags != 0; size != 32 || full != wantFull {
			t.Errorf("%d items: asked for size %d, full %t", groupItems, size, full)
		}
	}
}

func TestFloatControlsRespectIndependence(t *testing.T) {
	f := vk.PhysicalDeviceFloatControlsProperties{
		ShaderSignedZeroInfNanPreserveFloat32: vk.True, ShaderSignedZeroInfNanPreserveFloat64: vk.True,
		ShaderDenormPreserveFloat32: vk.True, ShaderDenormPreserveFloat64: vk.True,
		ShaderRoundingModeRTEFloat32: vk.True, ShaderRoundingModeRTEFloat64: vk.True,
	}
	all := abi.FloatControls{KeepSpecials: true, KeepSubnormals: true, RoundToEven: true}
	specials := abi.FloatControls{KeepSpecials: true}
	for independence, want := range map[uint32][2]abi.FloatControls{
		vk.ShaderFloatControlsIndependenceAll:       {all, all},
		vk.ShaderFloatControlsIndependence32BitOnly: {all, specials},
		vk.ShaderFloatControlsIndependenceNone:      {specials, specials},
	} {
		f.DenormBehaviorIndependence, f.RoundingModeIndependence = independence, independence
		if got32, got64 := floatControls(&f); got32 != want[0] || got64 != want[1] {
			t.Errorf("independence %d: got %+v and %+v, want %+v", independence, got32, got64, want)
		}
	}
}
