package main

import (
	"encoding/xml"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
)

// registry is vk.xml, indexed by C name. Aliases are left out, so that each thing
// has one Go name.
type registry struct {
	types     map[string]cType
	commands  map[string]cCommand
	constants map[string]string // values in Go's syntax
	results   []string          // the constants that are a VkResult
	vendors   []string
}

type entry struct {
	API   string `xml:"api,attr"`
	Alias string `xml:"alias,attr"`
}

// wanted is false for aliases, and for the variants that belong to Vulkan SC.
func (e entry) wanted() bool {
	return e.Alias == "" && (e.API == "" || slices.Contains(strings.Split(e.API, ","), "vulkan"))
}

// cDecl declares a member, a parameter or a typedef.
type cDecl struct {
	entry
	Type   string `xml:"type"`
	Name   string `xml:"name"`
	Length string `xml:"enum"`      // of an array, if a constant gives it
	Text   string `xml:",chardata"` // what is left: const, stars and brackets
}

type cType struct {
	cDecl
	Category  string  `xml:"category,attr"`
	NameAttr  string  `xml:"name,attr"`
	ProtoName string  `xml:"proto>name"`
	Members   []cDecl `xml:"member"`
}

type cCommand struct {
	entry
	Successes string  `xml:"successcodes,attr"`
	Proto     cDecl   `xml:"proto"`
	Params    []cDecl `xml:"param"`
}

type cEnum struct {
	entry
	Name      string `xml:"name,attr"`
	Extends   string `xml:"extends,attr"`
	Value     string `xml:"value,attr"`
	Bit       *int   `xml:"bitpos,attr"`
	Offset    *int   `xml:"offset,attr"`
	Extension int    `xml:"extnumber,attr"`
	Sign      string `xml:"dir,attr"`
}

type document struct {
	Tags []struct {
		Name string `xml:"name,attr"`
	} `xml:"tags>tag"`
	Types    []cType    `xml:"types>type"`
	Commands []cCommand `xml:"commands>command"`
	Groups   []struct {
		Name  string  `xml:"name,attr"`
		Enums []cEnum `xml:"enum"`
	} `xml:"enums"`
	CoreEnums  []cEnum `xml:"feature>require>enum"`
	Extensions []struct {
		Number    int     `xml:"number,attr"`
		Supported string  `xml:"supported,attr"`
		Enums     []cEnum `xml:"require>enum"`
	} `xml:"extensions>extension"`
}

func readRegistry(path string) (*registry, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var doc document
	if err := xml.Unmarshal(data, &doc); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	r := &registry{types: map[string]cType{}, commands: map[string]cCommand{}, constants: map[string]string{}}
	for _, tag := range doc.Tags {
		r.vendors = append(r.vendors, tag.Name)
	}
	for _, t := range doc.Types {
		if t.wanted() {
			r.types[t.NameAttr+t.Name+t.ProtoName] = t // only one of them is set
		}
	}
	for _, c := range doc.Commands {
		if c.wanted() {
			r.commands[c.Proto.Name] = c
		}
	}
	for _, group := range doc.Groups {
		r.addConstants(group.Enums, group.Name, 0)
	}
	r.addConstants(doc.CoreEnums, "", 0)
	for _, extension := range doc.Extensions {
		if (entry{API: extension.Supported}).wanted() {
			r.addConstants(extension.Enums, "", extension.Number)
		}
	}
	return r, nil
}

func (r *registry) addConstants(enums []cEnum, group string, extension int) {
	for _, e := range enums {
		value := e.value(extension)
		if !e.wanted() || value == "" || r.constants[e.Name] != "" {
			continue
		}
		r.constants[e.Name] = value
		if group == "VkResult" || e.Extends == "VkResult" {
			r.results = append(r.results, e.Name)
		}
	}
}

// value is empty if e only refers to a constant that is defined elsewhere.
func (e cEnum) value(extension int) string {
	switch {
	case e.Bit != nil:
		return fmt.Sprintf("1 << %d", *e.Bit)
	case e.Offset != nil:
		if e.Extension != 0 {
			extension = e.Extension
		}
		const base, block = 1_000_000_000, 1000 // each extension owns a block of numbers
		return e.Sign + strconv.Itoa(base+(extension-1)*block+*e.Offset)
	case e.Value == "(~0U)":
		return fmt.Sprintf("%#x", uint32(math.MaxUint32))
	case e.Value == "(~0ULL)":
		return fmt.Sprintf("%#x", uint64(math.MaxUint64))
	}
	return e.Value
}

// goName drops a C name's prefix and puts a constant's in camel case.
func (r *registry) goName(name string) string {
	constant, ok := strings.CutPrefix(name, "VK_")
	if !ok {
		return strings.TrimPrefix(strings.TrimPrefix(name, "Vk"), "vk")
	}
	words := strings.Split(constant, "_")
	for i, word := range words {
		if word != "" && !slices.Contains(r.vendors, word) {
			words[i] = word[:1] + strings.ToLower(word[1:])
		}
	}
	return strings.Join(words, "")
}
