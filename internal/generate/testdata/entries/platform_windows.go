package entries

import "github.com/weft-gpu/weft/gpu"

func platform() int32 { return 2 }

//weft:kernel
func windowsOnly(it gpu.Item) {} // ERROR 6 windowsOnly is kernel code in a file that only some builds include
