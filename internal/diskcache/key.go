package diskcache

import (
	"crypto/sha256"
	"fmt"
	"runtime/debug"
	"sync"
)

// Key names an entry.
type Key [sha256.Size]byte

// NewKey hashes Weft's version, a word for the kind of entry, and parts.
//
// A development checkout keeps its version while its source changes, so parts must
// hold all that the entry was computed from: a kernel's emitted code, not its name.
func NewKey(kind string, parts ...[]byte) Key {
	h := sha256.New()
	fmt.Fprintf(h, "%q %q", version(), kind)
	for _, part := range parts {
		fmt.Fprintf(h, " %d:", len(part))
		h.Write(part)
	}
	return Key(h.Sum(nil))
}

var buildInfo = sync.OnceValue(func() *debug.BuildInfo {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info
	}
	return new(debug.BuildInfo)
})

var version = sync.OnceValue(func() string { return versionIn(buildInfo()) })

func versionIn(info *debug.BuildInfo) string {
	const path = "github.com/weft-gpu/weft"
	for _, module := range info.Deps {
		if module.Path != path {
			continue
		}
		if module.Replace != nil {
			module = module.Replace
		}
		return module.Version
	}
	return info.Main.Version
}
