// Command weft inspects the devices that Weft can use, and runs language models on them.
package main

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"
)

type commandLine struct {
	Devices devicesCommand `cmd:"" help:"List the devices, and mark the one that programs will open."`
	LLM     llmCommand     `cmd:"" name:"llm" help:"Run language models from GGUF files."`
}

func newParser(ctx context.Context, c console) *kong.Kong {
	return kong.Must(&commandLine{},
		kong.Name("weft"), kong.Description("GPU computing for Go."), kong.ShortUsageOnError(), kong.Writers(c.out, c.log),
		kong.Bind(c), kong.BindTo(c.out, (*io.Writer)(nil)), kong.BindTo(ctx, (*context.Context)(nil)))
}

func main() {
	ctx, restoreSignals := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, restoreSignals) // a second Ctrl-C does not wait
	parser := newParser(ctx, console{os.Stdin, os.Stdout, os.Stderr})
	command, err := parser.Parse(os.Args[1:])
	if err == nil {
		err = command.Run()
	}
	if errors.Is(err, context.Canceled) {
		const interrupted = 130 // as shells report it
		os.Exit(interrupted)
	}
	parser.FatalIfErrorf(err)
}
