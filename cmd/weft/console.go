package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// console is a command's streams. Results go to out, and all else to log.
type console struct {
	in       io.Reader
	out, log io.Writer
}

// input returns the standard input as a reader that gives up when ctx ends.
func (c console) input(ctx context.Context) io.Reader {
	r, w := io.Pipe()
	context.AfterFunc(ctx, func() { w.CloseWithError(ctx.Err()) })
	go func() {
		_, err := io.Copy(w, c.in)
		w.CloseWithError(err)
	}()
	return r
}

// readText reads a file, or the standard input for "-". Windows' line ends become plain ones.
func (c console) readText(ctx context.Context, path string) (string, error) {
	if path == "-" {
		return readAllText("the input", c.input(ctx))
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return readAllText(path, file)
}

func readAllText(name string, r io.Reader) (string, error) {
	data, err := io.ReadAll(decoded(r))
	if err != nil {
		return "", err
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n"), checkText(name, string(data))
}

// decoded drops a byte order mark, and converts UTF-16 that has one.
func decoded(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// checkText refuses other encodings, which a model would read as nonsense.
func checkText(name, text string) error {
	for i, line := range strings.Split(text, "\n") {
		if !utf8.ValidString(line) || strings.Contains(line, "\x00") {
			return fmt.Errorf("%s is not UTF-8 text at line %d: save it as UTF-8", name, i+1)
		}
	}
	return nil
}

func isTerminal(stream any) bool {
	file, is := stream.(*os.File)
	return is && term.IsTerminal(int(file.Fd()))
}

// progress shows a bar for some bytes, if someone is watching. end removes it.
func (c console) progress(label string) (update func(done, total int), end func()) {
	if !isTerminal(c.log) {
		return nil, func() {}
	}
	bar := progressbar.NewOptions(1, progressbar.OptionSetWriter(c.log), progressbar.OptionSetDescription(label),
		progressbar.OptionShowBytes(true), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	return func(done, total int) {
		bar.ChangeMax(total)
		_ = bar.Set(done) // drawing is not worth failing for
	}, func() { _ = bar.Clear() }
}
