// Weftgen compiles the functions marked //weft:kernel and //weft:func in Go
// packages, and writes their IR and launchers beside the source.
//
// Usage:
//
//	weftgen [-check] [-dump ir|spirv|ptx [-kernel NAME] [-o DIR]] [packages]
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/front"
	"github.com/weft-gpu/weft/internal/generate"
	"github.com/weft-gpu/weft/internal/spirv"
)

func main() { os.Exit(run(os.Args[1:], os.Stdout, os.Stderr)) }

type options struct {
	check             bool
	dump, kernel, dir string
}

func run(args []string, stdout, stderr io.Writer) int {
	var o options
	flags := flag.NewFlagSet("weftgen", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.BoolVar(&o.check, "check", false, "write nothing, and fail if a generated file is out of date")
	flags.StringVar(&o.dump, "dump", "", "write no Go files, and show the code as `ir|spirv|ptx`")
	flags.StringVar(&o.kernel, "kernel", "", "with -dump spirv or ptx, show only the kernel of this `name`")
	flags.StringVar(&o.dir, "o", "", "with -dump spirv or ptx, write KERNEL.spv or KERNEL.ptx into this `directory`")
	flags.Usage = func() {
		fmt.Fprintln(stderr, "usage: weftgen [flags] [packages]")
		flags.PrintDefaults()
	}
	if err := flags.Parse(args); errors.Is(err, flag.ErrHelp) {
		return 0
	} else if err != nil {
		return 2
	}
	_, emits := targets[o.dump]
	if !emits && (o.dump != "" && o.dump != "ir" || o.kernel != "" || o.dir != "") || o.check && o.dump != "" {
		flags.Usage()
		return 2
	}
	if err := o.run(flags.Args(), stdout); err != nil {
		fmt.Fprintln(stderr, err)
		return 1
	}
	return 0
}

func (o *options) run(patterns []string, stdout io.Writer) error {
	if len(patterns) == 0 {
		patterns = []string{"."}
	}
	result, err := generate.Run("", patterns...)
	switch {
	case err != nil:
		return err
	case o.dump == "ir":
		for _, text := range result.IR {
			fmt.Fprint(stdout, text)
		}
		return nil
	case o.dump != "":
		return o.dumpCode(result.Kernels, stdout)
	case !o.check:
		return result.Write()
	}
	stale, err := result.Stale()
	for _, path := range stale {
		err = errors.Join(err, fmt.Errorf("%s is out of date; run weftgen", front.ShortPath(path)))
	}
	return err
}

var targets = map[string]abi.Target{"spirv": abi.Vulkan(), "ptx": abi.CUDA(80)}

func (o *options) dumpCode(kernels []generate.Kernel, stdout io.Writer) error {
	if o.kernel != "" {
		if kernels = slices.DeleteFunc(kernels, func(k generate.Kernel) bool { return k.Name() != o.kernel }); len(kernels) == 0 {
			return fmt.Errorf("there is no kernel %s", o.kernel)
		}
	}
	for _, k := range kernels {
		code, err := k.Emit(targets[o.dump], k.Sample)
		switch {
		case err != nil:
		case o.dir != "":
			name := k.Name() + map[string]string{"spirv": ".spv", "ptx": ".ptx"}[o.dump]
			err = errors.Join(os.MkdirAll(o.dir, 0o777), os.WriteFile(filepath.Join(o.dir, name), code, 0o666))
		case o.dump == "spirv":
			_, err = fmt.Fprintf(stdout, "; %s\n%s\n", k.Name(), spirv.Disassemble(code))
		default:
			_, err = fmt.Fprintf(stdout, "%s\n", code)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
