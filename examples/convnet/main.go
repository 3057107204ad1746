// Convnet runs a small convolutional network, with random weights, on random images.
//
// With -save it writes the weights, the images and the result to a safetensors file, which
// bench/peers/convnet.py checks against PyTorch.
package main

import (
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"slices"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/tensor"
)

func main() {
	log.SetFlags(0)
	save := flag.String("save", "", "write everything to this safetensors `file`")
	flag.Parse()
	dev, err := weft.Open()
	if err != nil {
		log.Fatal(err)
	}
	probabilities, err := run(dev, *save)
	if dev.Close(); err != nil {
		log.Fatal(err)
	}
	fmt.Println(dev.Name())
	for image := range slices.Chunk(probabilities, 10) {
		fmt.Printf("%.6f\n", image)
	}
}

func run(dev *weft.Device, save string) ([]float32, error) {
	const batch, side = 4, 32
	r := rand.New(rand.NewPCG(1, 2))
	w := randomWeights(dev, r)
	pixels, err := weft.Alloc[float32](dev, batch*3*side*side)
	if err != nil {
		return nil, err
	}
	images := tensor.FromBuffer(pixels, batch, 3, side, side)

	// Compile once; then each new batch is a write and a replay.
	network, err := tensor.Compile(w.classify(images))
	if err != nil {
		return nil, err
	}
	defer network.Free()
	if err := dev.Run(pixels.WriteOp(normal(r, pixels.Len(), 1)), network.Batch().Op()); err != nil {
		return nil, err
	}
	if save != "" {
		w["images"], w["probabilities"] = images, network.Output(0)
		if err := tensor.SaveSafetensors(save, w, nil); err != nil {
			return nil, err
		}
	}
	return tensor.ToSlice[float32](network.Output(0))
}
