// Package testfiles finds the test data that is kept outside the repository, because
// of its size and its licences. WEFT_TESTDATA names its directory.
package testfiles

import (
	"os"
	"path/filepath"
	"testing"
)

// Path returns the path of a file such as "quants/Q4_0.bin". It skips the test if
// WEFT_TESTDATA is not set, and fails it if the file is missing.
func Path(t testing.TB, name string) string {
	t.Helper()
	dir := os.Getenv("WEFT_TESTDATA")
	if dir == "" {
		t.Skip("WEFT_TESTDATA is not set")
	}
	path := filepath.Join(dir, filepath.FromSlash(name))
	if _, err := os.Stat(path); err != nil {
		t.Fatal(err)
	}
	return path
}
