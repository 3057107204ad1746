package main

import (
	"math"
	"math/rand/v2"

	"github.com/weft-gpu/weft/gpu"
)

// galaxy is a heavy core in a spinning disc of stars.
type galaxy struct {
	centre, velocity vector
	tilt             float32 // of the disc, in radians
}

const (
	coreMass   = 0.85
	discMass   = 0.15
	discRadius = 1.1
)

// galaxies returns n bodies that form two galaxies, about to graze each other.
func galaxies(n int) (bodies []body, velocities []vector) {
	pair := [2]galaxy{
		{centre: vector{-1.9, -0.5, 0}, velocity: vector{0.22, -0.19, 0}, tilt: 0.2},
		{centre: vector{1.9, 0.5, 0}, velocity: vector{-0.22, 0.19, 0}, tilt: 0.9},
	}
	for _, g := range pair {
		bodies = append(bodies, body{g.centre, coreMass})
		velocities = append(velocities, g.velocity)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for i := len(pair); i < n; i++ {
		position, velocity := pair[i%2].star(random)
		bodies = append(bodies, body{position, 2 * discMass / float32(n)})
		velocities = append(velocities, velocity)
	}
	return bodies[:n], velocities[:n]
}

// star returns a random star on a circular orbit.
func (g galaxy) star(random *rand.Rand) (position, velocity vector) {
	inside := random.Float32() // the share of the disc that is nearer to the core
	radius := discRadius * inside
	speed := radius * gpu.Sqrt(coreMass+discMass*inside) * gpu.Pow(radius*radius+softening, -0.75)

	sin, cos := gpu.Sincos(2 * math.Pi * random.Float32())
	sinTilt, cosTilt := gpu.Sincos(g.tilt)
	outward := vector{cos, sin * cosTilt, sin * sinTilt}
	forward := vector{-sin, cos * cosTilt, cos * sinTilt}
	return g.centre.add(outward.times(radius)), g.velocity.add(forward.times(speed))
}
