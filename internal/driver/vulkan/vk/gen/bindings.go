package main

import (
	"fmt"
	"go/token"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// bindings collects Go declarations, each under its C name.
type bindings struct {
	reg                        *registry
	cNames                     map[string]string // by Go name
	constants, types, commands map[string]string
	errs                       []error
}

func newBindings(reg *registry) *bindings {
	b := &bindings{
		reg: reg, cNames: map[string]string{},
		constants: map[string]string{}, types: map[string]string{}, commands: map[string]string{},
	}
	for _, name := range slices.Concat(sortedKeys(reg.constants), sortedKeys(reg.types), sortedKeys(reg.commands)) {
		b.cNames[reg.goName(name)] = name
	}
	return b
}

// bind declares goName and the types that it needs, if the registry has it.
func (b *bindings) bind(goName string) bool {
	name := b.cNames[goName]
	if value, ok := b.reg.constants[name]; ok {
		b.constants[name] = fmt.Sprintf("%s = %s\n", goName, value)
		return true
	}
	if command, ok := b.reg.commands[name]; ok {
		b.commands[name] = b.command(command)
		return true
	}
	return name != "" && b.namedType(name) == goName
}

var scalars = map[string]string{
	"char": "byte", "float": "float32", "size_t": "uintptr", "VkBool32": "Bool32", "VkResult": "Result",
	"uint8_t": "uint8", "uint16_t": "uint16", "uint32_t": "uint32", "uint64_t": "uint64",
	"int32_t": "int32", "int64_t": "int64",
}

// namedType returns the Go type for a C type's name, and declares it if need be.
func (b *bindings) namedType(name string) string {
	if scalar, ok := scalars[name]; ok {
		return scalar
	}
	t, goName := b.reg.types[name], b.reg.goName(name)
	switch t.Category {
	case "basetype", "bitmask":
		return b.namedType(t.Type)
	case "enum":
		return "uint32"
	case "funcpointer":
		return "uintptr"
	case "handle":
		b.types[name] = fmt.Sprintf("type %s uintptr\n\n", goName)
	case "struct":
		if _, started := b.types[name]; !started {
			b.types[name] = "" // a struct may point to its own type
			b.types[name] = b.structType(goName, t.Members)
		}
	default:
		b.errs = append(b.errs, fmt.Errorf("cannot bind the type %s", name))
	}
	return goName
}

func (b *bindings) structType(goName string, members []cDecl) string {
	src := fmt.Sprintf("type %s struct {\n_ structs.HostLayout\n", goName)
	for _, m := range members {
		if m.wanted() {
			src += fmt.Sprintf("%s%s %s\n", strings.ToUpper(m.Name[:1]), m.Name[1:], b.declType(m))
		}
	}
	return src + "}\n\n"
}

var literalLengths = regexp.MustCompile(`(\[\d+\])+`)

func (b *bindings) declType(d cDecl) string {
	array := literalLengths.FindString(d.Text)
	if d.Length != "" {
		array = "[" + b.reg.constants[d.Length] + "]"
	}
	stars := strings.Repeat("*", strings.Count(d.Text, "*"))
	if d.Type == "void" {
		return array + stars[1:] + "unsafe.Pointer"
	}
	return array + stars + b.namedType(d.Type)
}

// callArgs is the number of arguments that vk's call passes on.
const callArgs = 10

func (b *bindings) command(c cCommand) string {
	var params, args []string
	for _, p := range c.Params {
		if !p.wanted() {
			continue
		}
		name, typ := p.Name, b.declType(p)
		if token.IsKeyword(name) {
			name += "_"
		}
		params = append(params, name+" "+typ)
		switch {
		case typ == "uintptr":
			args = append(args, name)
		case typ[0] == '*':
			args = append(args, "uintptr(unsafe.Pointer("+name+"))")
		case typ[0] == '[' || typ == "float32" || len(args) >= callArgs:
			b.errs = append(b.errs, fmt.Errorf("cannot pass %s to %s", name, c.Proto.Name))
		default:
			args = append(args, "uintptr("+name+")")
		}
	}
	for len(args) < callArgs {
		args = append(args, "0")
	}
	name := c.Proto.Name
	results, body := b.returning(c, fmt.Sprintf("call(%s, %s)", name, strings.Join(args, ", ")))
	return fmt.Sprintf("var %s uintptr\n\nfunc %s(%s) %s {\n%s\n}\n\n",
		name, b.reg.goName(name), strings.Join(params, ", "), results, body)
}

// returning gives the results and the body of a function that makes the call.
func (b *bindings) returning(c cCommand, call string) (results, body string) {
	switch {
	case c.Proto.Type == "void":
		return "", call
	case c.Proto.Type != "VkResult":
		typ := b.namedType(c.Proto.Type)
		return typ, fmt.Sprintf("return %s(%s)", typ, call)
	case c.Successes == "VK_SUCCESS":
		return "error", fmt.Sprintf("return Result(%s).check(%q)", call, c.Proto.Name)
	}
	return "(Result, error)", fmt.Sprintf("result := Result(%s)\nreturn result, result.check(%q)", call, c.Proto.Name)
}

// files returns what follows the package clause in each file.
func (b *bindings) files() map[string]string {
	var results, procs, numbers, structs strings.Builder
	for _, name := range b.reg.results {
		fmt.Fprintf(&results, "%s: %q,\n", b.reg.constants[name], name)
	}
	for _, name := range sortedKeys(b.commands) {
		fmt.Fprintf(&procs, "%q: &%[1]s,\n", name)
	}
	for _, name := range sortedKeys(b.constants) {
		if value := b.reg.constants[name]; strings.HasPrefix(value, "-") {
			fmt.Fprintf(&numbers, "%q: %s,\n", name, b.reg.goName(name))
		} else if !strings.HasPrefix(value, `"`) {
			fmt.Fprintf(&numbers, "%q: uint64(%s),\n", name, b.reg.goName(name))
		}
	}
	for _, name := range sortedKeys(b.types) {
		if b.reg.types[name].Category == "struct" {
			fmt.Fprintf(&structs, "%q: %s{},\n", name, b.reg.goName(name))
		}
	}
	return map[string]string{
		"constants_gen.go": fmt.Sprintf("const (\n%s)\n\nvar resultNames = map[Result]string{\n%s}\n", joined(b.constants), &results),
		"types_gen.go":     "import (\n\"structs\"\n\"unsafe\"\n)\n\n" + joined(b.types),
		"commands_gen.go":  fmt.Sprintf("import \"unsafe\"\n\n%svar procs = map[string]*uintptr{\n%s}\n", joined(b.commands), &procs),
		"bound_gen_test.go": fmt.Sprintf(
			"var boundConstants = map[string]any{\n%s}\n\nvar boundStructs = map[string]any{\n%s}\n", &numbers, &structs),
	}
}

func joined(decls map[string]string) string {
	var src strings.Builder
	for _, name := range sortedKeys(decls) {
		src.WriteString(decls[name])
	}
	return src.String()
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
