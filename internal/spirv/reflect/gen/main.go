// Gen writes the operands of every instruction and enumerant, from the SPIR-V grammar.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"

	"github.com/weft-gpu/weft/internal/subset"
)

type entry struct {
	Opname, Enumerant    string
	Opcode               uint32
	Value                json.RawMessage // a number, or a mask in a string
	Operands, Parameters []struct{ Kind, Quantifier string }
	Capabilities         []string
}

type grammar struct {
	Instructions []entry
	Kinds        []struct {
		Kind, Category string
		Enumerants     []entry
	} `json:"operand_kinds"`
}

func main() {
	path := flag.String("grammar", "/usr/include/spirv/unified1/spirv.core.grammar.json", "the grammar's file")
	flag.Parse()
	log.SetFlags(0)
	if err := generate(*path); err != nil {
		log.Fatal(err)
	}
}

func generate(path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var g grammar
	if err := json.Unmarshal(data, &g); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	src := []byte("package reflect\n\nvar grammar = map[string]kind{\n")
	src = appendKind(src, "Op", false, g.Instructions)
	for _, k := range g.Kinds {
		if k.Enumerants != nil {
			src = appendKind(src, k.Kind, k.Category == "BitEnum", k.Enumerants)
		}
	}
	return subset.Write("grammar_gen.go", "the SPIR-V grammar", append(src, "}\n"...))
}

// appendKind keeps the first of a number's names, and leaves out Intel's many
// extensions for OpenCL.
func appendKind(src []byte, kind string, mask bool, entries []entry) []byte {
	src = fmt.Appendf(src, "%q: {%v, []form{\n", kind, mask)
	seen := map[uint64]bool{}
	for _, e := range entries {
		name, number := e.Opname+e.Enumerant, uint64(e.Opcode)
		if e.Value != nil {
			number, _ = strconv.ParseUint(strings.Trim(string(e.Value), `"`), 0, 32)
		}
		if seen[number] || strings.HasSuffix(name, "INTEL") {
			continue
		}
		seen[number] = true
		var operands []string
		for _, o := range append(e.Operands, e.Parameters...) {
			operands = append(operands, o.Kind+o.Quantifier)
		}
		src = fmt.Appendf(src, "{%d, %q, %q, %q},\n", number, name, strings.Join(operands, " "), strings.Join(e.Capabilities, " "))
	}
	return append(src, "}},\n"...)
}
