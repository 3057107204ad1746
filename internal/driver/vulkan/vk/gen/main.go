// Gen writes the bindings of package vk from the Vulkan registry.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"slices"

	"github.com/weft-gpu/weft/internal/subset"
)

// The names that package vk declares in its other files, and those that they use.
var (
	declared = []string{"Bool", "Bool32", "CString", "CStrings", "Chain", "Error", "GoString", "Load", "Result"}
	needed   = []string{
		"ErrorDeviceLost", "ErrorMemoryMapFailed", "ErrorOutOfDeviceMemory", "ErrorOutOfHostMemory", "ErrorTooManyObjects",
	}
)

func main() {
	path := flag.String("registry", subset.Khronos("share/vulkan/registry/vk.xml"), "the Vulkan registry")
	flag.Parse()
	log.SetFlags(0)
	if err := generate(*path); err != nil {
		log.Fatal(err)
	}
}

func generate(path string) error {
	reg, err := readRegistry(path)
	if err != nil {
		return err
	}
	uses, err := subset.Scan("..", "vk")
	if err != nil {
		return err
	}
	for _, name := range needed {
		uses = append(uses, subset.Use{Name: name})
	}
	b := newBindings(reg)
	for _, use := range uses {
		if !slices.Contains(declared, use.Name) && !b.bind(use.Name) {
			b.errs = append(b.errs, fmt.Errorf("%s: the Vulkan registry has no %s", use.At, use.Name))
		}
	}
	if err := errors.Join(b.errs...); err != nil {
		return err
	}
	for name, src := range b.files() {
		if err := subset.Write(name, "vk.xml", []byte("package vk\n\n"+src)); err != nil {
			return err
		}
	}
	return nil
}
