package dl

import (
	"fmt"

	"golang.org/x/sys/windows"
)

func open(name string) (uintptr, error) {
	// The default directories leave out the working one, where anyone may plant a DLL.
	handle, err := windows.LoadLibraryEx(name, 0, windows.LOAD_LIBRARY_SEARCH_DEFAULT_DIRS)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", name, err)
	}
	return uintptr(handle), nil
}

func symbol(handle uintptr, name string) (uintptr, error) {
	return windows.GetProcAddress(windows.Handle(handle), name)
}
