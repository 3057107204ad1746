package generate_test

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
)

func needGo(t *testing.T) {
	t.Helper()
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip("the generator needs the go command")
	}
}

// A comment "ERROR col pattern" expects a diagnostic on its line, and "NEXT col pattern"
// one on the line after. A column of "." is any.
var expectation = regexp.MustCompile(`// (ERROR|NEXT) (\S+) (.*)`)

func TestDiagnostics(t *testing.T) {
	needGo(t)
	_, err := generate.Run("", "./testdata/subset", "./testdata/entries", "./testdata/inlined")
	if err == nil {
		t.Fatal("nothing was refused")
	}
	got := strings.Split(strings.ReplaceAll(err.Error(), "\n\t", "\x00"), "\n")
	for i := range got {
		got[i] = strings.ReplaceAll(got[i], "\x00", "\n\t")
	}
	files, _ := filepath.Glob("testdata/*/*.go")
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for i, line := range strings.Split(string(text), "\n") {
			m := expectation.FindStringSubmatch(strings.TrimSpace(line))
			if m == nil {
				continue
			}
			if m[1] == "NEXT" {
				i++
			}
			want := regexp.MustCompile(fmt.Sprintf(`^%s:%d:%s: .*%s`, regexp.QuoteMeta(file), i+1, strings.Replace(m[2], ".", `\d+`, 1), m[3]))
			if at := slices.IndexFunc(got, want.MatchString); at >= 0 {
				got = slices.Delete(got, at, at+1)
			} else {
				t.Errorf("no diagnostic matches %s", want)
			}
		}
	}
	for _, extra := range got {
		t.Errorf("unexpected: %s", extra)
	}
}
