package generate

import (
	"bytes"
	"fmt"
	"go/format"
	"go/types"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/weft-gpu/weft/internal/front"
)

const (
	weftPath = "github.com/weft-gpu/weft"
	bindPath = weftPath + "/bind"
	// builtinPath gets no launchers: the runtime imports it, and they import the runtime.
	builtinPath = weftPath + "/internal/builtin"
)

// goFile is a Go file being written into a package, whose names it must avoid.
type goFile struct {
	bytes.Buffer
	pkg     *packages.Package
	taken   map[string]bool
	imports map[string]string // path → name
}

func newGoFile(pkg *packages.Package) *goFile {
	f := &goFile{pkg: pkg, taken: map[string]bool{}, imports: map[string]string{}}
	for _, name := range pkg.Types.Scope().Names() {
		f.taken[name] = true
	}
	return f
}

func (f *goFile) printf(format string, args ...any) { fmt.Fprintf(f, format, args...) }

// fresh returns a name like the one given that nothing else has.
func (f *goFile) fresh(name string) string {
	for f.taken[name] {
		name += "_"
	}
	f.taken[name] = true
	return name
}

func (f *goFile) importing(path, name string) string {
	if f.imports[path] == "" {
		f.imports[path] = f.fresh(name)
	}
	return f.imports[path]
}

func (f *goFile) weft() string { return f.importing(weftPath, "weft") }
func (f *goFile) bind() string { return f.importing(bindPath, "bind") }

func (f *goFile) qualifier(p *types.Package) string {
	if p == f.pkg.Types {
		return ""
	}
	return f.importing(p.Path(), p.Name())
}

func (f *goFile) typ(t types.Type) string { return types.TypeString(t, f.qualifier) }

// embed declares a variable that holds files of the package.
func (f *goFile) embed(variable string, files []string) {
	slices.Sort(files)
	for _, name := range slices.Compact(files) {
		f.printf("%s%q\n", embedDirective, name)
	}
	f.printf("var %s %s.FS\n\n", variable, f.importing("embed", "embed"))
}

const embedDirective = "//go:embed "

func (f *goFile) finish() ([]byte, error) {
	var standard, others string
	for _, path := range slices.Sorted(maps.Keys(f.imports)) {
		line := strconv.Quote(path) + "\n"
		if name := f.imports[path]; name != path[strings.LastIndex(path, "/")+1:] {
			line = name + " " + line
		}
		if strings.Contains(path, ".") {
			others += line
		} else {
			standard += line
		}
	}
	return format.Source(fmt.Appendf(nil, "%s\n\npackage %s\n\nimport (\n%s\n%s)\n\n%s", front.Header, f.pkg.Name, standard, others, f.Bytes()))
}

// sharedSource is the files of one package that kernels in others depend on.
// Embedding cannot reach into another directory, so the package registers them itself.
type sharedSource struct {
	pkg   *packages.Package
	files []string
}

func (s *sharedSource) render(path string) ([]byte, error) {
	// Kernels of packages that this run does not see may need what is listed already.
	old, _ := os.ReadFile(path)
	for line := range strings.Lines(string(old)) {
		if quoted, ok := strings.CutPrefix(strings.TrimSpace(line), embedDirective); ok {
			name, _ := strconv.Unquote(quoted)
			if slices.Contains(s.pkg.GoFiles, filepath.Join(s.pkg.Dir, name)) {
				s.files = append(s.files, name)
			}
		}
	}
	f := newGoFile(s.pkg)
	variable := f.fresh("weftSharedSource")
	f.printf("// Kernels in other packages call this code, and check that it has not changed.\n//\n")
	f.embed(variable, s.files)
	f.printf("func init() { %s.RegisterSource(%q, %s) }\n", f.bind(), s.pkg.PkgPath, variable)
	return f.finish()
}
