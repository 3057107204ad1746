package diskcache

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

const defaultMiB = 512

// Default returns the cache that WEFT_CACHE and WEFT_CACHE_MIB describe. It is nil if
// they turn it off, or if they name no directory and the program is a test or the
// user has none for caches.
func Default() (*Cache, error) {
	mib := uint64(defaultMiB)
	if text := os.Getenv("WEFT_CACHE_MIB"); text != "" {
		var err error
		if mib, err = strconv.ParseUint(text, 10, 32); err != nil {
			return nil, fmt.Errorf("WEFT_CACHE_MIB is %q, not a number of mebibytes", text)
		}
	}
	dir := os.Getenv("WEFT_CACHE")
	switch {
	case dir == "":
		dir = usersDir()
	case dir == "off":
		dir = ""
	case !filepath.IsAbs(dir):
		return nil, fmt.Errorf("WEFT_CACHE is %q, not an absolute path or \"off\"", dir)
	}
	if dir == "" || mib == 0 {
		return nil, nil
	}
	return New(dir, int64(mib)<<20), nil
}

func usersDir() string {
	base, err := os.UserCacheDir()
	if err != nil || isTest(buildInfo().Path, os.Args) {
		return ""
	}
	return filepath.Join(base, "weft")
}

// isTest does not ask package testing, which would link it into every program. The test
// of a main package has that package's own path, so its command line must tell.
func isTest(path string, args []string) bool {
	return strings.HasSuffix(path, ".test") || len(args) > 0 && strings.HasSuffix(strings.TrimSuffix(args[0], ".exe"), ".test")
}
