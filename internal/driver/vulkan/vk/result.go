package vk

import (
	"fmt"

	"github.com/weft-gpu/weft/internal/driver"
)

// Result is a VkResult. Failures are negative.
type Result int32

func (r Result) String() string {
	if name, ok := resultNames[r]; ok {
		return name
	}
	return fmt.Sprintf("VkResult %d", int32(r))
}

// Error is a command's failure.
type Error struct {
	Command string
	Code    Result
}

func (e *Error) Error() string { return fmt.Sprintf("%s: %v", e.Command, e.Code) }

// Unwrap returns the driver's error of the same meaning, if there is one.
func (e *Error) Unwrap() error {
	switch e.Code {
	case ErrorOutOfHostMemory, ErrorOutOfDeviceMemory, ErrorTooManyObjects, ErrorMemoryMapFailed:
		return driver.ErrOutOfMemory
	case ErrorDeviceLost:
		return driver.ErrDeviceLost
	}
	return nil
}

func (r Result) check(command string) error {
	if r < 0 {
		return &Error{command, r}
	}
	return nil
}
