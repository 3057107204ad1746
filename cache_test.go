package weft_test

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/internal/testdev"
)

// padOp is a launch of one of Weft's own kernels.
func padOp(dst, src weft.Buffer[int32]) weft.Op {
	box := func(width int) weft.Box { return weft.Box{Max: [3]int{width, 3, 1}} }
	return weft.CopyBox(dst, box(2), src, box(1), box(1))
}

func TestDiskCacheIsOnlyAShortcut(t *testing.T) {
	testdev.Each(t, func(t *testing.T, shared *weft.Device) {
		if backend := shared.Info().Backend; backend == "cpu" || backend == "cuda" && runtime.GOOS != "linux" {
			t.Skip("it yields no code to keep")
		}
		dir, index := t.TempDir(), weft.WithIndex(shared.Info().Index)
		launch := func(cache string) map[string]os.FileInfo {
			t.Setenv("WEFT_CACHE", cache)
			dev := must(weft.Open(index))
			dst := must(weft.Alloc[int32](dev, 6))
			check(t, dev.Run(padOp(dst, holding[int32](dev, 1, 2, 3))))
			wantContents(t, dst, 1, 0, 2, 0, 3, 0)
			check(t, dev.Close())
			files := map[string]os.FileInfo{}
			for _, path := range must(filepath.Glob(filepath.Join(dir, "*", "*"))) {
				files[path] = must(os.Stat(path))
			}
			return files
		}
		cold := launch(dir)
		if len(cold) == 0 {
			t.Fatal("nothing was stored")
		}
		for path, warm := range launch(dir) {
			if !os.SameFile(warm, cold[path]) {
				t.Errorf("%s was written again", path)
			}
			check(t, os.WriteFile(path, make([]byte, warm.Size()-1), 0o600))
		}
		for path, repaired := range launch(dir) {
			if repaired.Size() != cold[path].Size() {
				t.Errorf("%s was not repaired", path)
			}
			launch(filepath.Join(path, "beneath a file"))
		}

		t.Setenv("WEFT_CACHE", "relative")
		wantErrors(t, map[string]error{"WEFT_CACHE": failure(weft.Open(index))})
	})
}

func TestPrepareRunsNothing(t *testing.T) {
	testdev.Each(t, func(t *testing.T, dev *weft.Device) {
		dst, src := must(weft.Alloc[int32](dev, 6)), holding[int32](dev, 1, 2, 3)
		ops := []weft.Op{padOp(dst, src), swap(dst.Slice(0, 3), src)}
		check(t, dev.Prepare(ops...))
		wantContents(t, dst, 0, 0, 0, 0, 0, 0)
		check(t, dev.Run(ops...))
		wantContents(t, dst, 1, 2, 3, 0, 3, 0)
		src.Free()
		wantAll(t, weft.ErrFreed, dev.Prepare(ops...))
	})
}
