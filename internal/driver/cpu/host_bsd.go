//go:build darwin || freebsd || netbsd

package cpu

import (
	"math"

	"golang.org/x/sys/unix"
)

func processorName() string {
	for _, key := range []string{"machdep.cpu.brand_string", "hw.model"} {
		if name, err := unix.Sysctl(key); err == nil {
			return name
		}
	}
	return ""
}

func installedMemory() int64 {
	for _, key := range []string{"hw.memsize", "hw.physmem64", "hw.physmem"} {
		if size, err := unix.SysctlUint64(key); err == nil {
			return int64(size)
		}
	}
	return 0
}

func availableMemory() int64 { return math.MaxInt64 }

func (p pages) protect() error { return unix.Mprotect(p, unix.PROT_NONE) }
