// Package harness runs generated programs on every device and compares what they
// do with what they do as ordinary Go. Only generated code calls it.
package harness

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/internal/codecheck"
	"github.com/weft-gpu/weft/internal/flat"
	"github.com/weft-gpu/weft/internal/kernel"
	"github.com/weft-gpu/weft/internal/opt"
	"github.com/weft-gpu/weft/internal/testdev"
)

// Case is a program and how to launch it.
type Case struct {
	Name         string // of its subtest and, with ".go", of its file
	Seed         uint64 // decides the inputs
	Size, Offset []int  // of the grid
	Cooperative  bool
	MayFault     bool
	Op           func(*Launch) weft.Op
}

// Faulted is logged for each program that faults natively.
const Faulted = "faults natively"

// soloRuns is how many items of a faulting program are tried one at a time. In a
// whole grid, one item's fault would hide a check that is missing for another.
const soloRuns = 12

var cases []*Case

// Register adds a program to those that Test runs.
func Register(c *Case) { cases = append(cases, c) }

// Test runs each program as a subtest. Sources holds their files.
func Test(t *testing.T, sources fs.FS) {
	codecheck.Enable()
	native, err := weft.Open(weft.WithName("cpu:"))
	if err != nil {
		t.Fatal(err)
	}
	defer native.Close()
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			defer c.showIfFailed(t, sources)
			c.test(t, native)
		})
	}
}

func (c *Case) showIfFailed(t *testing.T, sources fs.FS) {
	if !t.Failed() {
		return
	}
	text, err := fs.ReadFile(sources, c.Name+".go")
	if err != nil {
		t.Fatal(err)
	}
	t.Logf("seed %d:\n%s", c.Seed, Numbered(string(text)))
}

func (c *Case) test(t *testing.T, native *weft.Device) {
	want, err := c.run(native, everyone)
	if err != nil {
		t.Fatal(err)
	}
	selections := []int{everyone}
	if want.fault != nil {
		if !c.MayFault {
			t.Fatalf("the program was written not to fault, but natively: %v", want.fault)
		}
		t.Logf("%s: %v", Faulted, want.fault)
		order := rand.New(rand.NewPCG(c.Seed, 0)).Perm(c.items())
		selections = append(selections, order[:min(soloRuns, len(order))]...)
	}
	// For the CPU device, this checks that the program is deterministic.
	testdev.Each(t, func(t *testing.T, dev *weft.Device) {
		for _, only := range selections {
			if err := c.compare(dev, native, only); err != nil {
				if only != everyone {
					err = fmt.Errorf("with item number %d singled out: %w", only, err)
				}
				t.Fatal(err)
			}
		}
		defer kernel.Forced.Store(nil)
		for _, trial := range c.trials() {
			kernel.Forced.Store(&trial)
			if err := c.compare(dev, native, everyone); err != nil {
				t.Fatalf("compiled as %+v: %v", trial, err)
			}
		}
	})
}

// trials has a program compiled with no optional pass, with all but one, and in a random shape.
func (c *Case) trials() []kernel.Trial {
	var optional []string
	for _, pass := range opt.Passes {
		if pass.Optional {
			optional = append(optional, pass.Name)
		}
	}
	r := rand.New(rand.NewPCG(c.Seed, 2))
	shape := flat.Shape{Axis: r.IntN(len(c.Size)), Factor: 2 << r.IntN(2), Spread: r.IntN(3) == 0}
	if shape.Spread || r.IntN(2) == 0 {
		shape.Group = [3]int{1 + r.IntN(4), 1, 1}
	}
	return []kernel.Trial{{Skip: strings.Join(optional, " ")}, {Skip: optional[r.IntN(len(optional))]}, {Shape: shape}}
}

func (c *Case) compare(dev, native *weft.Device, only int) error {
	got, err := c.run(dev, only)
	if err != nil {
		return err
	}
	if got.fault != nil && only == everyone {
		// Any item's fault may be the one reported, so ask what that item does.
		if only = c.number(got.fault.Global); only < 0 {
			return fmt.Errorf("got a fault from outside the grid: %w", got.fault)
		}
	}
	want, err := c.run(native, only)
	if err != nil {
		return err
	}
	if got.fault == nil && want.fault == nil {
		return firstDifference(got.buffers, want.buffers)
	}
	if g, w := c.describe(got.fault), c.describe(want.fault); g != w {
		return fmt.Errorf("got %s, want %s", g, w)
	}
	return nil
}

func (c *Case) describe(f *weft.Fault) string {
	if f == nil {
		return "no fault"
	}
	text := fmt.Sprintf("%q at %s:%d in %s of %s, item %v", f.Msg, f.File, f.Line, f.Func, f.Kernel, f.Global)
	if c.Cooperative { // otherwise, an item that is singled out has a group to itself
		text += fmt.Sprint(", local ", f.Local)
	}
	return text
}

// outcome is a fault, or else the contents of all buffers.
type outcome struct {
	fault   *weft.Fault
	buffers []contents
}

func (c *Case) run(dev *weft.Device, only int) (result outcome, err error) {
	l := &Launch{program: c, dev: dev, only: only, rand: rand.New(rand.NewPCG(c.Seed, 1))}
	op := c.Op(l)
	defer l.free()
	if l.err != nil {
		return result, l.err
	}
	switch err := dev.Run(op); {
	case errors.As(err, &result.fault):
		return result, nil
	case err != nil:
		return result, err
	}
	result.buffers, err = l.read()
	return result, err
}

func (c *Case) items() int {
	n := 1
	for _, size := range c.Size {
		n *= size
	}
	return n
}

// number counts the grid's items from 0 with X fastest, as the kernels do. It is
// negative for a position outside the grid.
func (c *Case) number(position [3]int) (n int) {
	for axis := len(c.Size) - 1; axis >= 0; axis-- {
		along := position[axis] - c.Offset[axis]
		if along < 0 || along >= c.Size[axis] {
			return -1
		}
		n = n*c.Size[axis] + along
	}
	return n
}
