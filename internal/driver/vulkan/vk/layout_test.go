package vk

import (
	"fmt"
	"os/exec"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/weft-gpu/weft/internal/subset"
)

// capitalised matches the few members whose C names start with a capital.
var capitalised = regexp.MustCompile(`^([MNK]Size|([ABC]|Result)Type)$`)

func TestBindingsMatchTheCHeaders(t *testing.T) {
	const prelude = "#include <stddef.h>\n#include <vulkan/vulkan_core.h>\n#ifndef VK_KHR_shader_bfloat16\n#error they are too old\n#endif\n"
	if out, err := compileC(prelude); err != nil {
		t.Skipf("no C compiler with the Vulkan headers: %v\n%s", err, out)
	}
	var src strings.Builder
	assert := func(expression string, want any) {
		fmt.Fprintf(&src, "_Static_assert(%[1]s == %[2]d, \"Go has %[2]d for %[1]s\");\n", expression, want)
	}
	for name, value := range boundConstants {
		assert(name, value)
	}
	for name, value := range boundStructs {
		s := reflect.TypeOf(value)
		assert("sizeof("+name+")", s.Size())
		assert("_Alignof("+name+")", s.Align())
		for field := range s.Fields() {
			if field.IsExported() {
				member := field.Name
				if !capitalised.MatchString(member) {
					member = strings.ToLower(member[:1]) + member[1:]
				}
				assert("offsetof("+name+", "+member+")", field.Offset)
				assert("sizeof((("+name+"*)0)->"+member+")", field.Type.Size())
			}
		}
	}
	if out, err := compileC(prelude + src.String()); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

func compileC(src string) ([]byte, error) {
	cc := exec.Command("cc", "-fsyntax-only", "-I", subset.Khronos("include"), "-xc", "-")
	cc.Stdin = strings.NewReader(src)
	return cc.CombinedOutput()
}
