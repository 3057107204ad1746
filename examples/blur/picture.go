package main

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	_ "image/jpeg"
	"image/png"
	"os"

	"github.com/bep/imagemeta"
	"github.com/google/renameio/v2/maybe"
)

// picture is an upright image, row by row. Its colours are multiplied by their alpha, so
// those of transparent pixels do not bleed into their neighbours.
type picture struct {
	width, height int
	pixels        []color.RGBA64
	deep          bool // whether its source had 16 bits a channel
}

func load(path string) (*picture, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	img, format, err := image.Decode(bytes.NewReader(data))
	if errors.Is(err, image.ErrFormat) {
		return nil, fmt.Errorf("%s is neither a PNG nor a JPEG", path)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is damaged or unsupported: %w", path, err)
	}
	return newPicture(img, orientation(data, format)), nil
}

// orientation returns the EXIF tag with which a camera says how it was held, or else 0.
func orientation(data []byte, format string) (tag uint16) {
	// As in any viewer, damaged metadata does not spoil a good image.
	_, _ = imagemeta.Decode(imagemeta.Options{
		R:           bytes.NewReader(data),
		ImageFormat: map[string]imagemeta.ImageFormat{"jpeg": imagemeta.JPEG, "png": imagemeta.PNG}[format],
		Sources:     imagemeta.EXIF,
		HandleTag: func(info imagemeta.TagInfo) error {
			if info.Tag != "Orientation" {
				return nil
			}
			tag, _ = info.Value.(uint16)
			return imagemeta.ErrStopWalking
		},
	})
	return tag
}

// turns says, for each EXIF orientation, how to make the stored image upright.
var turns = map[uint16]struct{ transpose, flipX, flipY bool }{
	2: {flipX: true},
	3: {flipX: true, flipY: true},
	4: {flipY: true},
	5: {transpose: true},
	6: {transpose: true, flipX: true},
	7: {transpose: true, flipX: true, flipY: true},
	8: {transpose: true, flipY: true},
}

func newPicture(img image.Image, orientation uint16) *picture {
	bounds, model, turn := img.Bounds(), img.ColorModel(), turns[orientation]
	pic := &picture{
		width:  bounds.Dx(),
		height: bounds.Dy(),
		pixels: make([]color.RGBA64, bounds.Dx()*bounds.Dy()),
		deep:   model == color.Gray16Model || model == color.RGBA64Model || model == color.NRGBA64Model,
	}
	if turn.transpose {
		pic.width, pic.height = pic.height, pic.width
	}
	stored := image.NewRGBA64(bounds)
	draw.Draw(stored, bounds, img, bounds.Min, draw.Src)
	for i := range pic.pixels {
		x, y := i%pic.width, i/pic.width
		if turn.flipX {
			x = pic.width - 1 - x
		}
		if turn.flipY {
			y = pic.height - 1 - y
		}
		if turn.transpose {
			x, y = y, x
		}
		pic.pixels[i] = stored.RGBA64At(bounds.Min.X+x, bounds.Min.Y+y)
	}
	return pic
}

// save replaces the file at path only once the whole PNG is written.
func save(path string, pic *picture) error {
	bounds := image.Rect(0, 0, pic.width, pic.height)
	var img draw.RGBA64Image = image.NewNRGBA(bounds)
	if pic.deep {
		img = image.NewNRGBA64(bounds)
	}
	for i, pixel := range pic.pixels {
		img.SetRGBA64(i%pic.width, i/pic.width, pixel)
	}
	var file bytes.Buffer
	encoder := png.Encoder{CompressionLevel: png.BestSpeed}
	if err := encoder.Encode(&file, img); err != nil {
		return err
	}
	if err := maybe.WriteFile(path, file.Bytes(), 0o666); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}
