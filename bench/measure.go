package main

import "slices"

// sampleSeconds is long enough to hide the cost of submitting and waiting.
var sampleSeconds = 0.05

const (
	warmUps = 4 // samples thrown away while the card's clocks settle
	samples = 11
)

// runner does a problem's work count times, waits for it, and returns the seconds
// that passed on the host's clock.
type runner func(count int) (seconds float64, err error)

// measure returns the median time of doing the work once.
func measure(run runner) (seconds float64, err error) {
	count := 1
	var times []float64
	for len(times) < warmUps+samples {
		elapsed, err := run(count)
		if err != nil {
			return 0, err
		}
		if elapsed < sampleSeconds {
			count, times = 2*count, nil
			continue
		}
		times = append(times, elapsed/float64(count))
	}
	return slices.Sorted(slices.Values(times[warmUps:]))[samples/2], nil
}
