package core

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/weft-gpu/weft/internal/diskcache"
	"github.com/weft-gpu/weft/internal/driver"
	"github.com/weft-gpu/weft/internal/kernel"
)

// Candidate is one way to do some work.
type Candidate struct {
	Value any // the user's own
	Op    Op
}

// Tune returns the index of the fastest candidate.
func (d *Device) Tune(candidates []Candidate) (best int, err error) {
	err = d.use(func() (err error) {
		t := tuning{device: d, candidates: candidates, refusals: make([]error, len(candidates))}
		best, err = t.choose()
		return err
	})
	if err != nil {
		return 0, d.returned(fmt.Errorf("tuning: %w", err))
	}
	return best, nil
}

// tuning is one call of Tune.
type tuning struct {
	device     *Device
	candidates []Candidate
	refusals   []error // for each candidate
}

func (t *tuning) choose() (int, error) {
	if len(t.candidates) == 0 {
		return 0, errors.New("there are no candidates")
	}
	disk, err := diskcache.Default()
	if err != nil {
		return 0, err
	}
	key, err := t.key()
	if err != nil {
		return 0, err
	}
	best, ok := t.recall(disk, key)
	if !ok {
		if best, err = t.measure(); err != nil {
			return 0, err
		}
		// The candidate that lacked memory may have it next time.
		if errors.Is(errors.Join(t.refusals...), driver.ErrOutOfMemory) {
			return best, nil
		}
		disk.Put(key, []byte(strconv.Itoa(best)))
	}
	t.device.tuned.Store(key, best)
	return best, nil
}

// recall returns an earlier choice, if it can still run.
func (t *tuning) recall(disk *diskcache.Cache, key diskcache.Key) (best int, ok bool) {
	if known, ok := t.device.tuned.Load(key); ok {
		best = known.(int)
	} else {
		text, _ := disk.Get(key)
		var err error
		if best, err = strconv.Atoi(string(text)); err != nil || best < 0 || best >= len(t.candidates) {
			return 0, false
		}
	}
	return best, t.device.Prepare([]Op{t.candidates[best].Op}) == nil
}

var errIrreversible = errors.New("its op has work for the host or another device, which cannot be undone")

// survey shows look each candidate that has not been refused, as plan leaves it.
func (t *tuning) survey(why purpose, plan func(*submission, []Op) error, look func(i int, s *submission)) error {
	try := func(i int) error {
		s := t.device.newSubmission(why, 1)
		defer s.abandon()
		if err := plan(s, []Op{t.candidates[i].Op}); err != nil {
			return err
		}
		if len(s.visited) > 0 || slices.ContainsFunc(s.nodes, func(n node) bool { return n.host != nil }) {
			return errIrreversible
		}
		look(i, s)
		return nil
	}
	for i := range t.candidates {
		if t.refusals[i] == nil {
			t.refusals[i] = t.blame(i, try(i))
		}
		// To skip these would hide a mistake, and keep a choice made without the candidate.
		for _, fatal := range []error{errIrreversible, kernel.ErrStale, ErrFreed, driver.ErrDeviceLost} {
			if errors.Is(t.refusals[i], fatal) {
				return t.refusals[i]
			}
		}
	}
	if !slices.Contains(t.refusals, nil) {
		return fmt.Errorf("no candidate can run:\n%w", errors.Join(t.refusals...))
	}
	return nil
}

func (t *tuning) blame(i int, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("candidate %+v: %w", t.candidates[i].Value, err)
}

// build returns the candidates that can run, and what they do to the user's memory.
func (t *tuning) build() (usable []int, used footprint, err error) {
	var ops []Op
	for i, c := range t.candidates {
		if t.refusals[i] == nil {
			ops = append(ops, c.Op)
		}
	}
	_ = t.device.Prepare(ops) // to build side by side; the survey finds whose the errors are
	err = t.survey(toRun, (*submission).planAndBuild, func(i int, s *submission) {
		usable = append(usable, i)
		used.add(s)
	})
	return usable, used, err
}

func (t *tuning) measure() (best int, err error) {
	usable, used, err := t.build()
	if err != nil {
		return 0, err
	}
	saved, err := t.device.save(&used)
	if err != nil {
		return 0, fmt.Errorf("saving what the ops write: %w", err)
	}
	defer func() { err = errors.Join(err, saved.restore()) }()
	c := contest{now: time.Now, run: func(i, count int) error {
		op := t.candidates[i].Op
		ops := append(slices.Repeat(append([]Op{op}, saved.inputs...), count-1), op)
		return t.blame(i, t.device.runNested(sequenceStep(ops)))
	}}
	if len(saved.inputs) > 0 {
		c.reset = func() error { return t.device.runNested(sequenceStep(saved.inputs)) }
	}
	return c.winner(usable)
}
