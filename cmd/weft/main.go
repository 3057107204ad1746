// Command weft inspects the devices that Weft can use.
package main

import (
	"io"
	"os"

	"github.com/alecthomas/kong"
)

type commandLine struct {
	Devices devicesCommand `cmd:"" help:"List the devices, and mark the one that programs will open."`
}

func main() {
	ctx := kong.Parse(&commandLine{},
		kong.Name("weft"), kong.Description("GPU computing for Go."), kong.UsageOnError(),
		kong.BindTo(os.Stdout, (*io.Writer)(nil)))
	ctx.FatalIfErrorf(ctx.Run())
}
