package main

import (
	"fmt"
	"image"
	"image/color"
	"image/color/palette"
	"image/draw"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/internal/testdev"
)

// noisy fills img with random colours, of every opacity.
func noisy(img draw.Image) image.Image {
	random := rand.New(rand.NewPCG(1, 2))
	channel := func() uint16 { return uint16(random.Uint32()) }
	for y := img.Bounds().Min.Y; y < img.Bounds().Max.Y; y++ {
		for x := img.Bounds().Min.X; x < img.Bounds().Max.X; x++ {
			img.Set(x, y, color.NRGBA64{R: channel(), G: channel(), B: channel(), A: channel()})
		}
	}
	return img
}

func channels(c color.Color) [4]float64 {
	r, g, b, a := c.RGBA()
	return [4]float64{float64(r), float64(g), float64(b), float64(a)}
}

// reference blurs one pixel in two dimensions at once, in float64.
func reference(img image.Image, at image.Point, radius int) (mean [4]float64) {
	sigma, total := float64(max(radius, 1))/3, 0.0
	for y := img.Bounds().Min.Y; y < img.Bounds().Max.Y; y++ {
		for x := img.Bounds().Min.X; x < img.Bounds().Max.X; x++ {
			if dx, dy := x-at.X, y-at.Y; max(dx, -dx, dy, -dy) <= radius {
				weight := math.Exp(-float64(dx*dx+dy*dy) / (2 * sigma * sigma))
				total += weight
				for c, value := range channels(img.At(x, y)) {
					mean[c] += weight * value
				}
			}
		}
	}
	for c := range mean {
		mean[c] /= total
	}
	return mean
}

func TestBlur(t *testing.T) {
	box := image.Rect(0, 0, 35, 9)
	images := map[string]image.Image{
		"alpha":    noisy(image.NewNRGBA(box)),
		"16-bit":   noisy(image.NewNRGBA64(box)),
		"grey":     noisy(image.NewGray(box)),
		"paletted": noisy(image.NewPaletted(box, palette.WebSafe)),
		"CMYK":     noisy(image.NewCMYK(box)),
		"offset":   noisy(image.NewRGBA(box.Add(image.Pt(-7, 40)))),
		"column":   noisy(image.NewNRGBA(image.Rect(0, 0, 1, 20))),
		"1x1":      noisy(image.NewNRGBA(image.Rect(0, 0, 1, 1))),
	}
	testdev.Each(t, func(t *testing.T, dev *weft.Device) {
		for name, img := range images {
			for _, radius := range []int{0, 1, 5, 100, math.MaxInt} {
				t.Run(fmt.Sprint(name, "/", radius), func(t *testing.T) {
					pic := newPicture(img, 0)
					if err := blur(dev, pic, radius); err != nil {
						t.Fatal(err)
					}
					for i, pixel := range pic.pixels {
						at := img.Bounds().Min.Add(image.Pt(i%pic.width, i/pic.width))
						got, want := channels(pixel), reference(img, at, radius)
						for c := range got {
							if math.Abs(got[c]-want[c]) > 1.1 { // Each pass rounds once.
								t.Fatalf("pixel %v is %v, want %v", at, got, want)
							}
						}
					}
				})
			}
		}
	})
}
