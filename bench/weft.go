package main

import (
	"cmp"
	"slices"
	"time"

	"github.com/weft-gpu/weft"
)

// checkWeft does p's work once on dev and checks the result.
func checkWeft(dev *weft.Device, p problem) error {
	return withWeft(dev, p, func(runner) error { return nil })
}

// timeWeft checks p's result on dev, then returns the seconds that its work takes.
func timeWeft(dev *weft.Device, p problem) (seconds float64, err error) {
	err = withWeft(dev, p, func(run runner) (err error) {
		seconds, err = measure(run)
		return err
	})
	return seconds, err
}

// withWeft sets p up on dev and, if its result is right, lends its runner to use.
func withWeft(dev *weft.Device, p problem, use func(runner) error) (err error) {
	var buffers []weft.Buffer[byte]
	for _, array := range p.arrays {
		buffer, err := weft.Upload(dev, array)
		if err != nil {
			return err
		}
		defer buffer.Free()
		buffers = append(buffers, buffer)
	}
	run := p.prepare(dev, buffers)
	if p.release != nil {
		defer func() { err = cmp.Or(err, p.release()) }()
	}
	if _, err := run(1); err != nil {
		return err
	}
	result := make([]byte, buffers[0].Len())
	if err := buffers[0].Read(result); err != nil {
		return err
	}
	if err := p.check(result); err != nil {
		return err
	}
	return use(run)
}

// repeat is the runner of work that is one op.
func repeat(dev *weft.Device, op weft.Op) runner {
	return func(count int) (float64, error) {
		ops := slices.Repeat([]weft.Op{op}, count)
		start := time.Now()
		err := dev.Run(ops...)
		return time.Since(start).Seconds(), err
	}
}
