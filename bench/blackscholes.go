package main

import (
	"math"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

const interest, volatility = 0.02, 0.3

type prices struct{ call, put float32 }

//weft:kernel
func blackScholes(it gpu.Item, out []prices, spot, strike, years []float32, r, v float32) {
	i := it.X()
	s, k, t := spot[i], strike[i], years[i]
	spread := v * gpu.Sqrt(t)
	d1 := (gpu.Log(s/k) + (r+0.5*v*v)*t) / spread
	n1, n2 := cumulativeNormal(d1), cumulativeNormal(d1-spread)
	discounted := k * gpu.Exp(-r*t)
	out[i] = prices{s*n1 - discounted*n2, discounted*(1-n2) - s*(1-n1)}
}

// cumulativeNormal is formula 26.2.17 of Abramowitz and Stegun.
func cumulativeNormal(d float32) float32 {
	k := 1 / (1 + 0.2316419*gpu.Abs(d))
	tail := 0.39894228 * gpu.Exp(-0.5*d*d) * k * (0.31938153 + k*(-0.356563782+k*(1.781477937+k*(-1.821255978+k*1.330274429))))
	if d > 0 {
		return 1 - tail
	}
	return tail
}

func blackScholesProblem(n int) problem {
	between := func(lo, hi float32) []float32 {
		floats := randomFloats(n)
		for i, f := range floats {
			floats[i] = lo + f*(hi-lo)
		}
		return floats
	}
	spot, strike, years := between(5, 30), between(1, 100), between(0.25, 10)
	return problem{
		size:   n,
		arrays: [][]byte{unwritten(8 * n), cast[byte](spot), cast[byte](strike), cast[byte](years)},
		prepare: func(dev *weft.Device, arrays []weft.Buffer[byte]) runner {
			return repeat(dev, blackScholesOp(weft.Grid(n), typed[prices](arrays[0]),
				typed[float32](arrays[1]), typed[float32](arrays[2]), typed[float32](arrays[3]), interest, volatility))
		},
		check: func(result []byte) error {
			return checkFloats(cast[float32](result), n/100_000|1, 1e-4, func(i int) float64 {
				s, k, t := float64(spot[i/2]), float64(strike[i/2]), float64(years[i/2])
				spread, discounted := volatility*math.Sqrt(t), k*math.Exp(-interest*t)
				d1 := math.Log(s/discounted)/spread + spread/2
				call := (s*math.Erfc(-d1/math.Sqrt2) - discounted*math.Erfc((spread-d1)/math.Sqrt2)) / 2
				return call + float64(i%2)*(discounted-s)
			})
		},
		figure: billionsPerSecond(float64(n)),
	}
}
