package core

import (
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"
)

// poison is what debug mode fills memory with that was not to be zeroed: NaN as any
// float, and -1 as any integer.
const poison = 0xffffffff

// census counts, in debug mode, the buffers that Free has not been called on.
type census struct {
	mu       sync.Mutex
	byOrigin map[string]tally
}

type tally struct{ buffers, bytes int }

// add counts s in, or with a negative sign out.
func (c *census) add(s *storage, sign int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byOrigin == nil {
		c.byOrigin = map[string]tally{}
	}
	t := c.byOrigin[s.origin]
	c.byOrigin[s.origin] = tally{t.buffers + sign, t.bytes + sign*s.size}
}

func (c *census) leaks() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	var text strings.Builder
	for _, origin := range slices.Sorted(maps.Keys(c.byOrigin)) {
		if t := c.byOrigin[origin]; t.buffers > 0 {
			fmt.Fprintf(&text, "\n%d of %d bytes in all, allocated at%s", t.buffers, t.bytes, origin)
		}
	}
	if text.Len() == 0 {
		return nil
	}
	return errors.New("buffers were never freed:" + text.String())
}

// callers lists the innermost calls outside the runtime, each on a line of its own.
func callers() string {
	const module, depth = "github.com/weft-gpu/weft", 3
	var text strings.Builder
	stack := make([]uintptr, 16)
	frames := runtime.CallersFrames(stack[:runtime.Callers(1, stack)])
	for listed, more := 0, true; more && listed < depth; {
		var f runtime.Frame
		f, more = frames.Next()
		if !strings.HasPrefix(f.Function, module+".") && !strings.HasPrefix(f.Function, module+"/internal/core.") {
			fmt.Fprintf(&text, "\n\t%s:%d", f.File, f.Line)
			listed++
		}
	}
	return text.String()
}
