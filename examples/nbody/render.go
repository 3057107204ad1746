package main

import (
	"image"
	"image/color"
	"math"
)

const (
	width, height = 560, 400
	pixelsPerUnit = 80
	exposure      = 18_000 // the light of all the bodies together
)

// palette runs from black through blue to a warm white.
var palette = func() (p color.Palette) {
	const shades = 64
	for i := range shades {
		t := float64(i) / (shades - 1)
		p = append(p, color.RGBA{
			R: uint8(255 * math.Pow(t, 1.1)),
			G: uint8(240 * math.Pow(t, 0.9)),
			B: uint8(215 * math.Pow(math.Sin(0.6*math.Pi*t), 0.6)),
			A: 255,
		})
	}
	return p
}()

// render draws the bodies from above, as a long exposure would.
func render(bodies []body) *image.Paletted {
	light := make([]float64, width*height)
	for _, b := range bodies {
		x := width/2 + pixelsPerUnit*float64(b.position.x)
		y := height/2 - pixelsPerUnit*float64(b.position.y)
		if x >= 0 && x < width-1 && y >= 0 && y < height-1 {
			// Sharing the light among four pixels makes motion smooth.
			i, right, down := int(y)*width+int(x), x-math.Floor(x), y-math.Floor(y)
			light[i] += (1 - right) * (1 - down)
			light[i+1] += right * (1 - down)
			light[i+width] += (1 - right) * down
			light[i+width+1] += right * down
		}
	}
	frame := image.NewPaletted(image.Rect(0, 0, width, height), palette)
	for i, l := range light {
		l *= exposure / float64(len(bodies))
		frame.Pix[i] = uint8(float64(len(palette)) * l / (1 + l))
	}
	return frame
}
