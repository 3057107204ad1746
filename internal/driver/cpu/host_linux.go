package cpu

import (
	"math"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

func processorName() string { return field("/proc/cpuinfo", "model name") }

// installedMemory heeds a container's limit.
func installedMemory() int64 {
	total := meminfo("MemTotal")
	for _, file := range []string{"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"} {
		text, _ := os.ReadFile(file)
		if limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil {
			total = min(total, limit)
		}
	}
	return total
}

func availableMemory() int64 {
	if n := meminfo("MemAvailable"); n > 0 {
		return n
	}
	return math.MaxInt64
}

// meminfo returns bytes, or 0 if the system does not say.
func meminfo(name string) int64 {
	kib, _ := strconv.ParseInt(strings.TrimSuffix(field("/proc/meminfo", name), " kB"), 10, 64)
	return kib << 10
}

// field finds the line "name: value" in a file.
func field(file, name string) string {
	text, _ := os.ReadFile(file)
	for line := range strings.Lines(string(text)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

// protect is a raw call, so that the scheduler runs nothing in its place meanwhile.
func (p pages) protect() error {
	if _, _, errno := unix.RawSyscall(unix.SYS_MPROTECT, p.address(), uintptr(len(p)), unix.PROT_NONE); errno != 0 {
		return errno
	}
	return nil
}
