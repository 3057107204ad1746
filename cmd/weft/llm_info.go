package main

import (
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"text/tabwriter"

	"github.com/weft-gpu/weft/gguf"
)

type infoCommand struct {
	fileArg
	Tensors bool `help:"List every tensor too."`
}

func (i infoCommand) Run(out io.Writer) error {
	file, err := gguf.Open(i.Model)
	if err != nil {
		return err
	}
	defer file.Close()

	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "GGUF version\t%d\n", file.Version)
	for _, key := range slices.Sorted(maps.Keys(file.Metadata)) {
		fmt.Fprintf(table, "%s\t%s\n", printable(key), describeValue(file.Metadata[key]))
	}

	byType := map[gguf.Type][]gguf.Tensor{}
	for _, t := range file.Tensors {
		byType[t.Type] = append(byType[t.Type], t)
	}
	fmt.Fprintln(table, "\nTYPE\tTENSORS\tVALUES\tMIB")
	for _, kind := range slices.Sorted(maps.Keys(byType)) {
		printTotals(table, kind.String(), byType[kind])
	}
	printTotals(table, "all", file.Tensors)

	if i.Tensors {
		fmt.Fprintln(table, "\nTENSOR\tTYPE\tSHAPE")
		for _, t := range file.Tensors {
			fmt.Fprintf(table, "%s\t%v\t%v\n", printable(t.Name), t.Type, t.Shape)
		}
	}
	return table.Flush()
}

func printTotals(table io.Writer, name string, tensors []gguf.Tensor) {
	values, bytes := 0, 0
	for _, t := range tensors {
		values, bytes = values+t.Len(), bytes+len(t.Data)
	}
	fmt.Fprintf(table, "%s\t%d\t%d\t%.2f\n", name, len(tensors), values, float64(bytes)/(1<<20))
}

func describeValue(value any) string {
	switch v := reflect.ValueOf(value); v.Kind() {
	case reflect.String:
		return printable(v.String())
	case reflect.Slice:
		return fmt.Sprintf("%d of %v", v.Len(), v.Type().Elem())
	}
	return fmt.Sprint(value)
}

// printable shortens a file's text, and keeps its control characters from the terminal.
func printable(text string) string {
	const most = 72
	if short := fmt.Sprintf("%.*s", most, text); short != text {
		text = short + "..."
	}
	if quoted := strconv.Quote(text); quoted != `"`+text+`"` {
		return quoted
	}
	return text
}
