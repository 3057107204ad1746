package randkernel_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/weft-gpu/weft/internal/generate"
	"github.com/weft-gpu/weft/internal/randkernel"
	"github.com/weft-gpu/weft/internal/randkernel/harness"
)

// The module's path lets it import internal packages.
const goMod = "module github.com/weft-gpu/weft/internal/randkernel/programs\n\ngo 1.26.0\n"

const testFile = `package programs

import (
	"embed"
	"testing"

	"github.com/weft-gpu/weft/internal/randkernel/harness"
)

//go:embed seed*.go
var sources embed.FS

func TestPrograms(t *testing.T) { harness.Test(t, sources) }
`

// batch is programs in one package, in a temporary workspace with this module.
type batch struct {
	t        *testing.T
	dir      string
	programs []randkernel.Program // those that weftgen has not refused
	failures map[string]string    // a report for each name
	faulted  int
}

func newBatch(t *testing.T, programs []randkernel.Program) *batch {
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	// With "go test -artifacts" it stays, for weftgen -dump.
	dir, err := os.MkdirTemp(t.ArtifactDir(), "")
	if err != nil {
		t.Fatal(err)
	}
	b := &batch{t: t, dir: dir, programs: slices.Clone(programs), failures: map[string]string{}}
	b.write("go.mod", goMod)
	t.Setenv("GOWORK", b.write("go.work", fmt.Sprintf("go 1.26.0\n\nuse .\nuse %q\n", root)))
	t.Setenv("CGO_ENABLED", "0")
	b.write("prelude.go", randkernel.Prelude)
	for _, p := range programs {
		b.write(p.Name+".go", p.Source())
	}
	return b
}

func (b *batch) write(name, text string) (path string) {
	path = filepath.Join(b.dir, name)
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		b.t.Fatal(err)
	}
	return path
}

// generate does weftgen's work, leaving out the programs that it refuses.
func (b *batch) generate() {
	for len(b.programs) > 0 {
		result, err := generate.Run(b.dir, ".")
		if err == nil {
			if err := result.Write(); err != nil {
				b.t.Fatal(err)
			}
			return
		}
		before := len(b.programs)
		b.programs = slices.DeleteFunc(b.programs, func(p randkernel.Program) bool { return b.blame(p, err) })
		if len(b.programs) == before {
			b.t.Fatal(err)
		}
	}
}

// blame removes p's file if err mentions it.
func (b *batch) blame(p randkernel.Program, err error) bool {
	mentions := matching(err, regexp.MustCompile(p.Name+`\b`))
	if mentions == nil {
		return false
	}
	b.failures[p.Name] = fmt.Sprintf("weftgen: %s\n%s", strings.Join(mentions, "\n"), harness.Numbered(p.Source()))
	if err := os.Remove(filepath.Join(b.dir, p.Name+".go")); err != nil {
		b.t.Fatal(err)
	}
	return true
}

// matching returns the messages that match, of the errors that err joins.
func matching(err error, name *regexp.Regexp) (messages []string) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, err := range joined.Unwrap() {
			messages = append(messages, matching(err, name)...)
		}
	} else if name.MatchString(err.Error()) {
		messages = append(messages, err.Error())
	}
	return messages
}

// build writes a test binary of the programs that weftgen accepts, if there are any.
func (b *batch) build(binary string) {
	if b.generate(); len(b.programs) == 0 {
		return
	}
	b.write("programs_test.go", testFile)
	cmd := exec.Command("go", "test", "-c", "-vet=off", "-ldflags=-w", "-o", binary)
	cmd.Dir = b.dir
	if out, err := cmd.CombinedOutput(); err != nil {
		b.t.Fatalf("go test -c: %v\n%s", err, out)
	}
}

// run gives each program a process, so that a driver that crashes or hangs is
// blamed on the right one and stops no other.
func (b *batch) run() {
	binary := filepath.Join(b.dir, "programs.exe")
	b.build(binary)
	for _, p := range b.programs {
		out, err := exec.Command(binary, "-test.v", "-test.timeout=2m", "-test.run=/^"+p.Name+"$").CombinedOutput()
		report := string(out)
		if strings.Contains(report, harness.Faulted) {
			b.faulted++
		}
		if err == nil && strings.Contains(report, "--- PASS: TestPrograms/"+p.Name) {
			continue
		}
		if !strings.Contains(report, "package programs") {
			report += harness.Numbered(p.Source())
		}
		b.failures[p.Name] = fmt.Sprintf("%v\n%s", err, report)
	}
}
