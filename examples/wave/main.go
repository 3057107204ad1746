// Wave solves the 2-D wave equation for a drop in a square pool, on all of this machine's
// GPUs or, under mpirun, on many machines. Its checksum is the same on any of them.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"time"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/cluster"
)

//go:generate go tool weftgen

type settings struct {
	size, steps, chunks int
	tiles               bool
	gif                 string
}

func main() {
	log.SetFlags(0)
	var s settings
	flag.IntVar(&s.size, "size", 512, "the cells along each side")
	flag.IntVar(&s.steps, "steps", 1000, "the number of steps")
	flag.IntVar(&s.chunks, "chunks", 1, "the chunks for each device; from 3, halos travel while it computes")
	flag.BoolVar(&s.tiles, "tiles", false, "cut the pool along both axes")
	flag.StringVar(&s.gif, "gif", "", "write an animation to this `file`")
	flag.Parse()
	if err := run(os.Stdout, s); err != nil {
		log.Fatal("wave: ", err)
	}
}

func run(out io.Writer, s settings, opts ...cluster.Option) (err error) {
	if s.size < 1 || s.steps < 0 || flag.NArg() > 0 {
		return errors.New("usage: wave [-size cells] [-steps count] [-chunks count] [-tiles] [-gif file], with a positive size")
	}
	c, err := cluster.Open(opts...)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, c.Close()) }()

	// The cluster keeps its first error and returns it from every later call, so a few checks do.
	now, _ := cluster.NewBuffer[float32](c, "now", s.size, s.size)
	other, _ := cluster.NewBuffer[float32](c, "other", s.size, s.size)
	grid, hints := weft.Grid(s.size, s.size), []cluster.Hint{cluster.Chunks(s.chunks)}
	if s.tiles {
		hints = append(hints, cluster.Tiles())
	}
	_ = c.Submit(dropOp(grid, now, s.size), hints...)
	_ = c.Submit(dropOp(grid, other, s.size), hints...)
	movie := newFilm(c, s)
	if err := c.Wait(); err != nil {
		return err
	}

	start := time.Now()
	for i := range s.steps {
		if err := cmp.Or(movie.shoot(i, now), c.Submit(stepOp(grid, other, now, s.size-1), hints...)); err != nil {
			return err
		}
		now, other = other, now
	}
	if err := c.Wait(); err != nil {
		return err
	}
	elapsed := time.Since(start)

	sum, err := checksum(c, now, s.size)
	if err == nil && c.Rank() == 0 {
		log.Printf("%d steps in %.3f s on %d ranks; this one has %q", s.steps, elapsed.Seconds(), c.Ranks(), c.Devices())
		fmt.Fprintf(out, "checksum %016x\n", sum)
	}
	return cmp.Or(err, movie.save(now))
}
