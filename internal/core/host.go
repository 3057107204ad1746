package core

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"unsafe"

	"github.com/weft-gpu/weft/internal/driver"
	"github.com/weft-gpu/weft/internal/order"
)

// Use is a host task's claim on a buffer.
type Use struct {
	span span
	mode order.Mode
}

// Reads claims b for reading.
func Reads[T any](b Buffer[T]) Use { return Use{b.span, order.Read} }

// Writes claims b for reading and writing.
func Writes[T any](b Buffer[T]) Use { return Use{b.span, order.Write} }

// Host returns the op that calls run, which is nil if named is. named is the user's function.
func Host(run func(*Task) error, named any, uses []Use) Op { return Op{&hostStep{run, named, uses}} }

type hostStep struct {
	run   func(*Task) error
	named any
	uses  []Use
}

// Task is a host task's view of its buffers.
type Task struct{ windows []window }

// window is a part of a storage, and the memory in which the host sees it.
type window struct {
	of   extent
	near extent // the same, if the host can reach it in place
	mode order.Mode
}

// hostTask is the host work that calls a user's function.
type hostTask struct {
	step    *hostStep
	windows []window
}

func (n *node) isTask() bool {
	_, ok := n.host.(*hostTask)
	return ok
}

func (step *hostStep) plan(s *submission) (err error) {
	var claims []window
	for i, use := range step.uses {
		e, useErr := s.use(use.span)
		if useErr != nil {
			err = cmp.Or(err, fmt.Errorf("the host task's buffer %d: %w", i, useErr))
		} else if e.Size > 0 {
			claims = append(claims, window{of: e, mode: use.mode})
		}
	}
	if step.run == nil {
		err = errors.New("the function given to Host is nil")
	}
	if err == nil {
		err = step.addNodes(s, claims)
	}
	for _, c := range claims {
		if err != nil && c.mode != order.Read {
			s.spoil(c.of)
		}
	}
	return err
}

// addNodes copies the claimed memory to the host, calls the function, and copies back
// what it may have written.
func (step *hostStep) addNodes(s *submission, claims []window) (err error) {
	task := &hostTask{step: step, windows: merged(claims)}
	for i := range task.windows {
		w := &task.windows[i]
		if w.near = w.of; w.of.reachable() && !w.of.Memory.Incoherent {
			continue
		}
		// The same offset within an atom keeps every element aligned.
		skew := w.of.Offset % driver.Alignment
		if w.near, err = s.scratch(driver.Staging, skew+w.of.Size); err != nil {
			return err
		}
		w.near = w.near.slice(skew, w.of.Size)
		s.copy(w.near, w.of)
	}
	var accesses []access
	for i := range claims {
		c := &claims[i]
		c.near, _ = find(task.windows, c.of)
		accesses = append(accesses, c.near.as(c.mode))
	}
	s.addHost(task, accesses...)
	for _, c := range claims {
		if c.mode != order.Read && c.near != c.of {
			s.copy(c.of, c.near)
		}
	}
	return nil
}

// merged joins the claims that overlap, so that their slices alias as the buffers do.
func merged(claims []window) (windows []window) {
	byPlace := func(a, b window) int { return cmp.Compare(a.of.Address(), b.of.Address()) }
	for _, c := range slices.SortedFunc(slices.Values(claims), byPlace) {
		if last := len(windows) - 1; last >= 0 && windows[last].of.Overlaps(c.of.Region) {
			w := &windows[last]
			w.of.Size, w.mode = max(w.of.Size, c.of.Offset+c.of.Size-w.of.Offset), max(w.mode, c.mode)
		} else {
			windows = append(windows, c)
		}
	}
	return windows
}

// find returns where the host sees e.
func find(windows []window, e extent) (extent, bool) {
	for _, w := range windows {
		if at := e.Offset - w.of.Offset; w.of.store == e.store && at >= 0 && at+e.Size <= w.of.Size {
			return w.near.slice(at, e.Size), true
		}
	}
	return extent{}, false
}

func (t *hostTask) label() string {
	name := runtime.FuncForPC(reflect.ValueOf(t.step.named).Pointer()).Name()
	return name[strings.LastIndexByte(name, '/')+1:]
}

func (t *hostTask) run() error {
	for _, w := range t.windows {
		if err := w.near.makeVisible(toHost); err != nil {
			return err
		}
	}
	err := t.call()
	for _, w := range t.windows {
		if w.mode != order.Read {
			err = cmp.Or(err, w.near.makeVisible(toDevice))
		}
	}
	return err
}

func (t *hostTask) call() (err error) {
	view := &Task{t.windows}
	defer func() {
		view.windows = nil
		switch value := recover().(type) {
		case nil:
		case error:
			err = fmt.Errorf("host task panicked: %w\n%s", value, debug.Stack())
		default:
			err = fmt.Errorf("host task panicked: %v\n%s", value, debug.Stack())
		}
	}()
	if err := t.step.run(view); err != nil {
		return fmt.Errorf("host task: %w", err)
	}
	return nil
}

// In returns b's elements as a host task sees them.
func (b Buffer[T]) In(t *Task) []T {
	if b.span.size == 0 {
		return make([]T, b.span.len)
	}
	near, ok := find(t.windows, b.span.extent())
	if !ok {
		panic("weft: the buffer is not within one that the running host task declared")
	}
	return unsafe.Slice(pointerTo[T](near.Host()), b.span.len)
}
