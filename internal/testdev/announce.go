package testdev

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// announce prints a line where the person running the tests will see it, though
// "go test ./..." hides all that a passing package prints.
func announce(message string) {
	out := os.Stderr
	if !testing.Verbose() {
		if visible := openVisible(); visible != nil {
			defer visible.Close()
			out = visible
		}
	}
	fmt.Fprintf(out, "note\t%s: %s\n", filepath.Base(os.Args[0]), message)
}

// openVisible returns the standard error of the go command that started this
// test, or else the terminal, or else nil.
func openVisible() *os.File {
	path := "/dev/tty"
	parent := fmt.Sprintf("/proc/%d/", os.Getppid())
	if name, err := os.ReadFile(parent + "comm"); err == nil {
		path = parent + "fd/2"
		// In a regular file, the go command would write over the line.
		if info, err := os.Stat(path); strings.TrimSpace(string(name)) != "go" || err != nil || info.Mode().IsRegular() {
			return nil
		}
	}
	file, _ := os.OpenFile(path, os.O_WRONLY, 0)
	return file
}
