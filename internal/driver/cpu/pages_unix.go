//go:build unix

package cpu

import (
	"os"

	"golang.org/x/sys/unix"
)

func mapPages(size int) (pages, error) {
	p, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	return p, os.NewSyscallError("mmap", err)
}

func (p pages) unmap() { _ = unix.Munmap(p) } // fails only for memory that Mmap did not return

func (p pages) unprotect() error { return unix.Mprotect(p, unix.PROT_READ|unix.PROT_WRITE) }
