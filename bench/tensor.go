package main

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/internal/tensorcases"
	"github.com/weft-gpu/weft/tensor"
)

// sample is the elements of a row's result that both sides are checked at.
type sample struct {
	positions []int
	want      []float64
}

func (r *tensorRow) operands() []tensorcases.Operand { return r.c.Operands(r.dtype, r.shapes) }

func (r *tensorRow) sample() sample {
	const elements = 32
	positions, want := r.c.Reference(r.operands()).Sample(elements)
	return sample{positions, want}
}

// withProgram lends the row's inputs, and its program.
func (r *tensorRow) withProgram(dev *weft.Device, use func(inputs []*tensor.Tensor, p *tensor.Program) error) error {
	var inputs []*tensor.Tensor
	for _, o := range r.operands() {
		inputs = append(inputs, o.Tensor(dev))
		defer inputs[len(inputs)-1].Free()
	}
	p, err := tensor.Compile(r.c.Build(inputs))
	if err != nil {
		return err
	}
	defer p.Free()
	return use(inputs, p)
}

func (r *tensorRow) check(dev *weft.Device, s sample) error {
	return r.withProgram(dev, func(_ []*tensor.Tensor, p *tensor.Program) error {
		if err := p.Run(); err != nil {
			return err
		}
		positions := make([]int64, len(s.positions))
		for i, position := range s.positions {
			positions[i] = int64(position)
		}
		got, err := tensor.ToSlice[float64](p.Output(0).Reshape(-1).GetRows(tensor.FromSlice(dev, positions)).Cast(tensor.Float64))
		if err != nil {
			return err
		}
		return r.c.Compare(r.c.ResultType(r.dtype), s.positions, got, s.want)
	})
}

// time is that of a replay, or if eager, of making the recipe and computing it.
func (r *tensorRow) time(dev *weft.Device, eager bool) (seconds float64, err error) {
	err = r.withProgram(dev, func(inputs []*tensor.Tensor, p *tensor.Program) (err error) {
		run := repeat(dev, p.Batch().Op())
		if eager {
			run = func(count int) (float64, error) {
				start := time.Now()
				for range count {
					result := r.c.Build(inputs).Compute()
					if result.Free(); result.Err() != nil {
						return 0, result.Err()
					}
				}
				return time.Since(start).Seconds(), nil
			}
		}
		seconds, err = measure(run)
		return err
	})
	return seconds, err
}

// checkAll checks every side of every row. It does so on all cores, since most of its time
// goes on compiling. It returns an error for each row and side, the peer being the last.
func checkAll(rows []tensorRow, devices []*weft.Device, peer *torchPeer) [][]error {
	errs, samples := make([][]error, len(rows)), make([]func() sample, len(rows))
	for i := range rows {
		errs[i], samples[i] = make([]error, len(devices)+1), sync.OnceValue(rows[i].sample)
	}
	var all sync.WaitGroup
	all.Go(func() {
		for i, r := range rows {
			if !r.againstCopy {
				errs[i][len(devices)] = peer.check(&r, samples[i]())
			}
		}
	})
	cores := make(chan struct{}, min(runtime.GOMAXPROCS(0), 12))
	for i := range rows {
		for d, dev := range devices {
			cores <- struct{}{}
			all.Go(func() {
				errs[i][d] = rows[i].check(dev, samples[i]())
				<-cores
			})
		}
	}
	all.Wait()
	return errs
}

// compareTensorRows prints each line as it comes, and goes on after a failure.
func compareTensorRows(rows []tensorRow, devices []*weft.Device, eager bool) (all []result, err error) {
	if len(rows) == 0 {
		return nil, nil
	}
	peer, err := startTorch()
	if err != nil {
		return nil, err
	}
	plainCopy := permutation("copy", tensor.Float32, []int{1 << 28}, []int{0})
	plainCopy.c.Name = "copy"
	copySeconds := sync.OnceValues(func() (float64, error) { return peer.time(&plainCopy) })

	var errs []error
	for i, checked := range checkAll(rows, devices, peer) {
		r, theirs := &rows[i], &rows[i]
		peerSeconds, err := 0.0, checked[len(devices)]
		if r.againstCopy {
			theirs = &plainCopy
			peerSeconds, err = copySeconds()
		} else if err == nil {
			peerSeconds, err = peer.time(r)
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("%s, PyTorch: %w", r.name, err))
			continue
		}
		for d, dev := range devices {
			seconds, err := 0.0, checked[d]
			if err == nil {
				seconds, err = r.time(dev, eager)
			}
			if err != nil {
				errs = append(errs, fmt.Errorf("%s on %s: %w", r.name, dev.Name(), err))
				continue
			}
			line := result{r.name, dev.Info().Backend, r.unit, r.figure(seconds), theirs.figure(peerSeconds), peerSeconds / seconds}
			if r.againstCopy {
				line.ratio = line.ours / line.theirs
			}
			fmt.Println(line)
			all = append(all, line)
		}
	}
	return all, errors.Join(slices.Concat(errs, []error{peer.stop()})...)
}
