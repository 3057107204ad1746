// Package codecheck has tests put all emitted code through spirv-val and ptxas.
package codecheck

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/kernel"
	"github.com/weft-gpu/weft/internal/source"
)

// Enable turns on the compiler's verifier and, where the tools are installed, their
// checks. Naming a tool in WEFT_TEST_REQUIRE makes its absence a failure.
func Enable() { kernel.Inspect = inspect }

func inspect(f *kernel.Func, target abi.Target, v kernel.Variant, code []byte) error {
	switch target.Format {
	case abi.SPIRV:
		return run(code, "spirv-val", "--target-env", "vulkan1.2", "-")
	case abi.PTX:
		return assemble(code, target.SM)
	}
	// The CPU is always present, so it stands in for the devices that may not be.
	fused := abi.Vulkan()
	fused.FusedFMA = true
	for tool, target := range map[string]abi.Target{"spirv-val": fused, "ptxas": abi.CUDA(90)} {
		if !wanted(tool) {
			continue
		}
		var overLimit *source.Diagnostic
		if _, err := f.Compile(target, v); err != nil && !errors.As(err, &overLimit) {
			return err
		}
	}
	return nil
}

func assemble(code []byte, sm int) error {
	if !wanted("ptxas") {
		return nil
	}
	file, err := os.CreateTemp("", "weft-*.ptx")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(code)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return run(nil, "ptxas", "-O0", fmt.Sprint("-arch=sm_", sm), "-o", os.DevNull, file.Name())
}

// wanted skips tools that nobody asked for when the tests are narrowed to one device.
func wanted(tool string) bool {
	if slices.Contains(strings.Split(os.Getenv("WEFT_TEST_REQUIRE"), ","), tool) {
		return true
	}
	_, err := exec.LookPath(tool)
	return err == nil && os.Getenv("WEFT_DEVICE") == ""
}

func run(input []byte, tool string, args ...string) error {
	if !wanted(tool) {
		return nil
	}
	cmd := exec.Command(tool, args...)
	cmd.Stdin = bytes.NewReader(input)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", tool, err, out)
	}
	return nil
}
