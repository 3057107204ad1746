// Package vulkan runs SPIR-V on any device that the Vulkan loader finds.
// Kernels reach memory through device addresses in push constants, so they need
// no descriptor sets.
package vulkan

import (
	"errors"
	"fmt"
	"math/bits"
	"os"
	"runtime"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/weft-gpu/weft/internal/driver"
	"github.com/weft-gpu/weft/internal/driver/dl"
	"github.com/weft-gpu/weft/internal/driver/vulkan/vk"
)

// Adapters lists the Vulkan devices. Without a loader or a driver there are
// none, and the error says which is missing.
func Adapters() ([]driver.Adapter, error) {
	physicals, err := physicalDevices()
	var adapters []driver.Adapter
	for _, p := range physicals {
		adapter := driver.Adapter{Info: p.info(), Unusable: p.unusable()}
		if adapter.Unusable == nil {
			adapter.Open = p.open
		}
		adapters = append(adapters, adapter)
	}
	return adapters, err
}

func physicalDevices() ([]*physicalDevice, error) {
	in, err := sharedInstance()
	if err != nil {
		return nil, err
	}
	handles, err := enumerate(func(count *uint32, list *vk.PhysicalDevice) (vk.Result, error) {
		return vk.EnumeratePhysicalDevices(in.handle, count, list)
	})
	// One broken driver must not hide the devices of another.
	var physicals []*physicalDevice
	for _, handle := range handles {
		if p, queryErr := queryPhysicalDevice(handle); queryErr == nil {
			physicals = append(physicals, p)
		} else {
			err = errors.Join(err, queryErr)
		}
	}
	if len(physicals) == 0 && err == nil {
		err = errors.New("no Vulkan driver found a device")
	}
	return physicals, err
}

// The process has one instance and keeps it: making one takes a tenth of a
// second, and destroying it unloads drivers whose threads may still be running.
var sharedInstance = sync.OnceValues(func() (*instance, error) {
	return newInstance(os.Getenv(validateVariable) == "1")
})

type instance struct {
	handle      vk.Instance
	getProcAddr uintptr
}

func newInstance(validate bool) (*instance, error) {
	in := new(instance)
	if err := in.openLoader(); err != nil {
		return nil, err
	}
	info := vk.InstanceCreateInfo{
		SType: vk.StructureTypeInstanceCreateInfo,
		PApplicationInfo: &vk.ApplicationInfo{
			SType:       vk.StructureTypeApplicationInfo,
			PEngineName: vk.CString("Weft"),
			ApiVersion:  uint32(vulkan13),
		},
	}
	if validate {
		requestValidation(&info)
	}
	defer quietDeviceSelection()()
	if err := vk.CreateInstance(&info, nil, &in.handle); err != nil {
		return nil, explainInstanceError(err)
	}
	vk.Load(in.lookup)
	if validate {
		if err := collectValidation(in.handle); err != nil {
			return nil, err
		}
	}
	return in, nil
}

// openLoader binds the commands that need no instance.
func (in *instance) openLoader() error {
	library, err := dl.Open(loaderNames()...)
	if err != nil {
		return fmt.Errorf("no Vulkan loader: %w", err)
	}
	if in.getProcAddr, err = library.Symbol("vkGetInstanceProcAddr"); err != nil {
		return err
	}
	vk.Load(in.lookup)
	have := uint32(vulkan10)
	if in.lookup("vkEnumerateInstanceVersion") != 0 {
		if err := vk.EnumerateInstanceVersion(&have); err != nil {
			return err
		}
	}
	if version(have) < oldestVersion {
		return fmt.Errorf("the Vulkan loader is version %v; Weft needs %v", version(have), oldestVersion)
	}
	return nil
}

func loaderNames() []string {
	switch {
	case bits.UintSize < 64: // package vk passes 64-bit values as words
		return nil
	case runtime.GOOS == "windows":
		return []string{"vulkan-1.dll"}
	case runtime.GOOS == "darwin":
		return []string{"libvulkan.1.dylib"}
	}
	return []string{"libvulkan.so.1", "libvulkan.so"}
}

func (in *instance) lookup(name string) uintptr {
	proc, _, _ := purego.SyscallN(in.getProcAddr, uintptr(in.handle), uintptr(unsafe.Pointer(vk.CString(name))))
	return proc
}

func explainInstanceError(err error) error {
	if failure, ok := errors.AsType[*vk.Error](err); ok {
		switch failure.Code {
		case vk.ErrorIncompatibleDriver:
			return fmt.Errorf("no Vulkan driver: %w", err)
		case vk.ErrorLayerNotPresent:
			return fmt.Errorf("%s=1 needs %s: %w", validateVariable, validationLayer, err)
		}
	}
	return err
}

// quietDeviceSelection keeps Mesa's device-selection layer out of the instance
// where there is no desktop session, whose absence it would report on stderr.
// The layer only reorders devices, and only the environment can turn it off.
func quietDeviceSelection() (restore func()) {
	const disable = "NODEVICE_SELECT"
	_, disabled := os.LookupEnv(disable)
	if runtime.GOOS != "linux" || disabled || os.Getenv("XDG_RUNTIME_DIR") != "" {
		return func() {}
	}
	os.Setenv(disable, "1")
	return func() { os.Unsetenv(disable) }
}

// enumerate runs a command that first counts and then lists.
func enumerate[T any](command func(count *uint32, list *T) (vk.Result, error)) ([]T, error) {
	for {
		var count uint32
		if _, err := command(&count, nil); err != nil || count == 0 {
			return nil, err
		}
		list := make([]T, count)
		result, err := command(&count, &list[0])
		if err != nil {
			return nil, err
		}
		if result != vk.Incomplete {
			return list[:count], nil
		}
	}
}

// version is Vulkan's packing of major, minor and patch numbers.
type version uint32

const (
	vulkan10 version = 1<<22 | iota<<12
	_
	vulkan12
	vulkan13

	oldestVersion = vulkan12
)

func (v version) String() string { return fmt.Sprintf("%d.%d", v>>22&0x7f, v>>12&0x3ff) }
