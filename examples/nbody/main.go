// Nbody collides two galaxies, in which every star pulls on every other, and
// writes an animated GIF. It uses as many stars as the device can move in seconds.
package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"image/gif"
	"log"
	"math"
	"os"
	"time"

	"github.com/weft-gpu/weft"
)

//go:generate go tool weftgen

const (
	stepsPerFrame = 2
	frameBudget   = 30 * time.Millisecond
	flopsPerPair  = 20 // the customary count

	fewestBodies = 512
	mostBodies   = 1 << 19 // More would not change the picture.
)

func main() {
	log.SetFlags(0)
	bodies := flag.Int("n", 0, "the number of bodies; 0 suits it to the device")
	frames := flag.Int("frames", 150, "the number of frames")
	output := flag.String("o", "nbody.gif", "the `file` to write")
	flag.Parse()
	if err := run(*bodies, *frames, *output); err != nil {
		log.Fatal("nbody: ", err)
	}
}

func run(n, frames int, output string) error {
	if n < 0 || frames < 1 || flag.NArg() > 0 {
		return errors.New("usage: nbody [-n bodies] [-frames count] [-o file], with positive numbers")
	}
	dev, err := weft.Open()
	if err != nil {
		return err
	}
	defer dev.Close()
	fmt.Println(dev.Name())

	if n == 0 {
		if n, err = suitableSize(dev); err != nil {
			return err
		}
	}
	movie, computing, err := film(dev, n, frames)
	if err != nil {
		return err
	}
	steps := frames * stepsPerFrame
	flops := flopsPerPair * float64(n) * float64(n) * float64(steps)
	fmt.Printf("%d bodies, %d steps in %.2f s: %.1f GFLOP/s\n", n, steps, computing.Seconds(), flops/computing.Seconds()/1e9)

	var file bytes.Buffer
	if err := gif.EncodeAll(&file, movie); err != nil {
		return err
	}
	if err := os.WriteFile(output, file.Bytes(), 0o666); err != nil {
		return err
	}
	fmt.Println("wrote", output)
	return nil
}

// suitableSize measures how many bodies dev can move by a frame within frameBudget.
func suitableSize(dev *weft.Device) (int, error) {
	const frames = 3
	for n := fewestBodies; n < mostBodies; n *= 2 {
		_, computing, err := film(dev, n, frames)
		if err != nil {
			return 0, err
		}
		// The work grows as n squared, so twice the bodies would take too long.
		if share := computing.Seconds() / frames / frameBudget.Seconds(); share > 0.25 {
			return max(int(float64(n)/math.Sqrt(share)), fewestBodies), nil
		}
	}
	return mostBodies, nil
}

// film returns the collision of n bodies, and the time spent moving them.
func film(dev *weft.Device, n, frames int) (movie *gif.GIF, computing time.Duration, err error) {
	bodies, velocities := galaxies(n)
	sim, err := newSimulation(dev, bodies, velocities)
	if err != nil {
		return nil, 0, err
	}
	defer sim.free()
	// A kernel's first launch compiles it, so that one is not timed.
	if err := sim.advance(1); err != nil {
		return nil, 0, err
	}
	movie = new(gif.GIF)
	for range frames {
		start := time.Now()
		if err := sim.advance(stepsPerFrame); err != nil {
			return nil, 0, err
		}
		computing += time.Since(start)
		if err := sim.bodies.Read(bodies); err != nil {
			return nil, 0, err
		}
		movie.Image = append(movie.Image, render(bodies))
		movie.Delay = append(movie.Delay, 4) // in hundredths of a second
	}
	return movie, computing, nil
}
