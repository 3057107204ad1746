package vulkan

import (
	"errors"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/weft-gpu/weft/internal/diskcache"
	"github.com/weft-gpu/weft/internal/driver"
	"github.com/weft-gpu/weft/internal/driver/vulkan/vk"
)

// maxHardwareQueues bounds what Open pays for: Vulkan makes all of a device's
// queues with the device, and each takes NVIDIA's driver over 20 ms.
const maxHardwareQueues = 2

type device struct {
	physical *physicalDevice
	handle   vk.Device
	limits   driver.Limits
	layout   vk.PipelineLayout // of every kernel: push constants and nothing else
	family   uint32
	queues   []hardwareQueue

	disk        *diskcache.Cache
	descriptors descriptors
	recordings  recordingPool
	allocations atomic.Int64
	loss        atomic.Pointer[error]
}

func (p *physicalDevice) open() (driver.Device, error) {
	disk, err := diskcache.Default()
	if err != nil {
		return nil, err
	}
	d := &device{disk: disk, physical: p, limits: p.limits(), family: uint32(p.computeFamily())}
	d.queues = make([]hardwareQueue, min(p.families[d.family].QueueCount, maxHardwareQueues))
	priorities := slices.Repeat([]float32{0.5}, len(d.queues))
	info := vk.DeviceCreateInfo{
		SType:                vk.StructureTypeDeviceCreateInfo,
		PNext:                unsafe.Pointer(p.enabledFeatures().chain(p)),
		QueueCreateInfoCount: 1,
		PQueueCreateInfos: &vk.DeviceQueueCreateInfo{
			SType:            vk.StructureTypeDeviceQueueCreateInfo,
			QueueFamilyIndex: d.family,
			QueueCount:       uint32(len(d.queues)),
			PQueuePriorities: &priorities[0],
		},
	}
	info.EnabledExtensionCount, info.PpEnabledExtensionNames = vk.CStrings(p.enabledExtensions()...)
	if err := vk.CreateDevice(p.handle, &info, nil, &d.handle); err != nil {
		return nil, err
	}
	for i := range d.queues {
		vk.GetDeviceQueue(d.handle, d.family, uint32(i), &d.queues[i].handle)
	}
	if d.layout, err = d.createLayout(nil); err != nil {
		vk.DestroyDevice(d.handle, nil)
		return nil, err
	}
	return d, nil
}

func (d *device) Limits() driver.Limits { return d.limits }

func (d *device) Close() error {
	d.recordings.close(d)
	d.descriptors.close(d)
	vk.DestroyPipelineLayout(d.handle, d.layout, nil)
	vk.DestroyDevice(d.handle, nil)
	return nil
}

// orLoss returns err, or failing that an earlier loss of the device. Vulkan lets
// a lost device report success for work that it never did.
func (d *device) orLoss(err error) error {
	if err != nil {
		if errors.Is(err, driver.ErrDeviceLost) {
			d.loss.CompareAndSwap(nil, new(err))
		}
		return err
	}
	if loss := d.loss.Load(); loss != nil {
		return *loss
	}
	return nil
}
