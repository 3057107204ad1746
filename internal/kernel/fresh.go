package kernel

import (
	"embed"
	"errors"
	"fmt"
	"go/token"
	"io/fs"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/weft-gpu/weft/internal/expand"
	"github.com/weft-gpu/weft/internal/ir"
	"github.com/weft-gpu/weft/internal/source"
)

// ErrStale is in the chain of errors about a generated file that is out of date.
var ErrStale = errors.New("run go generate")

func stale(name, why string) error {
	return fmt.Errorf("%s is out of date: %s; %w", name, why, ErrStale)
}

// Reader returns a source file, and the name to show for it. pkg is "" for the
// module's own package.
type Reader func(pkg, file string) (name string, text []byte, err error)

var registered sync.Map // package path → embed.FS

// RegisterSource makes a package's source known, for kernels elsewhere that call it.
func RegisterSource(pkg string, files embed.FS) { registered.Store(pkg, files) }

// NewModule does no work until a kernel is used.
func NewModule(version int, text string, own embed.FS, tables ...any) *Module {
	return newModule(version, text, func(pkg, file string) (string, []byte, error) {
		files := own
		if pkg != "" {
			found, ok := registered.Load(pkg)
			if !ok {
				return "", nil, fs.ErrNotExist
			}
			files = found.(embed.FS)
		}
		text, err := files.ReadFile(file)
		return file, text, err
	}, tables)
}

type file struct {
	name  string
	decls []*source.Decl
}

// placedDecl is a declaration as it stands in the source that was built.
type placedDecl struct {
	ir.Decl
	fileName string
	tokens   []source.Token
}

func (m *Module) checkFresh(f expand.Func) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	versioned := false
	for _, n := range f.Uses {
		if _, ok := m.found[n]; !ok {
			d := f.Decls[n-1]
			placed, ok := m.find(d)
			if !ok {
				return stale(f.Name, fmt.Sprintf("%s in %s has changed since weftgen was run", d.Key, d.File))
			}
			m.found[n] = placed
		}
		versioned = versioned || m.found[n].Hash == ""
	}
	if info, ok := debug.ReadBuildInfo(); ok && versioned {
		return checkVersions(f, info.Deps)
	}
	return nil
}

func (m *Module) find(d ir.Decl) (placedDecl, bool) {
	if d.Hash == "" {
		return placedDecl{Decl: d, fileName: d.File}, true
	}
	key := [2]string{d.Package, d.File}
	if m.files[key] == nil {
		name, text, err := m.read(d.Package, d.File)
		if err != nil {
			return placedDecl{}, false
		}
		m.files[key] = &file{name, source.Split(text)}
	}
	f := m.files[key]
	i := slices.IndexFunc(f.decls, func(now *source.Decl) bool { return now.Key == d.Key && now.Hash() == d.Hash })
	if i < 0 {
		return placedDecl{}, false
	}
	d.Lines = f.decls[i].Lines()
	return placedDecl{d, f.name, f.decls[i].Tokens}, true
}

func checkVersions(f expand.Func, built []*debug.Module) error {
	for _, dep := range built {
		version := dep.Version
		if dep.Replace != nil {
			version = dep.Replace.Version
		}
		for _, r := range f.Requires {
			if r.Path == dep.Path && r.Version != version {
				return stale(f.Name, fmt.Sprintf("it was generated with %s %s, and the program has %s", r.Path, r.Version, version))
			}
		}
	}
	return nil
}

func (m *Module) decl(n int) placedDecl {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.found[n]
}

func (m *Module) locate(decl, pos int) token.Position {
	d := m.decl(decl)
	if pos > len(d.tokens) {
		return token.Position{Filename: d.fileName, Line: pos}
	}
	t := d.tokens[pos-1]
	return token.Position{Filename: d.fileName, Line: t.Line, Column: t.Col}
}
