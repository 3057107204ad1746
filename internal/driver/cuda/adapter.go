// Package cuda drives NVIDIA GPUs through libcuda, which comes with the
// display driver. It needs no toolkit: the driver compiles the PTX.
package cuda

import (
	"cmp"
	"errors"
	"fmt"
	"sync"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/driver"
)

// minSM is the oldest compute capability that the compiler emits code for.
const minSM = 60

var loadOnce = sync.OnceValue(load)

// Adapters lists the CUDA devices.
func Adapters() ([]driver.Adapter, error) {
	if err := loadOnce(); err != nil {
		return nil, err
	}
	var count, version int32
	if err := cmp.Or(
		cuDeviceGetCount.call(uintptr(unsafe.Pointer(&count))),
		cuDriverGetVersion.call(uintptr(unsafe.Pointer(&version))),
	); err != nil {
		return nil, err
	}
	adapters := make([]driver.Adapter, count)
	for i := range adapters {
		a := &adapters[i]
		a.Backend, a.Driver = "cuda", fmt.Sprintf("CUDA %d.%d", version/1000, version%1000/10)
		a.Unusable = describe(a, i)
	}
	return adapters, nil
}

// describe fills in the adapter, or says why it is unusable.
func describe(a *driver.Adapter, ordinal int) error {
	var handle int32
	var name [256]byte
	err := cuDeviceGet.call(uintptr(unsafe.Pointer(&handle)), uintptr(ordinal))
	err = cmp.Or(err, cuDeviceGetName.call(uintptr(unsafe.Pointer(&name)), uintptr(len(name)-1), uintptr(handle)))
	err = cmp.Or(err, cuDeviceTotalMem.call(uintptr(unsafe.Pointer(&a.Memory)), uintptr(handle)))
	attribute := func(which int) int {
		var value int32
		err = cmp.Or(err, cuDeviceGetAttribute.call(uintptr(unsafe.Pointer(&value)), uintptr(which), uintptr(handle)))
		return int(value)
	}

	a.Model = goString(&name[0])
	if attribute(attributeIntegrated) != 0 {
		a.Kind = driver.Integrated
	}
	sm := 10*attribute(attributeCapabilityMajor) + attribute(attributeCapabilityMinor)
	limits := driver.Limits{Target: abi.CUDA(sm), MaxAlloc: int(a.Memory), ForwardProgress: true}
	limits.ComputeUnits = attribute(attributeMultiprocessors)
	limits.Target.MaxSharedBytes = max(attribute(attributeMostShared), abi.MaxStaticShared)
	for axis := range limits.MaxGroups {
		limits.MaxGroups[axis] = attribute(attributeMaxGridX + axis)
	}
	unified := attribute(attributeUnifiedAddressing) != 0

	switch {
	case err != nil:
		return err
	case sm < minSM:
		return fmt.Errorf("its compute capability is %d.%d; Weft needs %d.%d", sm/10, sm%10, minSM/10, minSM%10)
	case !unified:
		return errors.New("it lacks unified addressing")
	}
	a.Open = func() (driver.Device, error) { return open(uintptr(handle), a.Info, limits) }
	return nil
}
