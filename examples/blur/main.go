// Blur gives a PNG or JPEG image a Gaussian blur and writes it as a PNG.
//
//	blur [-radius pixels] input output.png
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/weft-gpu/weft"
)

//go:generate go tool weftgen

func main() {
	log.SetFlags(0)
	radius := flag.Int("radius", 24, "how many `pixels` the blur reaches: three standard deviations")
	flag.Usage = func() {
		log.Print("usage: blur [-radius pixels] input output.png")
		flag.PrintDefaults()
	}
	flag.Parse()
	if flag.NArg() != 2 {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(flag.Arg(0), flag.Arg(1), *radius); err != nil {
		log.Fatal("blur: ", err)
	}
}

func run(input, output string, radius int) error {
	switch {
	case radius < 0:
		return fmt.Errorf("the radius is %d, but must be 0 or more", radius)
	case !strings.EqualFold(filepath.Ext(output), ".png"):
		return fmt.Errorf("the output is a PNG, so %s must end in .png", output)
	case sameFile(input, output):
		return fmt.Errorf("%s is the input; give the output another name", output)
	}
	pic, err := load(input)
	if err != nil {
		return err
	}
	dev, err := weft.Open()
	if err != nil {
		return err
	}
	defer dev.Close()

	if err := blur(dev, pic, radius); err != nil {
		return err
	}
	if err := save(output, pic); err != nil {
		return err
	}
	fmt.Printf("wrote %s, %d x %d, blurred on %s\n", output, pic.width, pic.height, dev.Name())
	return nil
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
