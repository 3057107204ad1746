// Gen writes the constants of package spv from the SPIR-V grammar.
package main

import (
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
	headers := flag.String("headers", "/usr/include/spirv/unified1", "the directory of the grammar files")
	flag.Parse()
	log.SetFlags(0)
	if err := generate(*headers); err != nil {
		log.Fatal(err)
	}
}

func generate(headers string) error {
	values := map[string]string{}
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
	for _, use := range uses {
		if value, ok := values[use.Name]; ok {
			src = fmt.Appendf(src, "%s = %s\n", use.Name, value)
		} else {
			unknown = append(unknown, fmt.Errorf("%s: the SPIR-V grammar has no %s", use.At, use.Name))
		}
	}
	// Writing the known names regardless leaves the compiler only the unknown to report.
	return errors.Join(append(unknown, subset.Write("spv_gen.go", "the SPIR-V grammar", append(src, ")\n"...)))...)
}

// readGrammar adds the Go name and value of everything in one grammar file.
func readGrammar(values map[string]string, path, opPrefix string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var grammar struct {
		Magic        string `json:"magic_number"`
		Instructions []struct {
			Opname  string
			Aliases []string
			Opcode  int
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
	if grammar.Magic != "" {
		values["MagicNumber"] = grammar.Magic
	}
	for _, in := range grammar.Instructions {
		for _, name := range append(in.Aliases, in.Opname) {
			values[opPrefix+name] = strconv.Itoa(in.Opcode)
		}
	}
	for _, kind := range grammar.Kinds {
		for _, e := range kind.Enumerants {
			for _, name := range append(e.Aliases, e.Enumerant) {
				values[kind.Kind+name] = strings.Trim(string(e.Value), `"`)
			}
		}
	}
	return nil
}
