package cuda

import (
	"fmt"
	"os"
	"unsafe"

	"github.com/weft-gpu/weft/internal/diskcache"
	"github.com/weft-gpu/weft/internal/driver"
)

// cubinCache keeps a device's machine code on disk.
type cubinCache struct {
	disk     *diskcache.Cache
	sm       int
	identity []byte // of the card and the driver
}

func newCubinCache(info driver.Info, sm int) (cubinCache, error) {
	// This tells apart the releases that share a version of CUDA, where it can be read.
	release, _ := os.ReadFile("/proc/driver/nvidia/version")
	disk, err := diskcache.Default()
	return cubinCache{disk, sm, fmt.Appendln(nil, info.Model, info.Driver, string(release))}, err
}

// load has ptx's machine code accepted, from the disk or else afresh. If it returns
// false, the driver can still compile ptx itself, or say what is wrong with it.
func (c *cubinCache) load(ptx []byte, accept func(cubin []byte) bool) bool {
	option := optionFor(c.sm, ptx)
	key := diskcache.NewKey("cubin", c.identity, []byte(option), ptx)
	if cubin, _ := c.disk.Get(key); len(cubin) > 0 && accept(cubin) {
		return true
	}
	a := loadAssembler()
	if a == nil {
		return false
	}
	cubin := a.assemble(ptx, option)
	if cubin == nil || !accept(cubin) {
		return false
	}
	c.disk.Put(key, cubin)
	return true
}

func (k *kernel) loadCubin(cubin []byte) bool {
	return cuModuleLoadDataEx.call(uintptr(unsafe.Pointer(&k.module)), uintptr(unsafe.Pointer(&cubin[0])), 0, 0, 0) == nil
}
