package randkernel_test

import (
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/weft-gpu/weft/internal/randkernel"
)

var (
	first     = flag.Uint64("first", 0, "the first `seed`")
	count     = flag.Uint64("programs", 40, "how many programs to run or build")
	batchSize = flag.Uint64("batch", 100, "how many programs to build at a time")
	binary    = flag.String("binary", "", "only build a test binary of the programs, at this `path`")
	removals  = flag.Bool("removals", false, "with -binary, build each program without each of its statements")
	shrink    = flag.Bool("shrink", false, "shrink the programs that fail, which is slow")
)

func programs(from, to uint64) (all []randkernel.Program) {
	for seed := from; seed < to; seed++ {
		all = append(all, randkernel.Generate(seed))
	}
	return all
}

func TestRandomPrograms(t *testing.T) {
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip("there is no Go toolchain to build programs with; build them elsewhere with -binary")
	}
	end := *first + *count
	if *binary != "" {
		buildBinary(t, programs(*first, end))
		return
	}
	size := max(*batchSize, 1)
	for from := *first; from < end; from += size {
		to := min(from+size, end)
		t.Run(fmt.Sprintf("%d-%d", from, to-1), func(t *testing.T) { runBatch(t, programs(from, to)) })
	}
}

func buildBinary(t *testing.T, all []randkernel.Program) {
	path, err := filepath.Abs(*binary)
	if err != nil {
		t.Fatal(err)
	}
	if *removals {
		whole := all
		for _, p := range whole {
			all = append(all, randkernel.Removals(p)...)
		}
	}
	b := newBatch(t, all)
	b.build(path)
	for _, p := range all {
		if report, refused := b.failures[p.Name]; refused {
			t.Errorf("seed %d is left out: %s", p.Seed, report)
		}
	}
}

func runBatch(t *testing.T, all []randkernel.Program) {
	b := newBatch(t, all)
	b.run()
	t.Logf("%d programs, of which %d fault natively and %d fail", len(all), b.faulted, len(b.failures))
	for _, p := range all {
		report, failed := b.failures[p.Name]
		if !failed {
			continue
		}
		t.Errorf("seed %d fails (alone: -first %[1]d -programs 1 -shrink): %s", p.Seed, report)
		if *shrink {
			small := newBatch(t, []randkernel.Program{randkernel.Shrink(p, failing(t))})
			small.run()
			t.Logf("seed %d, shrunk: %s", p.Seed, small.failures[p.Name])
		}
	}
}

func failing(t *testing.T) func([]randkernel.Program) []bool {
	return func(candidates []randkernel.Program) (failed []bool) {
		b := newBatch(t, candidates)
		b.run()
		for _, p := range candidates {
			failed = append(failed, b.failures[p.Name] != "")
		}
		return failed
	}
}
