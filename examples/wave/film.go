package main

import (
	"bytes"
	"image"
	"image/color"
	"image/gif"
	"os"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/cluster"
	"github.com/weft-gpu/weft/gpu"
)

const (
	maxFrames = 100
	maxPixels = 384 // along a side
)

// film gathers frames on rank 0. If it is nil, nobody wants one.
type film struct {
	settings
	cluster *cluster.Cluster
	side    int
	frame   *cluster.Buffer[uint8]
	movie   gif.GIF
}

func newFilm(c *cluster.Cluster, s settings) *film {
	if s.gif == "" {
		return nil
	}
	f := &film{settings: s, cluster: c, side: min(s.size, maxPixels)}
	f.frame, _ = cluster.NewBuffer[uint8](c, "frame", f.side, f.side)
	return f
}

//weft:kernel
func paint(it gpu.Item, frame gpu.View[uint8], height gpu.View[float32], size, side int) {
	h := *height.At2(it.X()*size/side, it.Y()*size/side)
	*frame.At2(it.X(), it.Y()) = uint8(min(max(128+float32(700*h), 0), 255))
}

// water goes from deep blue to white.
var water = func() (p color.Palette) {
	for i := range 256 {
		p = append(p, color.RGBA{uint8(i * i * i >> 16), uint8(i), uint8(95 + i*5/8), 255})
	}
	return p
}()

// shoot takes a frame at some steps. The simulation goes on while rank 0 stores it.
func (f *film) shoot(step int, height *cluster.Buffer[float32]) error {
	if f == nil || step%(f.steps/maxFrames+1) != 0 {
		return nil
	}
	_ = f.cluster.Submit(paintOp(weft.Grid(f.side, f.side), f.frame, height, f.size, f.side))
	return f.cluster.Once(func(t *cluster.Task) error {
		pixels, _ := f.frame.In(t)
		picture := image.NewPaletted(image.Rect(0, 0, f.side, f.side), water)
		copy(picture.Pix, pixels)
		f.movie.Image, f.movie.Delay = append(f.movie.Image, picture), append(f.movie.Delay, 4)
		return nil
	}, cluster.Reads(f.frame, cluster.All()))
}

// save adds the last frame, and has the file written by the time that the cluster closes.
func (f *film) save(height *cluster.Buffer[float32]) error {
	if f == nil {
		return nil
	}
	_ = f.shoot(0, height)
	return f.cluster.Once(func(*cluster.Task) error {
		var file bytes.Buffer
		if err := gif.EncodeAll(&file, &f.movie); err != nil {
			return err
		}
		return os.WriteFile(f.gif, file.Bytes(), 0o666)
	})
}
