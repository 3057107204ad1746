// Gen writes the constants of package spv from the SPIR-V grammar.
package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/weft-gpu/weft/internal/subset"
)

func main() {
	headers := flag.String("headers", subset.Khronos("include/spirv/unified1"), "the directory of the grammar files")
	flag.Parse()
	log.SetFlags(0)
	if err := generate(*headers); err != nil {
		log.Fatal(err)
	}
}

func generate(headers string) error {
	values := map[string]entry{}
	err := errors.Join(
		readGrammar(values, filepath.Join(headers, "spirv.core.grammar.json"), ""),
		readGrammar(values, filepath.Join(headers, "extinst.glsl.std.450.grammar.json"), "GLSL"))
	if err != nil {
		return err
	}
	uses, err := subset.Scan("..", "spv")
	if err != nil {
		return err
	}
	src := []byte("package spv\n\nconst (\n")
	var unknown []error
	var spellings []byte
	for _, use := range uses {
		if value, ok := values[use.Name]; ok {
			src = fmt.Appendf(src, "%s = %s\n", use.Name, value.number)
			spellings = fmt.Appendf(spellings, "{%q, %s}: {%q, %q},\n", value.kind, use.Name, value.name, value.operands)
		} else if use.Name != "Spell" {
			unknown = append(unknown, fmt.Errorf("%s: the SPIR-V grammar has no %s", use.At, use.Name))
		}
	}
	src = fmt.Appendf(src, ")\n\nvar spellings = map[key]Spelling{\n%s}\n", spellings)
	// Writing the known names regardless leaves the compiler only the unknown to report.
	return errors.Join(append(unknown, subset.Write("spv_gen.go", "the SPIR-V grammar", src))...)
}

type entry struct{ kind, name, number, operands string }

// readGrammar adds the Go name and value of everything in one grammar file.
func readGrammar(values map[string]entry, path, opPrefix string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var grammar struct {
		Instructions []struct {
			Opname   string
			Aliases  []string
			Opcode   int
			Operands []struct{ Kind string }
		}
		Kinds []struct {
			Kind       string
			Enumerants []struct {
				Enumerant string
				Aliases   []string
				Value     json.RawMessage // a number, or a mask in a string
			}
		} `json:"operand_kinds"`
	}
	if err := json.Unmarshal(data, &grammar); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	for _, in := range grammar.Instructions {
		var operands []string
		for _, operand := range in.Operands {
			operands = append(operands, operand.Kind)
		}
		for _, name := range append(in.Aliases, in.Opname) {
			values[opPrefix+name] = entry{cmp.Or(opPrefix, "Op"), name, strconv.Itoa(in.Opcode), strings.Join(operands, " ")}
		}
	}
	for _, kind := range grammar.Kinds {
		for _, e := range kind.Enumerants {
			for _, name := range append(e.Aliases, e.Enumerant) {
				values[kind.Kind+name] = entry{kind: kind.Kind, name: name, number: strings.Trim(string(e.Value), `"`)}
			}
		}
	}
	return nil
}
