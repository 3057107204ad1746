// Package trace writes timelines in the Trace Event format, which Perfetto and
// Chrome open, and sums them up by name.
package trace

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"sync"
	"text/tabwriter"
	"time"
)

// file is shared by the process's devices, so that they appear on one timeline.
// It is valid JSON after each write, since a program may exit without closing them.
type file struct {
	*os.File // nil while nobody uses it
	users    int
	size     int64 // without the closing bracket
	started  time.Time
	lastID   int
}

var files = struct {
	sync.Mutex
	byPath map[string]*file
}{byPath: map[string]*file{}}

// Timeline is one device's part of a file. It is safe to use from many goroutines.
type Timeline struct {
	file   *file
	id     int
	name   string
	tracks map[string]int
	totals map[string]total
	err    error // of the first write that failed
}

type total struct {
	count int
	time  time.Duration
}

// Span is something that ran.
type Span struct {
	Name     string
	Start    time.Time
	Duration time.Duration
}

type event struct {
	Name     string            `json:"name"`
	Phase    string            `json:"ph"`
	Process  int               `json:"pid"`
	Thread   int               `json:"tid"`
	Start    float64           `json:"ts"`
	Duration float64           `json:"dur"`
	Args     map[string]string `json:"args,omitempty"`
}

// Open starts a timeline in the file at path, which it empties unless this
// process has already written to it.
func Open(path, name string) (*Timeline, error) {
	files.Lock()
	defer files.Unlock()
	f, flags := files.byPath[path], os.O_WRONLY|os.O_CREATE
	if f == nil {
		f, flags = &file{started: time.Now()}, flags|os.O_TRUNC
	}
	if f.users == 0 {
		var err error
		if f.File, err = os.OpenFile(path, flags, 0o666); err != nil {
			return nil, err
		}
	}
	files.byPath[path] = f
	f.users++
	t := &Timeline{file: f, id: f.newID(), name: name, tracks: map[string]int{}, totals: map[string]total{}}
	t.write([]event{t.naming("process_name", 0, name)})
	return t, nil
}

func (f *file) newID() int {
	f.lastID++
	return f.lastID
}

func (t *Timeline) naming(what string, thread int, name string) event {
	return event{Name: what, Phase: "M", Process: t.id, Thread: thread, Args: map[string]string{"name": name}}
}

func microseconds(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }

// Add puts spans, which do not overlap, on the track of that name.
func (t *Timeline) Add(track string, spans ...Span) {
	files.Lock()
	defer files.Unlock()
	var events []event
	if t.tracks[track] == 0 {
		t.tracks[track] = t.file.newID()
		events = append(events, t.naming("thread_name", t.tracks[track], track))
	}
	for _, s := range spans {
		events = append(events, event{
			Name: s.Name, Phase: "X", Process: t.id, Thread: t.tracks[track],
			Start: microseconds(s.Start.Sub(t.file.started)), Duration: microseconds(s.Duration),
		})
		sum := t.totals[s.Name]
		t.totals[s.Name] = total{sum.count + 1, sum.time + s.Duration}
	}
	t.write(events)
}

func (t *Timeline) write(events []event) {
	if len(events) == 0 || t.err != nil {
		return
	}
	var text []byte
	if text, t.err = json.Marshal(events); t.err != nil {
		return
	}
	if t.file.size > 0 {
		text[0] = ',' // in place of the last closing bracket
	}
	if _, t.err = t.file.WriteAt(text, t.file.size); t.err == nil {
		t.file.size += int64(len(text) - 1)
	}
}

// Close writes a table of where the time went to summary, and returns the first
// error in writing the file.
func (t *Timeline) Close(summary io.Writer) error {
	files.Lock()
	defer files.Unlock()
	t.summarise(summary)
	if t.file.users--; t.file.users == 0 {
		t.err = cmp.Or(t.err, t.file.Close())
	}
	return t.err
}

func (t *Timeline) summarise(w io.Writer) {
	var all time.Duration
	for _, sum := range t.totals {
		all += sum.time
	}
	fmt.Fprintf(w, "weft: time on %s; the timeline is in %s\n", t.name, t.file.Name())
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprint(table, "share\ttotal ms\tcount\tmean µs\t  name\n")
	longestFirst := func(a, b string) int {
		return cmp.Or(cmp.Compare(t.totals[b].time, t.totals[a].time), cmp.Compare(a, b))
	}
	for _, name := range slices.SortedFunc(maps.Keys(t.totals), longestFirst) {
		sum := t.totals[name]
		fmt.Fprintf(table, "%.1f%%\t%.3f\t%d\t%.1f\t  %s\n", 100*float64(sum.time)/float64(max(all, 1)),
			microseconds(sum.time)/1000, sum.count, microseconds(sum.time)/float64(sum.count), name)
	}
	table.Flush()
}
