// Package generate is the work of weftgen: it compiles packages' kernels, tries
// them out, and keeps the generated files up to date.
package generate

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/front"
	"github.com/weft-gpu/weft/internal/ir"
	"github.com/weft-gpu/weft/internal/kernel"
)

// Result is what some packages generate.
type Result struct {
	// Files maps each generated file's path to its contents, or to nil if it should not exist.
	Files map[string][]byte
	// IR holds the IR of each generated file that has any.
	IR      []string
	Kernels []Kernel
}

// Kernel is a kernel that can be compiled without the program that it belongs to.
type Kernel struct {
	*kernel.Func
	// Sample has a type for each type parameter. Function arguments, const
	// parameters and bound tables are left unknown.
	Sample kernel.Variant
}

// Run compiles the packages that patterns name, from dir. It writes nothing.
func Run(dir string, patterns ...string) (*Result, error) {
	program, err := front.Load(dir, patterns...)
	if err != nil {
		return nil, err
	}
	r := &Result{Files: map[string][]byte{}}
	shared := map[string]*sharedSource{}
	var errs []error
	for _, pkg := range program.Roots {
		if pkg.Dir == "" {
			continue
		}
		for _, name := range []string{fileName, testFileName, externalTestFileName} {
			if path := filepath.Join(pkg.Dir, name); r.Files[path] == nil {
				r.Files[path] = nil
			}
		}
		unit, err := program.Compile(pkg)
		if err == nil && len(unit.Entries) > 0 {
			err = r.add(unit, shared)
		}
		errs = append(errs, err)
	}
	for _, s := range shared {
		path := filepath.Join(s.pkg.Dir, sourceFileName)
		r.Files[path], err = s.render(path)
		errs = append(errs, err)
	}
	return r, errors.Join(errs...)
}

// The names of generated files.
const (
	fileName             = "weft_gen.go"
	testFileName         = "weft_gen_test.go"
	externalTestFileName = "weft_gen_x_test.go"
	sourceFileName       = "weft_source_gen.go"
)

func fileFor(pkg *packages.Package) string {
	switch pkg.ForTest {
	case "":
		return fileName
	case pkg.PkgPath:
		return testFileName
	}
	return externalTestFileName
}

func (r *Result) add(unit *front.Unit, shared map[string]*sharedSource) error {
	text, err := unit.Module.Text()
	if err != nil {
		return err
	}
	if err := r.try(unit, text); err != nil {
		return err
	}
	for _, s := range unit.Sources {
		if s.Package != nil {
			if shared[s.Package.Dir] == nil {
				shared[s.Package.Dir] = &sharedSource{pkg: s.Package}
			}
			shared[s.Package.Dir].files = append(shared[s.Package.Dir].files, filepath.Base(s.Path))
		}
	}
	r.IR = append(r.IR, text)
	r.Files[filepath.Join(unit.Package.Dir, fileFor(unit.Package))], err = render(unit, text)
	return err
}

// try reads the IR back and compiles each kernel as far as every device shares,
// so that what only inlining reveals is reported now rather than at a launch.
func (r *Result) try(unit *front.Unit, text string) error {
	module := kernel.Draft(text, func(pkg, file string) (string, []byte, error) {
		i := slices.IndexFunc(unit.Sources, func(s front.Source) bool {
			return filepath.Base(s.Path) == file && (s.Package == nil && pkg == "" || s.Package != nil && s.Package.PkgPath == pkg)
		})
		text, err := os.ReadFile(unit.Sources[i].Path)
		return front.ShortPath(unit.Sources[i].Path), text, err
	})
	var errs []error
	for i, fn := range unit.Entries {
		entry := unit.Module.Entries[i]
		k := Kernel{module.Func(entry.Name), kernel.Variant{}}
		for param := range fn.Signature().TypeParams().TypeParams() {
			k.Sample.Types = append(k.Sample.Types, front.SampleType(param))
		}
		if !entry.Kernel || slices.Contains(k.Sample.Types, reflect.Type(nil)) {
			continue
		}
		k.Sample.Axes = axesUsed(unit.Module, entry)
		_, err := k.Compile(abi.CPU(), k.Sample)
		r.Kernels, errs = append(r.Kernels, k), append(errs, err)
	}
	return errors.Join(errs...)
}

// axesUsed is how many axes a kernel's grids are likely to have.
func axesUsed(m *ir.Module, e *ir.Entry) int {
	axes, seen := 1, map[string]bool{}
	var visit func(name string)
	visit = func(name string) {
		if strings.HasPrefix(name, ir.Library+"gpu:Item.") {
			axes = max(axes, 1+strings.IndexByte("XYZ", name[len(name)-1]))
		}
		if f, _ := m.Func(name); f != nil && !seen[name] {
			seen[name] = true
			f.Body.Walk(func(in *ir.Instr) {
				if in.Op == ir.Call {
					visit(in.Text)
				}
			})
		}
	}
	visit(e.Name)
	return axes
}

// Stale lists the files on disk that differ from r's.
func (r *Result) Stale() (paths []string, err error) {
	for _, path := range slices.Sorted(maps.Keys(r.Files)) {
		old, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		switch want := r.Files[path]; {
		case len(old) > 0 && !front.Generated(old):
			if want != nil {
				return nil, fmt.Errorf("%s was not written by weftgen; give it another name", front.ShortPath(path))
			}
		case !bytes.Equal(bytes.ReplaceAll(old, []byte("\r\n"), []byte("\n")), want):
			paths = append(paths, path)
		}
	}
	return paths, nil
}

// Write brings the files on disk up to date.
func (r *Result) Write() error {
	paths, err := r.Stale()
	for _, path := range paths {
		if r.Files[path] == nil {
			err = errors.Join(err, os.Remove(path))
		} else {
			err = errors.Join(err, os.WriteFile(path, r.Files[path], 0o666))
		}
	}
	return err
}
