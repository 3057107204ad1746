package core

import (
	"errors"
	"math/rand/v2"
	"testing"
	"time"
)

func TestContest(t *testing.T) {
	const us, ms = time.Microsecond, time.Millisecond
	for name, c := range map[string]struct {
		costs       []time.Duration
		reset, tick time.Duration
		want        int
		within      time.Duration
		mostRuns    int // of any one entrant, or 0
	}{
		"far shorter than a wait": {costs: []time.Duration{1100, 1000, 1200}, want: 1, within: 300 * ms},
		"with resets":             {costs: []time.Duration{6 * us, 7 * us, 5 * us}, reset: 5 * us, want: 2, within: 500 * ms},
		"with long resets":        {costs: []time.Duration{30 * us, 20 * us}, reset: 10 * ms, want: 1, within: 1100 * ms},
		"a coarse clock":          {costs: []time.Duration{30 * us, 20 * us, 40 * us}, tick: ms / 2, want: 1, within: 500 * ms},
		"huge":                    {costs: []time.Duration{9000 * ms, 8000 * ms}, want: 1, within: 35_000 * ms, mostRuns: 2},
		"one hopeless":            {costs: []time.Duration{100 * ms, 21 * us, 20 * us}, want: 2, within: 600 * ms},
		"a tie":                   {costs: []time.Duration{10 * ms, 1002 * us, 1000 * us}, want: 1, within: 300 * ms},
		"alone":                   {costs: []time.Duration{ms}},
	} {
		random := rand.New(rand.NewPCG(1, 2))
		var clock time.Duration
		wait := func() {
			if clock += 10*us + time.Duration(random.IntN(2000)); random.IntN(8) == 0 {
				clock += 3 * ms // the thread lost its core
			}
		}
		runs, entrants, dirty := make([]int, len(c.costs)), []int{0, 1, 2}[:len(c.costs)], false
		game := contest{
			now: func() time.Time { return time.Time{}.Add(clock.Truncate(c.tick)) },
			run: func(e, count int) error {
				if dirty {
					t.Errorf("%s: a run had no reset", name)
				}
				if runs[e] == 0 && e == c.want {
					clock += 50 * ms // compiled late
				}
				runs[e], dirty = runs[e]+count, c.reset > 0
				clock += time.Duration(count)*(c.costs[e]+c.reset) - c.reset
				wait()
				return nil
			},
		}
		if c.reset > 0 {
			game.reset = func() error { clock, dirty = clock+c.reset, false; wait(); return nil }
		}
		got, err := game.winner(entrants)
		if err != nil || got != c.want || clock > c.within || c.mostRuns > 0 && runs[0] > c.mostRuns {
			t.Errorf("%s: chose %d, %v, after %v and %v runs; want %d within %v", name, got, err, clock, runs, c.want, c.within)
		}
	}
}

func TestContestStopsAtAnError(t *testing.T) {
	broken := errors.New("broken")
	for _, c := range []contest{
		{now: time.Now, run: func(int, int) error { return broken }},
		{now: time.Now, reset: func() error { return broken }},
	} {
		if _, err := c.winner([]int{0, 1}); !errors.Is(err, broken) {
			t.Errorf("got %v", err)
		}
	}
}
