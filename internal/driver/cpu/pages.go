package cpu

import (
	"fmt"
	"os"
	"unsafe"

	"github.com/weft-gpu/weft/internal/driver"
)

// pages is memory in whole pages. It comes from the system, which can refuse with
// an error where Go's allocator would end the process.
type pages []byte

var pageSize = os.Getpagesize()

func wholePages(size int) int { return (size + pageSize - 1) &^ (pageSize - 1) }

// newPages returns at least size bytes of zeros.
func newPages(size int) (pages, error) {
	size = wholePages(size)
	p, err := mapPages(size)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", driver.ErrOutOfMemory, err)
	}
	if raceDetector {
		// It watches only Go's heap, for which the system has now shown room.
		p.unmap()
		p = make(pages, size+pageSize)
		p = p[-p.address()&uintptr(pageSize-1):][:size:size]
	}
	return p, nil
}

func (p pages) free() {
	if !raceDetector {
		p.unmap()
	}
}

func (p pages) address() uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(p))) }

// covering returns the pages that hold a range of bytes.
func (p pages) covering(offset, size int) pages {
	return p[offset&^(pageSize-1) : wholePages(offset+size)]
}
