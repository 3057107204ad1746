package main

import (
	"slices"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

const (
	timeStep  = 0.032
	softening = 0.02 // is added to squared distances, which keeps close passes gentle
)

type vector struct{ x, y, z float32 }

func (v vector) add(w vector) vector    { return vector{v.x + w.x, v.y + w.y, v.z + w.z} }
func (v vector) sub(w vector) vector    { return vector{v.x - w.x, v.y - w.y, v.z - w.z} }
func (v vector) times(s float32) vector { return vector{v.x * s, v.y * s, v.z * s} }
func (v vector) dot(w vector) float32   { return v.x*w.x + v.y*w.y + v.z*w.z }

type body struct {
	position vector
	mass     float32
}

// accelerate changes a body's velocity by the pull of all the others.
//
//weft:kernel
func accelerate(it gpu.Item, velocities []vector, bodies []body) {
	i := it.X()
	here := bodies[i].position
	var pull vector
	for _, other := range bodies {
		offset := other.position.sub(here)
		inverse := gpu.Rsqrt(offset.dot(offset) + softening)
		pull = pull.add(offset.times(other.mass * inverse * inverse * inverse))
	}
	velocities[i] = velocities[i].add(pull.times(timeStep))
}

// move is a kernel of its own, so that no body moves while another looks at it.
//
//weft:kernel
func move(it gpu.Item, bodies []body, velocities []vector) {
	b := &bodies[it.X()]
	b.position = b.position.add(velocities[it.X()].times(timeStep))
}

// simulation is bodies in motion on a device.
type simulation struct {
	dev        *weft.Device
	bodies     weft.Buffer[body]
	velocities weft.Buffer[vector]
}

func newSimulation(dev *weft.Device, bodies []body, velocities []vector) (*simulation, error) {
	b, err := weft.Upload(dev, bodies)
	if err != nil {
		return nil, err
	}
	v, err := weft.Upload(dev, velocities)
	if err != nil {
		b.Free()
		return nil, err
	}
	return &simulation{dev, b, v}, nil
}

func (s *simulation) advance(steps int) error {
	grid := weft.Grid(s.bodies.Len())
	step := []weft.Op{accelerateOp(grid, s.velocities, s.bodies), moveOp(grid, s.bodies, s.velocities)}
	return s.dev.Run(slices.Repeat(step, steps)...)
}

func (s *simulation) free() {
	s.bodies.Free()
	s.velocities.Free()
}
