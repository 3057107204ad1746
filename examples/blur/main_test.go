package main

import (
	"bytes"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func encodePNG(t *testing.T, img image.Image) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := png.Encode(&file, img); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func writeFile(t *testing.T, path string, data []byte) {
	t.Helper()
	if err := os.WriteFile(path, data, 0o666); err != nil {
		t.Fatal(err)
	}
}

// runOn returns what the program makes of a file.
func runOn(t *testing.T, file []byte, radius int) image.Image {
	t.Helper()
	input, output := filepath.Join(t.TempDir(), "in"), filepath.Join(t.TempDir(), "out.png")
	writeFile(t, input, file)
	if err := run(input, output, radius); err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile(output)
	if err != nil {
		t.Fatal(err)
	}
	img, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	return img
}

func TestTransparentColoursDoNotBleed(t *testing.T) {
	img := image.NewNRGBA(image.Rect(0, 0, 2, 1))
	img.Pix = []uint8{255, 0, 0, 255, 0, 255, 0, 0}
	got, want := runOn(t, encodePNG(t, img), 1000).At(1, 0), color.NRGBA{R: 255, A: 127}
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestSixteenBitsSurvive(t *testing.T) {
	img := noisy(image.NewGray16(image.Rect(0, 0, 3, 2)))
	if got, want := newPicture(runOn(t, encodePNG(t, img), 0), 0), newPicture(img, 0); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestOrientation(t *testing.T) {
	// The photograph is two rows of three flat blocks, which JPEG keeps, named by their greys.
	const block, shade = 8, 40
	photo := image.NewGray(image.Rect(0, 0, 3*block, 2*block))
	for i := range photo.Pix {
		photo.Pix[i] = uint8(shade * (i/photo.Stride/block*3 + i%photo.Stride/block))
	}
	var file bytes.Buffer
	if err := jpeg.Encode(&file, photo, &jpeg.Options{Quality: 100}); err != nil {
		t.Fatal(err)
	}
	for tag, want := range map[byte]string{
		1: "abc def", 2: "cba fed", 3: "fed cba", 4: "def abc",
		5: "ad be cf", 6: "da eb fc", 7: "fc eb da", 8: "cf be ad",
		99: "abc def",
	} {
		exif := []byte("\xff\xe1\x00\x22Exif\x00\x00MM\x00*\x00\x00\x00\x08" + // the segment's and TIFF's headers
			"\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00" + string(tag) + "\x00\x00\x00\x00\x00\x00")
		img := runOn(t, slices.Insert(bytes.Clone(file.Bytes()), 2, exif...), 0)
		var rows []string
		for y := 0; y < img.Bounds().Dy(); y += block {
			var row []byte
			for x := 0; x < img.Bounds().Dx(); x += block {
				grey, _, _, _ := img.At(x, y).RGBA()
				row = append(row, 'a'+byte((grey>>8+shade/2)/shade))
			}
			rows = append(rows, string(row))
		}
		if got := strings.Join(rows, " "); got != want {
			t.Errorf("orientation %d gives %q, want %q", tag, got, want)
		}
	}
}

func TestFailuresAreClearAndHarmless(t *testing.T) {
	t.Chdir(t.TempDir())
	good := encodePNG(t, noisy(image.NewNRGBA(image.Rect(0, 0, 9, 9))))
	files := map[string][]byte{
		"good.png": good, "cut.png": good[:len(good)/2], "empty.png": {}, "other.gif": []byte("GIF89a"),
		"old.png": []byte("precious"),
	}
	for name, data := range files {
		writeFile(t, name, data)
	}
	for _, c := range []struct {
		input, output string
		radius        int
		want          string
	}{
		{"missing.png", "old.png", 1, "open missing.png"},
		{"cut.png", "old.png", 1, "cut.png is damaged"},
		{"empty.png", "old.png", 1, "neither a PNG nor a JPEG"},
		{"other.gif", "old.png", 1, "neither a PNG nor a JPEG"},
		{"good.png", "old.png", -1, "radius is -1"},
		{"good.png", "./good.png", 1, "is the input"},
		{"good.png", "other.gif", 1, "must end in .png"},
		{"good.png", "nowhere/out.png", 1, "cannot write nowhere/out.png"},
	} {
		if err := run(c.input, c.output, c.radius); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s to %s: got %v, want %q", c.input, c.output, err, c.want)
		}
	}
	for name, want := range files {
		if got, err := os.ReadFile(name); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s has changed (%v)", name, err)
		}
	}
}
