package subset

import (
	"cmp"
	"os"
	"path/filepath"
)

// Khronos returns the path of a file of the Vulkan or SPIR-V headers, version 1.4.311 or later.
// They are installed under WEFT_KHRONOS, or else /usr.
func Khronos(name string) string {
	return filepath.Join(cmp.Or(os.Getenv("WEFT_KHRONOS"), "/usr"), name)
}
