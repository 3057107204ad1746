// Package mpitest has a test's own binary started as the ranks of a job, by each mpirun here.
//
// WEFT_TEST_MPIRUN lists the launchers, between commas, and makes a missing one a failure.
// Without it they are Debian's two, or else mpirun, or else the test is skipped.
package mpitest

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// Launcher is an mpirun.
type Launcher struct {
	Path    string
	OpenMPI bool // or else it is MPICH's
}

// Each runs test as a subtest for each launcher.
func Each(t *testing.T, test func(t *testing.T, l Launcher)) {
	t.Helper()
	names := strings.FieldsFunc(os.Getenv("WEFT_TEST_MPIRUN"), func(r rune) bool { return r == ',' })
	for _, usual := range [][]string{{"mpirun.mpich", "mpirun.openmpi"}, {"mpirun"}} {
		if len(names) == 0 {
			names = slices.DeleteFunc(usual, func(name string) bool { _, err := exec.LookPath(name); return err != nil })
		}
	}
	if len(names) == 0 {
		t.Skip("there is no mpirun")
	}
	for _, name := range names {
		t.Run(filepath.Base(name), func(t *testing.T) {
			version, err := exec.Command(name, "--version").CombinedOutput()
			if err != nil {
				t.Fatalf("%s: %v\n%s", name, err, version)
			}
			test(t, Launcher{name, !strings.Contains(string(version), "HYDRA")})
		})
	}
}

// Job is one run of the test's binary.
type Job struct {
	Ranks  int
	Args   []string // for the binary
	Env    []string
	Flags  []string // for the launcher
	Prefix []string // a command that starts the launcher
}

// limit is when a job is taken to hang.
const limit = 90 * time.Second

// Run returns the job's output, and the launcher's error. The test fails if the job hangs.
func (l Launcher) Run(t *testing.T, job Job) (string, error) {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	flags := job.Flags
	if l.OpenMPI {
		flags = append([]string{"--allow-run-as-root", "--oversubscribe", "--bind-to", "none"}, flags...)
	}
	ctx, cancel := context.WithTimeout(t.Context(), limit)
	defer cancel()
	words := slices.Concat(job.Prefix, []string{l.Path}, flags, []string{"-n", strconv.Itoa(job.Ranks), self}, job.Args)
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	cmd.Env = slices.Concat(os.Environ(), []string{"OMPI_MCA_mpi_yield_when_idle=1"}, job.Env)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) } // so that it ends the ranks
	cmd.WaitDelay = 5 * time.Second
	output, err := cmd.CombinedOutput()
	if ctx.Err() != nil {
		t.Fatalf("the job hung:\n%s", output)
	}
	return string(output), err
}

const asProgram = "WEFT_TEST_AS_PROGRAM=1"

// Main is the TestMain of a command whose tests use [Launcher.Program].
func Main(m *testing.M, main func()) {
	if slices.Contains(os.Environ(), asProgram) {
		main()
		return
	}
	m.Run()
}

// Program runs the command that is being tested, and returns its output.
func (l Launcher) Program(t *testing.T, ranks int, args ...string) string {
	t.Helper()
	output, err := l.Run(t, Job{Ranks: ranks, Args: args, Env: []string{asProgram}})
	if err != nil {
		t.Fatalf("%d ranks: %v\n%s", ranks, err, output)
	}
	return output
}
