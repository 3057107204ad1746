// Firstlaunch times what a new process waits for before its kernels run: one kernel
// alone, then 16 more in turn, then 16 more through Prepare. Run it twice to see the disk
// cache at work.
package main

import (
	"fmt"
	"log"
	"time"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

//go:generate go tool weftgen

// soften is a new program for each value of sharpness.
//
//weft:kernel const=sharpness
func soften(it gpu.Item, y, x []float32, sharpness float32) {
	var sum, total float32
	for i := it.X(); i < it.X()+8; i++ {
		weight := gpu.Exp(sharpness * x[i])
		sum, total = sum+weight*x[i], total+weight
	}
	y[it.X()] = sum / total
}

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	const items, batch = 1 << 12, 16
	dev, err := weft.Open()
	if err != nil {
		return err
	}
	defer dev.Close()
	data, err := weft.Alloc[float32](dev, 2*items+8)
	if err != nil {
		return err
	}
	// This leaves the making of a queue out of the first figure.
	if err := dev.Run(weft.Fill(data, 1)); err != nil {
		return err
	}
	var ops []weft.Op
	for i := range 1 + 2*batch {
		ops = append(ops, softenOp(weft.Grid(items), data.Slice(0, items), data.Slice(items, data.Len()), 2.5+float32(i)))
	}

	fmt.Print(dev.Name())
	defer fmt.Println()
	for _, step := range []struct {
		name     string
		ops      []weft.Op
		prepared bool
	}{{"first", ops[:1], false}, {"in turn", ops[1:][:batch], false}, {"prepared", ops[1+batch:], true}} {
		start := time.Now()
		if step.prepared {
			if err := dev.Prepare(step.ops...); err != nil {
				return err
			}
		}
		if err := dev.Run(step.ops...); err != nil {
			return err
		}
		fmt.Printf("\t%s %.1f ms", step.name, time.Since(start).Seconds()*1000)
	}
	return nil
}
