package weft_test

import (
	"fmt"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

// double gives each item several elements.
//
//weft:kernel const=each
func double(it gpu.Item, x []float32, each int) {
	for i := range each {
		x[i*it.GridSizeX()+it.X()] *= 2
	}
}

func ExampleTune() {
	dev, err := weft.Open()
	if err != nil {
		panic(err)
	}
	defer dev.Close()
	data := make([]float32, 1<<16)
	data[0] = 21
	x, err := weft.Upload(dev, data)
	if err != nil {
		panic(err)
	}

	type shape struct{ group, each int }
	op := func(s shape) weft.Op { return doubleOp(weft.Grid(x.Len()/s.each).Group(s.group), x, s.each) }
	best, err := weft.Tune(dev, []shape{{64, 1}, {64, 4}, {256, 1}, {256, 4}}, op)
	if err != nil {
		panic(err)
	}

	// Tuning has left x as it was.
	if err := dev.Run(op(best), x.ReadOp(data)); err != nil {
		panic(err)
	}
	fmt.Println(data[0])
	// Output: 42
}
