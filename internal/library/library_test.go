package library_test

import (
	"os/exec"
	"testing"

	"github.com/weft-gpu/weft/internal/expand"
	"github.com/weft-gpu/weft/internal/front"
	"github.com/weft-gpu/weft/internal/library"
)

func TestLibraryIsFresh(t *testing.T) {
	stored, err := library.Module()
	if err != nil {
		t.Fatal(err)
	}
	got, err := stored.Text()
	if err != nil {
		t.Fatal(err)
	}
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip("compiling the library needs the go command")
	}
	fresh, err := front.Library(expand.IsPrimitive)
	if err != nil {
		t.Fatal(err)
	}
	if want, err := fresh.Text(); err != nil || got != want {
		t.Errorf("library.ir is out of date (%v); run go generate ./internal/library", err)
	}
}
