// Package codecheck has tests put all emitted code through spirv-val and ptxas.
package codecheck

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/kernel"
	"github.com/weft-gpu/weft/internal/source"
)

// Enable turns on the compiler's verifier and, with WEFT_TEST_CHECK_CODE=1, the tools.
func Enable() {
	kernel.Inspect = func(*kernel.Func, abi.Target, kernel.Variant, []byte) error { return nil }
	if os.Getenv("WEFT_TEST_CHECK_CODE") == "1" {
		kernel.Inspect = inspect
	}
}

func inspect(f *kernel.Func, target abi.Target, v kernel.Variant, code []byte) error {
	switch target.Format {
	case abi.SPIRV:
		return once(code, func() error { return run(code, "spirv-val", "--target-env", "vulkan1.2", "-") })
	case abi.PTX:
		return once(code, func() error { return assemble(code, target.SM) })
	}
	// The CPU is always present, so it stands in for the devices that may not be.
	fused := abi.Vulkan()
	fused.FusedFMA, fused.NVIDIA = true, true
	for _, target := range []abi.Target{fused, abi.CUDA(90)} {
		var overLimit *source.Diagnostic
		if _, err := f.Emit(target, v); err != nil && !errors.As(err, &overLimit) {
			return err
		}
	}
	return nil
}

// passed holds the hashes of code that a tool has accepted.
var passed sync.Map

func once(code []byte, check func() error) error {
	hash := sha256.Sum256(code)
	if _, ok := passed.Load(hash); ok {
		return nil
	}
	err := check()
	if err == nil {
		passed.Store(hash, true)
	}
	return err
}

func assemble(code []byte, sm int) error {
	file, err := os.CreateTemp("", "weft-*.ptx")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(code)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	architecture := fmt.Sprint("sm_", sm)
	if bytes.Contains(code, []byte(".target "+architecture+"a")) {
		architecture += "a"
	}
	return run(nil, "ptxas", "-O0", "-arch="+architecture, "-o", os.DevNull, file.Name())
}

func run(input []byte, tool string, args ...string) error {
	cmd := exec.Command(tool, args...)
	cmd.Stdin = bytes.NewReader(input)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", tool, err, out)
	}
	return nil
}
