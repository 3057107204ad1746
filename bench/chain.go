package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

const (
	chainLength = 838 // kernels, as for one token of a language model
	chainItems  = 1024
)

// link reverses src, so no group can start before the last kernel has ended. k takes two
// values in turn, so the device changes its program each time.
//
//weft:kernel group=256 const=k
func link(it gpu.Item, dst, src []uint32, k uint32) {
	i := it.X()
	dst[i] = 3*src[len(src)-1-i] + k
}

// chain is links between two arrays, of which the last writes the first.
type chain struct {
	dev    *weft.Device
	arrays [2]weft.Buffer[uint32]
	length int
}

func (c *chain) op(i int) weft.Op {
	to := (c.length - 1 - i) % 2
	return linkOp(weft.Grid(chainItems), c.arrays[to], c.arrays[1-to], uint32(1+to))
}

func (c *chain) ops() []weft.Op {
	ops := make([]weft.Op, c.length)
	for i := range ops {
		ops[i] = c.op(i)
	}
	return ops
}

// chainProblem poses a chain of any length, done in some way.
func chainProblem(way func(*chain) runner) func(length int) problem {
	return func(length int) problem {
		arrays := [2][]uint32{cast[uint32](randomFloats(chainItems)), cast[uint32](randomFloats(chainItems))}
		return problem{
			size:   length,
			arrays: [][]byte{cast[byte](arrays[0]), cast[byte](arrays[1])},
			prepare: func(dev *weft.Device, arrays []weft.Buffer[byte]) runner {
				return way(&chain{dev, [2]weft.Buffer[uint32]{typed[uint32](arrays[0]), typed[uint32](arrays[1])}, length})
			},
			check: func(result []byte) error {
				want := slices.Clone(arrays[length%2])
				for left := length - 1; left >= 0; left-- {
					slices.Reverse(want)
					for i := range want {
						want[i] = 3*want[i] + uint32(1+left%2)
					}
				}
				return same(cast[uint32](result), want)
			},
			figure: func(seconds float64) float64 { return seconds * 1e6 / float64(length) },
		}
	}
}

func same[T comparable](got, want []T) error {
	for i := range want {
		if got[i] != want[i] {
			return fmt.Errorf("element %d is %v, want %v", i, got[i], want[i])
		}
	}
	return nil
}

// timed is the runner of work that waits by itself.
func timed(work func() error) runner {
	return func(count int) (seconds float64, err error) {
		start := time.Now()
		for i := 0; i < count && err == nil; i++ {
			err = work()
		}
		return time.Since(start).Seconds(), err
	}
}

// queued is the runner of work that is submitted to a queue.
func queued(dev *weft.Device, submit func(*weft.Queue)) runner {
	return func(count int) (float64, error) {
		q, err := dev.NewQueue()
		if err != nil {
			return 0, err
		}
		start := time.Now()
		for range count {
			submit(q)
		}
		err = q.Wait(context.Background())
		return time.Since(start).Seconds(), errors.Join(err, q.Close())
	}
}

// startingWith is run, except that the first call, whose result is checked, is first.
func startingWith(first func() error, run runner) runner {
	next := timed(first)
	return func(count int) (float64, error) {
		defer func() { next = run }()
		return next(count)
	}
}

func replayChain(c *chain) runner {
	batch, err := c.dev.Record(c.ops()...)
	if err != nil {
		return timed(func() error { return err })
	}
	return queued(c.dev, func(q *weft.Queue) { q.Submit(batch.Op()) })
}

func submitChain(c *chain) runner {
	return queued(c.dev, func(q *weft.Queue) {
		for i := range c.length {
			q.Submit(c.op(i))
		}
	})
}

func recordChain(c *chain) runner {
	replay := func() error {
		_, err := replayChain(c)(1)
		return err
	}
	ops := c.ops()
	return startingWith(replay, timed(func() error {
		batch, err := c.dev.Record(ops...)
		batch.Free()
		return err
	}))
}

func runLink(c *chain) runner {
	op := c.op(0)
	return timed(func() error { return c.dev.Run(op) })
}
