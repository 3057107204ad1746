// Saxpy adds a multiple of one vector to another, on the best device here.
package main

import (
	"fmt"
	"log"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

//go:generate go tool weftgen

//weft:kernel
func saxpy(it gpu.Item, y, x []float32, a float32) {
	i := it.X()
	y[i] += a * x[i]
}

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	dev, err := weft.Open()
	if err != nil {
		return err
	}
	defer dev.Close()

	x, err := weft.Upload(dev, []float32{1, 2, 3})
	if err != nil {
		return err
	}
	y, err := weft.Alloc[float32](dev, 3)
	if err != nil {
		return err
	}
	if err := dev.Run(saxpyOp(weft.Grid(3), y, x, 2)); err != nil {
		return err
	}
	out := make([]float32, 3)
	if err := y.Read(out); err != nil {
		return err
	}
	fmt.Println(out)
	return nil
}
