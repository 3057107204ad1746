package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const mainGo = `package main

import (
	"fmt"

	"example.com/user/util"
	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

const (
	_ = iota
	bias
)

type cell int32

var weights = []cell{10, 20, 30}

// Names that the generated file would like for itself.
var bind, embed, grid, row = 1, 2, 3, 4

//weft:kernel group=32
func fill(it gpu.Item, weft []cell, x cell) {
	i := it.X()
	weft[i] = cell(util.Double(int32(i))) + bias + weights[i%3] + x
}

//weft:kernel
func other(it gpu.Item, a []cell) { a[0] = 7 }

func main() {
	dev, err := weft.Open()
	if err != nil {
		panic(err)
	}
	a, _ := weft.Alloc[cell](dev, 3)
	out := make([]cell, 3)
	fmt.Println(dev.Run(fillOp(weft.Grid(3), a, 0)), a.Read(out), out)
	fmt.Println(dev.Run(fillOp(weft.Grid(4), a, 0)))
	copy(weights, out)
	fmt.Println(dev.Run(fillOp(weft.Grid(3), a, 0)))
}
`

const utilGo = `package util

func Double(x int32) int32 { return 2 * x }

func Unused() {}
`

// newModule makes a user's module the working directory, and runs weftgen in it.
func newModule(t *testing.T) {
	t.Helper()
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip("the generator needs the go command")
	}
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	mod, sum := read(t, filepath.Join(root, "go.mod")), read(t, filepath.Join(root, "go.sum"))
	t.Chdir(t.TempDir())
	write(t, "go.mod", strings.Replace(mod, "github.com/weft-gpu/weft", "example.com/user", 1)+
		"\nrequire github.com/weft-gpu/weft v0.0.0\nreplace github.com/weft-gpu/weft => \""+filepath.ToSlash(root)+"\"\n")
	write(t, "go.sum", sum)
	write(t, "main.go", mainGo)
	write(t, "util/util.go", utilGo)
	weftgen(t, 0)
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

// edit changes a file until the test ends.
func edit(t *testing.T, path, from, to string) {
	t.Helper()
	old := read(t, path)
	if !strings.Contains(old, from) {
		t.Fatalf("%s lacks %q", path, from)
	}
	write(t, path, strings.ReplaceAll(old, from, to))
	t.Cleanup(func() { write(t, path, old) })
}

func weftgen(t *testing.T, wantStatus int, args ...string) string {
	t.Helper()
	var out bytes.Buffer
	if status := run(args, &out, &out); status != wantStatus {
		t.Fatalf("weftgen %v: status %d, want %d\n%s", args, status, wantStatus, &out)
	}
	return out.String()
}

func command(t *testing.T, name string, args ...string) string {
	t.Helper()
	cmd := exec.Command(name, args...)
	cmd.Env = append(os.Environ(), "WEFT_DEVICE=cpu")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s %v: %v\n%s", name, args, err, out)
	}
	return string(out)
}

func wantIn(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("missing %q in:\n%s", want, got)
		}
	}
}

func TestEditsThatDoNotMatter(t *testing.T) {
	newModule(t)
	const result, fault = "<nil> <nil> [11 23 35]", "index out of range [3] with length 3 (fill, item [3 0 0]"
	wantIn(t, command(t, "go", "run", "-trimpath", "."), result, "main.go:26: "+fault, "weights has changed since fill was first used")

	edit(t, "main.go", "type cell", "func added() {}\n\ntype cell")
	edit(t, "main.go", "i := it.X()\n", "i := it.X( /* now with a comment */ )\n\n")
	edit(t, "main.go", "util.Double(int32(i))", "util.Double(\n\t\tint32(i),\n\t)")
	edit(t, "util/util.go", "Unused() {}", "Unused() { println() }")
	for _, path := range []string{"main.go", "weft_gen.go", "util/util.go", "util/weft_source_gen.go"} {
		edit(t, path, "\n", "\r\n")
	}
	edit(t, "main.go", "package main", "\ufeffpackage main")
	weftgen(t, 0, "-check")
	edit(t, "main.go", "a[0] = 7", "a[0] = 8") // another kernel
	wantIn(t, command(t, "go", "run", "."), result, "main.go:29: "+fault)
}

func TestStaleCodeNeverRuns(t *testing.T) {
	newModule(t)
	for _, c := range []struct{ what, file, from, to string }{
		{"fill", "main.go", "+ x", "- x"},
		{"fill", "main.go", "group=32", "group=64"},
		{"_", "main.go", "_ = iota", "_ = iota + 1"},
		{"cell", "main.go", "cell int32", "cell uint32"},
		{"weights", "main.go", "20, 30", "20, 31"},
		{"Double", "util/util.go", "2 * x", "3 * x"},
	} {
		t.Run(c.to, func(t *testing.T) {
			edit(t, c.file, c.from, c.to)
			wantIn(t, command(t, "go", "run", "."), "fill is out of date: "+c.what+" in "+filepath.Base(c.file)+" has changed", "[0 0 0]")
			wantIn(t, weftgen(t, 1, "-check"), "weft_gen.go is out of date")
		})
	}
}

func TestFilesFollowTheSource(t *testing.T) {
	newModule(t)
	generated := read(t, "weft_gen.go")

	t.Run("after a merge conflict", func(t *testing.T) {
		edit(t, "weft_gen.go", "func fillOp", "<<<<<<< HEAD\nfunc fillOp")
		if weftgen(t, 0); read(t, "weft_gen.go") != generated {
			t.Error("the file was not restored")
		}
	})
	t.Run("for another platform", func(t *testing.T) {
		t.Setenv("GOOS", "windows")
		t.Setenv("GOARCH", "amd64")
		weftgen(t, 0, "-check", "./...")
	})
	t.Run("a user's file is kept", func(t *testing.T) {
		edit(t, "weft_gen.go", generated, "package main\n")
		wantIn(t, weftgen(t, 1), "was not written by weftgen")
	})
	t.Run("a launcher's name is taken", func(t *testing.T) {
		edit(t, "main.go", "type cell", "var otherOp int\ntype cell")
		wantIn(t, weftgen(t, 1), "main.go:16:5: otherOp is the name")
	})
	t.Run("a syntax error", func(t *testing.T) {
		edit(t, "main.go", "type cell", "func (\ntype cell")
		if wantIn(t, weftgen(t, 1), "main.go:17:"); read(t, "weft_gen.go") != generated {
			t.Error("the file was changed")
		}
	})
	t.Run("a file is renamed", func(t *testing.T) {
		for _, move := range [][2]string{{"main.go", "new name.go"}, {"util/util.go", "util/double.go"}} {
			if err := os.Rename(move[0], move[1]); err != nil {
				t.Fatal(err)
			}
		}
		weftgen(t, 0)
		wantIn(t, command(t, "go", "run", "."), "new name.go:26: index out of range")
	})
	t.Run("no kernels are left", func(t *testing.T) {
		edit(t, "new name.go", "//weft:kernel", "//")
		weftgen(t, 1, "-check")
		weftgen(t, 0)
		if _, err := os.Stat("weft_gen.go"); err == nil {
			t.Error("weft_gen.go is still there")
		}
	})
}

func TestDump(t *testing.T) {
	newModule(t)
	wantIn(t, weftgen(t, 0, "-dump", "ir"), `func "example.com/user/util:Double"`)
	wantIn(t, weftgen(t, 0, "-dump", "ptx"), `// "fill"`, `// "other"`, ".visible .entry")
	wantIn(t, weftgen(t, 1, "-dump", "ptx", "-kernel", "nothing"), "there is no kernel nothing")
	wantIn(t, weftgen(t, 2, "-dump", "wasm"), "usage")
	weftgen(t, 1, "./missing")

	listing := weftgen(t, 0, "-dump", "spirv", "-kernel", "fill")
	wantIn(t, listing, "LocalSize 32 1 1")
	if _, err := exec.LookPath("spirv-as"); err != nil {
		t.Skip("spirv-as is not installed")
	}
	write(t, "fill.spvasm", listing)
	weftgen(t, 0, "-dump", "spirv", "-o", "out")
	command(t, "spirv-as", "--preserve-numeric-ids", "--target-env", "spv1.3", "fill.spvasm", "-o", "fill.spv")
	const header = 20
	if read(t, "fill.spv")[header:] != read(t, "out/fill.spv")[header:] {
		t.Error("the listing does not assemble to the module")
	}
}
