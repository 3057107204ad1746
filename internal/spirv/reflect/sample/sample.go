// Package sample holds modules for tests. Each NAME_gen.spv is generated from the
// source beside it by build.sh, which needs glslang and spirv-tools.
package sample

import (
	"embed"
	"io/fs"
	"strings"
)

//go:generate bash build.sh

//go:embed *_gen.spv
var files embed.FS

const suffix = "_gen.spv"

// Names lists the modules.
func Names() []string {
	names, _ := fs.Glob(files, "*") // the pattern is valid
	for i := range names {
		names[i] = strings.TrimSuffix(names[i], suffix)
	}
	return names
}

// Module returns a copy of one.
func Module(name string) []byte {
	code, err := files.ReadFile(name + suffix)
	if err != nil {
		panic(err)
	}
	return code
}
