package main

import (
	"cmp"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/internal/driver/backend"
)

type devicesCommand struct{}

// Run really opens the default device, so that it fails just as a program would.
func (devicesCommand) Run(out io.Writer) error {
	infos, err := weft.Devices()
	if err != nil {
		return err
	}
	chosen := -1
	dev, openErr := weft.Open()
	if openErr == nil {
		chosen = dev.Info().Index
		openErr = dev.Close()
	}

	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\tINDEX\tNAME\tKIND\tMEMORY\tDRIVER")
	for _, info := range infos {
		mark, memory, note := "", "-", ""
		if info.Index == chosen {
			mark = "*"
		}
		if info.Memory > 0 {
			memory = fmt.Sprintf("%.1f GiB", float64(info.Memory)/(1<<30))
		}
		if info.Unusable != nil {
			note = fmt.Sprintf(" (unusable: %v)", info.Unusable)
		}
		fmt.Fprintf(table, "%s\t%d\t%s\t%v\t%s\t%s%s\n", mark, info.Index, info.Name, info.Kind, memory, info.Driver, note)
	}
	for _, b := range backend.All {
		if err := b.Absence(); err != nil {
			fmt.Fprintf(table, "no %s: %v\n", b.Name, err)
		}
	}
	return cmp.Or(table.Flush(), openErr)
}
