package entries

func platform() int32 { return 1 } // ERROR 1 platform is kernel code in a file that only some builds include
