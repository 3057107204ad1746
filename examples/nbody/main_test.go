package main

import (
	"image/gif"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/internal/testdev"
)

func wide(v vector) [3]float64 { return [3]float64{float64(v.x), float64(v.y), float64(v.z)} }

// reference returns the positions after some steps, computed in float64.
func reference(bodies []body, velocities []vector, steps int) [][3]float64 {
	var at, speed [][3]float64
	for i, b := range bodies {
		at, speed = append(at, wide(b.position)), append(speed, wide(velocities[i]))
	}
	for range steps {
		for i := range at {
			for j, other := range bodies {
				d := [3]float64{at[j][0] - at[i][0], at[j][1] - at[i][1], at[j][2] - at[i][2]}
				strength := float64(other.mass) / math.Pow(d[0]*d[0]+d[1]*d[1]+d[2]*d[2]+softening, 1.5)
				for axis := range d {
					speed[i][axis] += d[axis] * strength * timeStep
				}
			}
		}
		for i := range at {
			for axis := range 3 {
				at[i][axis] += speed[i][axis] * timeStep
			}
		}
	}
	return at
}

func TestSimulation(t *testing.T) {
	const steps = 5
	testdev.Each(t, func(t *testing.T, dev *weft.Device) {
		for _, n := range []int{1, 2, 301} {
			bodies, velocities := galaxies(n)
			want := reference(bodies, velocities, steps)
			sim, err := newSimulation(dev, bodies, velocities)
			if err != nil {
				t.Fatal(err)
			}
			defer sim.free()
			if err := sim.advance(steps); err != nil {
				t.Fatal(err)
			}
			if err := sim.bodies.Read(bodies); err != nil {
				t.Fatal(err)
			}
			near := func(a, b float64) bool { return math.Abs(a-b) < 2e-5 }
			for i, b := range bodies {
				if got := wide(b.position); !slices.EqualFunc(got[:], want[i][:], near) {
					t.Fatalf("body %d of %d is at %v, want %v", i, n, got, want[i])
				}
			}
		}
	})
}

func TestRunWritesAnAnimation(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out.gif")
	if err := run(100, 2, path); err != nil {
		t.Fatal(err)
	}
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	movie, err := gif.DecodeAll(file)
	if err != nil {
		t.Fatal(err)
	}
	if len(movie.Image) != 2 || slices.Equal(movie.Image[0].Pix, movie.Image[1].Pix) {
		t.Errorf("got %d frames, want two that differ", len(movie.Image))
	}
}

func TestRunRejectsBadNumbers(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out.gif")
	if run(-1, 1, path) == nil || run(1, 0, path) == nil {
		t.Error("want errors for negative bodies and for no frames")
	}
}
