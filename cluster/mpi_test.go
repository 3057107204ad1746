//go:build linux

package cluster_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/cluster"
	"github.com/weft-gpu/weft/cluster/internal/mpi"
	"github.com/weft-gpu/weft/cluster/plan"
	"github.com/weft-gpu/weft/internal/mpitest"
)

var huge = flag.Bool("huge", false, "also send a box of over 2 GiB, which takes up to 12 GiB of memory")

// passes runs some tests as the ranks of a job.
func passes(t *testing.T, l mpitest.Launcher, tests string, job mpitest.Job) {
	t.Helper()
	job.Args = append(job.Args, "-test.v", "-test.run", tests, fmt.Sprint("-programs=", *programs))
	output, err := l.Run(t, job)
	if err != nil || strings.Count(output, "--- PASS") < job.Ranks {
		t.Errorf("%v\n%s", err, output)
	}
}

// onlyAsRank marks a test that another starts.
func onlyAsRank(t *testing.T) {
	if !mpi.Launched() {
		t.Skip("it runs under mpirun")
	}
}

func TestUnderMPI(t *testing.T) {
	mpitest.Each(t, func(t *testing.T, l mpitest.Launcher) {
		for _, ranks := range []int{1, 2, 3, 5} {
			t.Run(strconv.Itoa(ranks), func(t *testing.T) { passes(t, l, "^TestRanks", mpitest.Job{Ranks: ranks}) })
		}
	})
}

func TestMessagesOver2GiB(t *testing.T) {
	tests := "^TestAsRankLongMessage$"
	if *huge {
		tests = "^TestAsRankLong"
	}
	mpitest.Each(t, func(t *testing.T, l mpitest.Launcher) { passes(t, l, tests, mpitest.Job{Ranks: 2}) })
}

const long = 1<<31 + 4096 // bytes

func TestAsRankLongMessage(t *testing.T) {
	onlyAsRank(t)
	c, marks := open(t, onCPUs(1)), []int{0, 1<<30 - 1, 1 << 30, 1 << 31, long - 1}
	must(t, c.Collective(weft.Box{}, func(_ *cluster.Task, comm *cluster.Comm) error {
		out := make([][]byte, 2)
		if comm.Rank() == 0 {
			out[1] = make([]byte, long)
			for i, at := range marks {
				out[1][at] = byte(i + 1)
			}
		}
		in, err := comm.AllToAll(out)
		for i, at := range marks {
			if err == nil && comm.Rank() == 1 && in[0][at] != byte(i+1) {
				err = fmt.Errorf("byte %d is %d", at, in[0][at])
			}
		}
		return err
	}))
}

func TestAsRankLongBox(t *testing.T) {
	onlyAsRank(t)
	const n = long / 4
	longest := 0
	c := open(t, cluster.WithPlans(func(p *plan.Plan) {
		for _, m := range append(p.Sends[:len(p.Sends):len(p.Sends)], p.Receives...) {
			longest = max(longest, m.Bytes())
		}
	}))
	b, sum := newBuffer(t, c, "long", 2*n), newBuffer(t, c, "sum", 1)
	must(t, c.Submit(numberOp(weft.Grid(2*n), b, 0)), c.Submit(copyEndsOp(weft.Grid(2), sum, b.With(cluster.Fixed(flat(0, n, 0, 1))), 1, n-1)))
	if got := read(t, sum, sum.Box())[0]; got != n-1+14 || longest != long {
		t.Errorf("got %d by a message of %d bytes", got, longest)
	}
}

// TestAsRankLost has the last rank vanish while the others wait for its halo.
func TestAsRankLost(t *testing.T) {
	onlyAsRank(t)
	signal, err := strconv.Atoi(flag.Arg(0))
	must(t, err)
	c, u, next := openPair(t, onCPUs(1), cluster.WithPatience(time.Second))
	if c.Rank() == c.Ranks()-1 {
		must(t, syscall.Kill(os.Getpid(), syscall.Signal(signal)))
		time.Sleep(time.Hour)
	}
	keepStepping(c, next, u)
	fmt.Println("ended with:", c.Close())
}

func TestALostRankLeavesNobodyHanging(t *testing.T) {
	mpitest.Each(t, func(t *testing.T, l mpitest.Launcher) {
		// A launcher notices a killed rank, but only the other ranks notice a frozen one.
		for signal, want := range map[syscall.Signal]string{syscall.SIGKILL: "", syscall.SIGSTOP: "ended with: cluster: rank 0: rank 2 has been silent for 1s"} {
			output, err := l.Run(t, mpitest.Job{Ranks: 3, Args: []string{"-test.v", "-test.run", "^TestAsRankLost$", strconv.Itoa(int(signal))}})
			if err == nil || !strings.Contains(output, "=== RUN") || !strings.Contains(output, want) {
				t.Errorf("after the signal %q: %v\n%s", signal, err, output)
			}
		}
	})
}

func TestTheWrongLibraryIsAnError(t *testing.T) {
	mpitest.Each(t, func(t *testing.T, l mpitest.Launcher) {
		output, err := l.Run(t, mpitest.Job{Ranks: 2, Args: []string{"-test.run", "^$"}, Env: []string{"WEFT_MPI_LIBRARY=libm.so.6"}})
		if err == nil || !strings.Contains(output, "libm.so.6 lacks MPI_Init_thread") {
			t.Errorf("%v\n%s", err, output)
		}
	})
}

// TestAcrossTCP makes two machines of two network namespaces, which a virtual cable joins
// to each other and to nothing else.
func TestAcrossTCP(t *testing.T) {
	addresses := [2]string{"10.213.0.1", "10.213.0.2"}
	space := func(address string) string { return fmt.Sprintf("weft-%d-%s", os.Getpid(), address) }
	ip := func(args ...string) string {
		output, err := exec.Command("ip", args...).CombinedOutput()
		if err != nil {
			t.Skipf("network namespaces cannot be made here: ip %v: %v %s", args, err, output)
		}
		return strings.TrimSpace(string(output))
	}
	for _, address := range addresses {
		ip("netns", "add", space(address))
		t.Cleanup(func() { must(t, exec.Command("ip", "netns", "delete", space(address)).Run()) })
	}
	ip("-n", space(addresses[0]), "link", "add", "eth0", "type", "veth", "peer", "name", "eth0", "netns", space(addresses[1]))
	for _, address := range addresses {
		ip("-n", space(address), "address", "add", address+"/24", "dev", "eth0")
		ip("-n", space(address), "link", "set", "eth0", "up")
		ip("-n", space(address), "link", "set", "lo", "up")
	}
	cable := func(end int, file string) string {
		return ip("netns", "exec", space(addresses[end]), "cat", "/sys/class/net/eth0/"+file)
	}
	for tries := 0; tries < 100 && cable(0, "operstate")+cable(1, "operstate") != "upup"; tries++ {
		time.Sleep(50 * time.Millisecond)
	}
	received := func() int {
		n, err := strconv.Atoi(cable(1, "statistics/rx_bytes"))
		must(t, err)
		return n
	}

	// This stands in for ssh. Ranks take each other for neighbours unless their hosts' names differ.
	shell := filepath.Join(t.TempDir(), "enter")
	must(t, os.WriteFile(shell, fmt.Appendf(nil, "#!/bin/sh\nhost=$1\nshift\nexec ip netns exec %s unshare --uts sh -c \"hostname $host; $*\"\n", space("$host")), 0o755))
	mpitest.Each(t, func(t *testing.T, l mpitest.Launcher) {
		job := mpitest.Job{Ranks: 2, Prefix: []string{shell, addresses[0]}, Env: []string{"UCX_TLS=tcp,self"}}
		hosts := strings.Join(addresses[:], ",")
		if job.Flags = []string{"-launcher", "rsh", "-launcher-exec", shell, "-hosts", hosts}; l.OpenMPI {
			job.Flags = []string{"--mca", "plm_rsh_agent", shell, "--mca", "btl", "tcp,self", "--mca", "pml", "ob1", "--host", hosts}
		}
		passes(t, l, "^TestRanksAgree", job)
		before := received()
		passes(t, l, "^TestAsRankHalos$", job)
		if got, halos := received()-before, haloSteps*haloWidth*4; got < halos || got > halos+halos/10 {
			t.Errorf("%d bytes crossed the cable, for halos of %d", got, halos)
		}
	})
}

const haloWidth, haloSteps = 1 << 15, 32

func TestAsRankHalos(t *testing.T) {
	onlyAsRank(t)
	const height = 16
	c := open(t, onCPUs(1))
	u, next := newBuffer(t, c, "u", haloWidth, height), newBuffer(t, c, "next", haloWidth, height)
	must(t, u.Fill(1))
	for range haloSteps {
		must(t, c.Submit(smoothOp(weft.Grid(haloWidth, height), next, u, [3]int{1, 1})))
		u, next = next, u
	}
}
