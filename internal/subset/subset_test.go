package subset

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestScanReadsCodeThatDoesNotParse(t *testing.T) {
	const src = `package p
// spv.InComment
func f( {
	g(spv.B, "spv.InString", other.C, field.spv.D)
	spv.
		A
`
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "p.go"), []byte(src), 0o644); err != nil {
		t.Fatal(err)
	}
	uses, err := Scan(dir, "spv")
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, u := range uses {
		got = append(got, fmt.Sprintf("%s:%d", u.Name, u.At.Line))
	}
	if want := []string{"A:6", "B:4"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
