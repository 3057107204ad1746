package abi

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"reflect"
	"strings"
)

// Status lives in device memory, where a million failing items can race for it
// cheaply. Launches may share one; the first fault among them is kept. The host
// zeroes Claimed and Printed again after a fault or a print.
type Status struct {
	Claimed uint32 // not 0 once an item has faulted
	Printed uint32 // words of the log in use
	Report  uint64 // the device address of a zeroed Report
	Log     uint64 // that of a zeroed Log; needed only by programs that print
}

// Report lives in memory that the host reads directly, so that a launch that
// went well costs no transfer.
type Report struct {
	Site    uint32 // 1 + the index in Program.Sites; 0 if nothing faulted
	Tag     uint32
	Values  [MaxValues]uint64
	Global  [3]int
	Dropped uint32 // not 0 if the log overflowed
}

// MaxValues is the most numbers that a fault's message can hold.
const MaxValues = 3

// LogWords is the capacity of a Log.
const LogWords = 1 << 17

// Log collects prints, in memory that the host reads directly. Each is a header,
// tag<<32 | 1 + the index in Program.Prints, and then a word for each number.
// A zero header ends it.
type Log [LogWords]uint64

// Place is a line of the user's source.
type Place struct {
	Func, File string
	Line       int
}

// Site is a check that can fail.
type Site struct {
	Place
	// Format is the message, with %d for each of Report.Values that it uses.
	Format string
	// Negative, if set, replaces Format when the first value is below zero.
	Negative string
	Unsigned bool // the first value is
}

// Fault is a failed check.
type Fault struct {
	Kernel, Func, File string
	Line               int
	Global, Local      [3]int
	Msg                string
}

// Fault decodes a report from a launch of p over grid.
func (p *Program) Fault(r *Report, grid Box) Fault {
	s := &p.Sites[r.Site-1]
	return p.FaultAt(s.Place, s.Message(r.Values), r.Global, grid)
}

// FaultAt describes a fault of the item at global.
func (p *Program) FaultAt(at Place, msg string, global [3]int, grid Box) Fault {
	f := Fault{Kernel: p.Kernel, Func: at.Func, File: at.File, Line: at.Line, Global: global, Msg: msg}
	for axis, g := range cmp.Or(p.Declared, p.Group) {
		f.Local[axis] = (global[axis] - grid.Min[axis]) % g
	}
	return f
}

// Message words a fault at s.
func (s *Site) Message(values [MaxValues]uint64) string {
	format := s.Format
	args := []any{int64(values[0]), int64(values[1]), int64(values[2])}
	if s.Unsigned {
		args[0] = values[0]
	} else if s.Negative != "" && int64(values[0]) < 0 {
		format = s.Negative
	}
	used := strings.Count(strings.ReplaceAll(format, "%%", ""), "%d")
	return fmt.Sprintf(format, args[:used]...)
}

// Print is a call of gpu.Printf.
type Print struct {
	Format string
	// Args holds a value of each argument's type. A string is the argument itself
	// and takes no word in the log.
	Args []any
}

// Drain writes out the prints in l and zeroes it. program finds a launch's
// program by its tag.
func (l *Log) Drain(w io.Writer, r *Report, program func(tag uint32) *Program) error {
	var text []byte
	used := 0
	for used < len(l) && l[used] != 0 {
		header := l[used]
		used++
		p := program(uint32(header >> 32)).Prints[uint32(header)-1]
		args := make([]any, len(p.Args))
		for i, like := range p.Args {
			if args[i] = like; reflect.TypeOf(like).Kind() != reflect.String {
				args[i] = fromWord(like, l[used])
				used++
			}
		}
		text = fmt.Appendf(text, p.Format, args...)
	}
	clear(l[:used])
	if r.Dropped != 0 {
		text = fmt.Appendf(text, "weft: gpu.Printf filled its %d KiB log; later prints were dropped\n", LogWords*8>>10)
	}
	_, err := w.Write(text)
	return err
}

func fromWord(like any, word uint64) any {
	switch like.(type) {
	case bool:
		return word != 0
	case float32:
		return math.Float32frombits(uint32(word))
	case float64:
		return math.Float64frombits(word)
	}
	return reflect.ValueOf(word).Convert(reflect.TypeOf(like)).Interface()
}
