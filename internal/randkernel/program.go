// Package randkernel writes random kernel programs for differential tests.
//
// A seed gives one valid, terminating, deterministic and race-free kernel with its
// helpers, and the code that registers it with package harness. Expressions have no
// effects and cannot fault, so the order of evaluation that Go leaves open never
// matters; effects and faults get statements of their own.
//
// The package's test runs a few dozen programs. Flags make it do more:
//
//	go test ./internal/randkernel -v -timeout 0 -first 1000 -programs 5000
//	go test ./internal/randkernel -v -timeout 0 -first 1234 -programs 1 -shrink
//	go test ./internal/randkernel -programs 500 -binary /tmp/random.test
//
// The last only builds a test binary, which needs neither Go nor this tree.
package randkernel

import (
	_ "embed" // for the prelude
	"fmt"
	"math/rand/v2"
	"path"
	"regexp"
	"strings"
)

// Prelude is a file that must be in the same package as the programs.
//
//go:embed testdata/prelude.go
var Prelude string

// Program is one file of package programs.
type Program struct {
	// Name is its subtest's, and part of every name that it declares in the package.
	Name string
	Seed uint64

	lines []string // empty where removed
	spans []span
}

// span is a statement or declaration whose removal keeps a program terminating and
// race-free, and valid too unless the rest uses a name that it made.
type span struct {
	firstLine, endLine int
	firstName, endName int
}

// namePlaceholder stands for the program's name in its lines.
const namePlaceholder = "§"

// Generate returns the program for a seed.
func Generate(seed uint64) Program {
	g := &generator{rand: rand.New(rand.NewPCG(seed, 2)), Program: Program{Name: fmt.Sprint("seed", seed), Seed: seed}}
	g.program()
	return g.Program
}

var (
	importable = []string{
		"math", "math/bits", "sync/atomic",
		"github.com/weft-gpu/weft", "github.com/weft-gpu/weft/gpu", "github.com/weft-gpu/weft/internal/randkernel/harness",
	}
	labelLine = regexp.MustCompile(`^(label\d+):$`)
)

// Source is the program's file, which should be called Name + ".go".
func (p Program) Source() string {
	all := strings.Join(p.lines, "\n") + "\n"
	var b strings.Builder
	b.WriteString("package programs\n\nimport (\n")
	for _, pkg := range importable {
		if strings.Contains(all, path.Base(pkg)+".") {
			fmt.Fprintf(&b, "\t%q\n", pkg)
		}
	}
	b.WriteString(")\n")
	depth := 0
	for _, line := range p.lines {
		label := labelLine.FindStringSubmatch(line)
		if line == "" || label != nil && !strings.Contains(all, " "+label[1]+"\n") {
			continue
		}
		if depth == 0 && !strings.HasPrefix(line, "func kernel") {
			b.WriteByte('\n')
		}
		if line[0] == '}' {
			depth--
		}
		indent := depth
		if strings.HasSuffix(line, ":") {
			indent--
		}
		b.WriteString(strings.Repeat("\t", indent) + line + "\n")
		if strings.HasSuffix(line, "{") {
			depth++
		}
	}
	return strings.ReplaceAll(b.String(), namePlaceholder, p.Name)
}
