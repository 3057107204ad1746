package cpu

import (
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

func mapPages(size int) (pages, error) {
	address, err := windows.VirtualAlloc(0, uintptr(size), windows.MEM_RESERVE|windows.MEM_COMMIT, windows.PAGE_READWRITE)
	if err != nil {
		return nil, os.NewSyscallError("VirtualAlloc", err)
	}
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&address)), size), nil
}

func (p pages) unmap() { _ = windows.VirtualFree(p.address(), 0, windows.MEM_RELEASE) } // fails only for a wrong address

func (p pages) protect() error   { return p.allow(windows.PAGE_NOACCESS) }
func (p pages) unprotect() error { return p.allow(windows.PAGE_READWRITE) }

func (p pages) allow(access uint32) error {
	var old uint32
	return windows.VirtualProtect(p.address(), uintptr(len(p)), access, &old)
}
