package core

import (
	"math"
	"slices"
	"time"
)

const (
	// minSample is far above the cost of a wait, and the step of a coarse clock.
	minSample  = 2 * time.Millisecond
	maxRepeats = 1024 // in one sample
	// A heat is rounds in which each entrant gives a sample, so that a change of load or of
	// clock speed falls on all alike. Noise only adds time, so an entrant's least counts.
	roundsPerHeat = 3
	// The contest ends once the leader's samples add up to enough, or after its budget.
	enough, maxHeats = 20 * time.Millisecond, 50
	contestBudget    = time.Second
	// After a heat, those that take this many times as long as the leader drop out.
	hopeless = 2
	// tie is the ratio within which the earlier entrant wins, so that choices are repeatable.
	tie = 1.01
)

// contest finds the fastest of some work.
type contest struct {
	now func() time.Time
	// reset is nil, or must come before each run.
	reset func() error
	// run does an entrant's work count times, with resets in between.
	run func(entrant, count int) error

	resetTime time.Duration // the least
}

const untimed = time.Duration(math.MaxInt64)

func (c *contest) winner(entrants []int) (int, error) {
	deadline, count := c.now().Add(contestBudget), 1
	c.resetTime = untimed
	least, sampled := map[int]time.Duration{}, time.Duration(0)
	for heat := 1; len(entrants) > 1; heat++ {
		for round := range roundsPerHeat {
			// The first may have paid for caches and for a driver that compiles late.
			if round > 1 && c.now().After(deadline) {
				break
			}
			for _, e := range entrants {
				took, err := c.sample(e, count)
				if err != nil {
					return 0, err
				}
				if old, ok := least[e]; !ok || took < old {
					least[e] = took
				}
			}
		}
		lead := untimed
		for _, e := range entrants {
			lead = min(lead, least[e])
		}
		keep := func(ratio float64) {
			entrants = slices.DeleteFunc(entrants, func(e int) bool { return float64(least[e]) > ratio*float64(lead) })
		}
		sampled += roundsPerHeat * lead
		if sampled >= enough && heat > 1 || heat == maxHeats || c.now().After(deadline) {
			keep(tie)
			break
		}
		if lead > 0 { // or else the clock is too coarse to tell
			keep(hopeless)
		}
		// The resets between repeats cost all entrants the same, but long ones would drown the work.
		if lead < minSample && count < maxRepeats && (c.reset == nil || c.resetTime <= hopeless*lead) {
			count, sampled = min(count*int(min(2*minSample/max(lead, 1), 32)), maxRepeats), 0
			clear(least)
		}
	}
	return entrants[0], nil
}

func (c *contest) sample(entrant, count int) (time.Duration, error) {
	if c.reset != nil {
		start := c.now()
		if err := c.reset(); err != nil {
			return 0, err
		}
		c.resetTime = min(c.resetTime, c.now().Sub(start))
	}
	start := c.now()
	err := c.run(entrant, count)
	return c.now().Sub(start), err
}
