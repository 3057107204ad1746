package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

const (
	tileSize     = 256
	softening    = 1e-4 // added to squared distances
	flopsPerPair = 20   // the customary count
)

type vector struct{ x, y, z float32 }

type body struct{ x, y, z, mass float32 }

// pull adds to a the acceleration that other gives self.
func pull(a vector, self, other body, rsqrt func(float32) float32) vector {
	dx, dy, dz := other.x-self.x, other.y-self.y, other.z-self.z
	inverse := rsqrt(softening + dx*dx + dy*dy + dz*dz)
	s := other.mass * inverse * inverse * inverse
	return vector{a.x + dx*s, a.y + dy*s, a.z + dz*s}
}

func exactRsqrt(x float32) float32 { return 1 / gpu.Sqrt(x) }

//weft:kernel group=256
func nbodyTiled(it gpu.Item, accelerations []vector, bodies []body) {
	tile := gpu.Shared[[tileSize]body](it)
	self := bodies[it.X()]
	var a vector
	for start := 0; start < len(bodies); start += tileSize {
		tile[it.LocalX()] = bodies[start+it.LocalX()]
		it.Barrier()
		for j := range tileSize {
			a = pull(a, self, tile[j], gpu.Rsqrt)
		}
		it.Barrier()
	}
	accelerations[it.X()] = a
}

//weft:kernel
func nbodyPlain(it gpu.Item, accelerations []vector, bodies []body) {
	accelerations[it.X()] = pullOfAll(bodies[it.X()], bodies, gpu.Rsqrt)
}

//weft:kernel
func nbodyExact(it gpu.Item, accelerations []vector, bodies []body) {
	accelerations[it.X()] = pullOfAll(bodies[it.X()], bodies, exactRsqrt)
}

func pullOfAll(self body, bodies []body, rsqrt func(float32) float32) (a vector) {
	for _, other := range bodies {
		a = pull(a, self, other, rsqrt)
	}
	return a
}

func nbodyProblem(launch func(weft.Range, weft.Buffer[vector], weft.Buffer[body]) weft.Op) func(int) problem {
	return func(n int) problem {
		n = (n + tileSize - 1) / tileSize * tileSize
		bodies := cast[body](randomFloats(4 * n))
		return problem{
			size:   n,
			arrays: [][]byte{unwritten(12 * n), cast[byte](bodies)},
			prepare: func(dev *weft.Device, arrays []weft.Buffer[byte]) runner {
				return repeat(dev, launch(weft.Grid(n), typed[vector](arrays[0]), typed[body](arrays[1])))
			},
			check:  func(result []byte) error { return checkAccelerations(cast[vector](result), bodies) },
			figure: billionsPerSecond(flopsPerPair * float64(n) * float64(n)),
		}
	}
}

// checkAccelerations wants all of them written, and about a thousand equal to sums in float64.
func checkAccelerations(accelerations []vector, bodies []body) error {
	if i := slices.IndexFunc(cast[float32](accelerations), gpu.IsNaN); i >= 0 {
		return fmt.Errorf("acceleration %d is not a number", i/3)
	}
	stride := len(bodies)/1000 | 1 // Odd, so as to reach every position in a group.
	for i := 0; i < len(bodies); i += stride {
		var x, y, z, scale float64
		self := bodies[i]
		for _, other := range bodies {
			dx, dy, dz := float64(other.x-self.x), float64(other.y-self.y), float64(other.z-self.z)
			squared := softening + dx*dx + dy*dy + dz*dz
			s := float64(other.mass) / (squared * math.Sqrt(squared))
			x, y, z = x+dx*s, y+dy*s, z+dz*s
			scale += float64(other.mass) / squared
		}
		got := accelerations[i]
		miss := max(math.Abs(float64(got.x)-x), math.Abs(float64(got.y)-y), math.Abs(float64(got.z)-z))
		if miss > 1e-4*scale {
			return fmt.Errorf("acceleration %d is %v, want {%g %g %g}", i, got, x, y, z)
		}
	}
	return nil
}
