package main

import (
	"fmt"
	"slices"

	"github.com/weft-gpu/weft"
)

// rows is every benchmark. Its peers know it by the same name.
var rows = []row{
	{name: "saxpy", unit: "GB/s", size: 1 << 28, small: 10_000, pose: saxpyProblem},
	{name: "nbody", unit: "GFLOP/s", size: 65_536, small: 2 * tileSize, pose: nbodyProblem(nbodyTiledOp)},
	{name: "nbody-plain", unit: "GFLOP/s", size: 65_536, small: 500, pose: nbodyProblem(nbodyPlainOp)},
	{name: "nbody-exact", unit: "GFLOP/s", size: 65_536, small: 500, pose: nbodyProblem(nbodyExactOp)},
	{name: "stencil", unit: "GB/s", size: 1 << 26, small: 40_000, pose: stencilProblem},
	{name: "blur", unit: "Gpixel/s", size: 1 << 24, small: 40_000, pose: blurProblem},
	{name: "mandelbrot", unit: "Gpixel/s", size: 1 << 24, small: 40_000, pose: mandelbrotProblem},
	{name: "black-scholes", unit: "Goption/s", size: 1 << 25, small: 40_000, pose: blackScholesProblem},
	{name: "histogram", unit: "GB/s", size: 1 << 28, small: 40_000, pose: histogramProblem},
	{name: "matmul", unit: "GFLOP/s", size: 1 << 22, small: 2000, pose: matmulProblem},
	{name: "spmv", unit: "GFLOP/s", size: 1 << 21, small: 40_000, pose: spmvProblem},
	{name: "hash", unit: "GB/s", size: 1 << 26, small: 40_000, pose: hashProblem},
	{name: "sum", unit: "Gelement/s", size: 1 << 28, small: 40_000, pose: sumProblem},
	{name: "scan", unit: "Gelement/s", size: 1 << 28, small: 40_000, pose: scanProblem},
	{name: "sort", unit: "Gelement/s", size: 1 << 28, small: 40_000, pose: sortProblem},
	{name: "replay", unit: "us/kernel", size: chainLength, small: 20, pose: chainProblem(replayChain)},
	{name: "submit", unit: "us/kernel", size: chainLength, small: 21, pose: chainProblem(submitChain)},
	{name: "record", unit: "us/kernel", size: chainLength, small: 20, pose: chainProblem(recordChain), peers: vulkanOnly},
	{name: "round-trip", unit: "us", size: 1, small: 1, pose: chainProblem(runLink), peers: eachItsOwn},
	{name: "upload", unit: "GB/s", size: 1 << 30, small: 40_000, pose: uploadProblem},
	{name: "download", unit: "GB/s", size: 1 << 30, small: 40_000, pose: downloadProblem},
	{name: "copy-box-x", unit: "us", size: 512, small: 20, pose: boxProblem(0)},
	{name: "copy-box-y", unit: "us", size: 512, small: 20, pose: boxProblem(1)},
	{name: "copy-box-z", unit: "us", size: 512, small: 20, pose: boxProblem(2)},
	{name: "copy-box-interior", unit: "us", size: 512, small: 20, pose: boxProblem(interior)},
	{name: "wave", unit: "us/step", size: 1 << 26, small: 900, pose: waveProblem(100), peers: plainOnly},
	{name: "wave-small", unit: "us/step", size: 128 * 128, small: 400, pose: waveProblem(500), peers: plainOnly},
}

// The peers' programs, which build.sh and run.sh make.
const (
	cudaPeer   = "cuda-peer"
	vulkanPeer = "vulkan-peer"
)

// plainPeer is no program, but the problem's own plain, on the same device.
const plainPeer = "the plain API"

var (
	eachItsOwn = map[string]string{"cuda": cudaPeer, "vulkan": vulkanPeer}
	plainOnly  = map[string]string{"cuda": plainPeer, "vulkan": plainPeer}
	vulkanOnly = map[string]string{"vulkan": vulkanPeer}
)

// row is a piece of work that Weft and a peer both do.
type row struct {
	name, unit string
	size       int // the size that is timed
	small      int // a size that any device does at once
	pose       func(size int) problem
	// peers lists the backends that have the row, with the program that each is compared
	// with. If it is nil they all have it, against cudaPeer.
	peers map[string]string
}

// peer returns "" for a backend that lacks the row.
func (r row) peer(backend string) string {
	if r.peers == nil {
		return cudaPeer
	}
	return r.peers[backend]
}

// problem is a row's work at one size. Both sides get the same data and pass the
// same check.
type problem struct {
	size int
	// arrays are copied to the device. The first holds the result afterwards.
	arrays [][]byte
	// prepare returns Weft's side of the work, on its copies of the arrays.
	prepare func(dev *weft.Device, arrays []weft.Buffer[byte]) runner
	// release, if set, lets go of what prepare has opened.
	release func() error
	// plain is the same work for plainPeer.
	plain *problem
	// check judges the first array after the work has been done once.
	check func(result []byte) error
	// figure turns the time that the work takes into the row's unit.
	figure func(seconds float64) float64
}

// billionsPerSecond is the figure of work that moves or computes so many things.
func billionsPerSecond(things float64) func(seconds float64) float64 {
	return func(seconds float64) float64 { return things / seconds / 1e9 }
}

// findRows returns the named rows, or all of them if none is named.
func findRows(names []string) ([]row, error) {
	if len(names) == 0 {
		return rows, nil
	}
	var known []string
	for _, r := range rows {
		known = append(known, r.name)
	}
	var found []row
	for _, name := range names {
		parts := []string{name}
		if i := slices.IndexFunc(summaries, func(s summary) bool { return s.name == name }); i >= 0 {
			parts = summaries[i].rows
		}
		for _, part := range parts {
			i := slices.Index(known, part)
			if i < 0 {
				return nil, fmt.Errorf("no row is called %q; the rows are %v", part, known)
			}
			if !slices.ContainsFunc(found, func(r row) bool { return r.name == part }) {
				found = append(found, rows[i])
			}
		}
	}
	return found, nil
}
