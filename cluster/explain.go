package cluster

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/cluster/internal/region"
)

// declarations is the latest launches that have patterns. A fault is heard of long after its
// launch, and on any goroutine, so they are kept apart from the cluster's tasks.
type declarations struct {
	mu       sync.Mutex
	launches []declaration
}

type declaration struct {
	kernel string
	*layout
}

func (d *declarations) add(kernel string, l *layout) {
	if slices.ContainsFunc(l.views, func(v view) bool { return v.pattern.kind != inferred }) {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.launches = append(d.launches[max(len(d.launches)+1-maxTasks, 0):], declaration{kernel, l})
	}
}

// explain adds to a view's fault what the kernel's patterns allow the item's chunk.
func (d *declarations) explain(err error) error {
	fault, ok := errors.AsType[*weft.Fault](err)
	if !ok || !strings.HasPrefix(fault.Msg, "view index out of range") {
		return err
	}
	item := region.Box{Min: fault.Global, Max: [3]int{fault.Global[0] + 1, fault.Global[1] + 1, fault.Global[2] + 1}}
	var allowed []string
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, l := range d.launches {
		for chunk := range l.split.Chunks() {
			for i, v := range l.views {
				if l.kernel == fault.Kernel && v.pattern.kind != inferred && chunk.Holds(item) {
					allowed = append(allowed, fmt.Sprintf("%v of buffer %q", l.box(i, chunk), v.planned.Name))
				}
			}
		}
	}
	if slices.Sort(allowed); len(allowed) == 0 {
		return err
	}
	return fmt.Errorf("%w; its patterns allow that item's chunk %s", err, strings.Join(slices.Compact(allowed), ", and "))
}
