package vulkan

import (
	"fmt"
	"unsafe"

	"github.com/weft-gpu/weft/internal/diskcache"
	"github.com/weft-gpu/weft/internal/driver/vulkan/vk"
)

// cacheKey need not cover the rest of a pipeline's description: the driver looks its own
// data up by all of that, and compiles what it does not find.
func (p *physicalDevice) cacheKey(code []byte) diskcache.Key {
	identity := fmt.Append(nil, p.properties.VendorID, p.properties.DeviceID, p.properties.DriverVersion, p.properties.PipelineCacheUUID, p.info().Driver)
	return diskcache.NewKey("vulkan pipeline cache", identity, code)
}

// compile gives each pipeline a VkPipelineCache of its own, so that entries on disk are
// small, age apart, and need no merging between processes.
func (d *device) compile(info *vk.ComputePipelineCreateInfo, code []byte) (pipeline vk.Pipeline, err error) {
	var cache vk.PipelineCache
	if d.disk != nil {
		key := d.physical.cacheKey(code)
		known, _ := d.disk.Get(key)
		if cache = d.createCache(known); cache != 0 {
			defer func() {
				if data := d.cacheData(cache); err == nil && len(data) != len(known) && data != nil {
					d.disk.Put(key, data)
				}
				vk.DestroyPipelineCache(d.handle, cache, nil)
			}()
		}
	}
	if _, err := vk.CreateComputePipelines(d.handle, cache, 1, info, nil, &pipeline); err != nil {
		return 0, err
	}
	return pipeline, nil
}

// createCache returns 0 if it fails. The driver ignores data whose header is not its own.
func (d *device) createCache(data []byte) vk.PipelineCache {
	var cache vk.PipelineCache
	if vk.CreatePipelineCache(d.handle, &vk.PipelineCacheCreateInfo{
		SType: vk.StructureTypePipelineCacheCreateInfo, InitialDataSize: uintptr(len(data)), PInitialData: unsafe.Pointer(unsafe.SliceData(data)),
	}, nil, &cache) != nil {
		return 0
	}
	return cache
}

// cacheData returns nil if it fails.
func (d *device) cacheData(cache vk.PipelineCache) []byte {
	var size uintptr
	if _, err := vk.GetPipelineCacheData(d.handle, cache, &size, nil); err != nil || size == 0 {
		return nil
	}
	data := make([]byte, size)
	if result, err := vk.GetPipelineCacheData(d.handle, cache, &size, unsafe.Pointer(&data[0])); err != nil || result != vk.Success {
		return nil
	}
	return data[:size]
}
