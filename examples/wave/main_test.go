package main

import (
	"bytes"
	"fmt"
	"image/gif"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/cluster"
	"github.com/weft-gpu/weft/internal/mpitest"
	"github.com/weft-gpu/weft/wefttest"
)

func TestMain(m *testing.M) { mpitest.Main(m, main) }

const size, steps = 61, 150

// plainChecksum runs the same kernels on the plain API.
func plainChecksum(t *testing.T) string {
	dev, err := weft.Open(weft.WithName("cpu"))
	if err != nil {
		t.Fatal(err)
	}
	defer dev.Close()
	now, _ := weft.Alloc[float32](dev, size*size)
	other, _ := weft.Alloc[float32](dev, size*size)
	grid, box := weft.Grid(size, size), weft.Box{Max: [3]int{size, size, 1}}
	ops := []weft.Op{dropOp(grid, now.Over(box), size), dropOp(grid, other.Over(box), size)}
	for range steps {
		ops = append(ops, stepOp(grid, other.Over(box), now.Over(box), size-1))
		now, other = other, now
	}
	heights := make([]float32, size*size)
	if err := dev.Run(append(ops, now.ReadOp(heights))...); err != nil {
		t.Fatal(err)
	}
	if corner := heights[len(heights)-1]; corner == 0 || math.Abs(float64(corner)) > 1 {
		t.Fatalf("the far corner is at %v, so the wave has not come or is unstable", corner)
	}
	var sum uint64
	for y := range size {
		hash := 14695981039346656037 + uint64(y)
		for _, h := range heights[y*size:][:size] {
			hash = (hash ^ uint64(math.Float32bits(h))) * 1099511628211
		}
		sum += hash
	}
	return fmt.Sprintf("checksum %016x\n", sum)
}

func TestDevicesTogetherGiveOneDevicesBits(t *testing.T) {
	want, choices := plainChecksum(t), []weft.Option{weft.WithName("cpu")}
	wefttest.Each(t, func(t *testing.T, dev *weft.Device) {
		choices = append(choices, weft.WithIndex(dev.Info().Index))
		for _, s := range []settings{{size: size, steps: steps, chunks: 1}, {size: size, steps: steps, chunks: 3, tiles: true}} {
			var out strings.Builder
			if err := run(&out, s, cluster.WithDevices(choices...)); err != nil || out.String() != want {
				t.Errorf("%d devices with %+v: got %q, %v; want %q", len(choices), s, &out, err, want)
			}
		}
	})
}

func TestRanksGiveOneDevicesBits(t *testing.T) {
	want := plainChecksum(t)
	mpitest.Each(t, func(t *testing.T, l mpitest.Launcher) {
		for ranks, flags := range map[int][]string{1: nil, 2: {"-chunks=3"}, 3: nil, 5: {"-tiles"}} {
			got := l.Program(t, ranks, append(flags, fmt.Sprint("-size=", size), fmt.Sprint("-steps=", steps))...)
			if strings.Count(got, "checksum") != 1 || !strings.Contains(got, want) {
				t.Errorf("%d ranks: got %q, want %q", ranks, got, want)
			}
		}
	})
}

func TestWritesAnAnimation(t *testing.T) {
	s := settings{size: 40, steps: 10, chunks: 1, gif: filepath.Join(t.TempDir(), "wave.gif")}
	if err := run(t.Output(), s, cluster.WithDevices(weft.WithName("cpu"), weft.WithName("cpu"))); err != nil {
		t.Fatal(err)
	}
	file, _ := os.ReadFile(s.gif)
	movie, err := gif.DecodeAll(bytes.NewReader(file))
	if err != nil || len(movie.Image) != 11 || bytes.Equal(movie.Image[0].Pix, movie.Image[10].Pix) {
		t.Errorf("it is no moving picture of 11 frames: %v", err)
	}
}
