package tensor_test

import (
	"fmt"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/tensor"
)

func Example() {
	dev, err := weft.Open()
	if err != nil {
		panic(err)
	}
	defer dev.Close()

	x := tensor.FromSlice(dev, []float32{1, 2, 3, 4, 5, 6}, 2, 3)
	centred := x.Sub(x.Mean(0))
	fmt.Println(tensor.MatMul(centred, x.Transpose(0, 1)))
	fmt.Println(tensor.ToSlice[float32](centred.ReLU().Sum(1)))
	// Output:
	// float32[2 2]
	// [[   -9 -22.5]
	//  [    9  22.5]]
	// [0 4.5] <nil>
}

func ExampleCompile() {
	dev, err := weft.Open()
	if err != nil {
		panic(err)
	}
	defer dev.Close()

	input, _ := weft.Alloc[float32](dev, 3)
	best, err := tensor.Compile(tensor.FromBuffer(input).Softmax(0).ArgMax(0))
	if err != nil {
		panic(err)
	}
	defer best.Free()
	for _, scores := range [][]float32{{1, 5, 2}, {7, 0, 3}} {
		if err := dev.Run(input.WriteOp(scores), best.Batch().Op()); err != nil {
			panic(err)
		}
		fmt.Println(tensor.ToSlice[int64](best.Output(0)))
	}
	// Output:
	// [1] <nil>
	// [0] <nil>
}
