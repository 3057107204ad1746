package trace

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func open(t *testing.T, path, name string) *Timeline {
	t.Helper()
	timeline, err := Open(path, name)
	if err != nil {
		t.Fatal(err)
	}
	return timeline
}

func TestTheFileIsAlwaysWholeAndShared(t *testing.T) {
	path := filepath.Join(t.TempDir(), "trace.json")
	wantSpans := func(want int) {
		t.Helper()
		var events []event
		text, err := os.ReadFile(path)
		if err == nil {
			err = json.Unmarshal(text, &events)
		}
		if got := strings.Count(string(text), `"X"`); err != nil || got != want {
			t.Fatalf("got %d spans and %v, want %d, in %s", got, err, want, text)
		}
	}
	span := Span{`a "kernel"`, time.Now(), time.Millisecond}
	first, second := open(t, path, "first"), open(t, path, "second")
	wantSpans(0)
	first.Add("queue", span)
	second.Add("queue", span, span)
	wantSpans(3)
	first.Close(io.Discard)
	second.Close(io.Discard)
	third := open(t, path, "third")
	defer third.Close(io.Discard)
	third.Add("queue", span)
	wantSpans(4)
}

func TestSummaryPutsTheLongestFirst(t *testing.T) {
	timeline, now := open(t, filepath.Join(t.TempDir(), "trace.json"), "device"), time.Now()
	timeline.Add("queue", Span{"copy", now, time.Millisecond}, Span{"sum", now, time.Millisecond}, Span{"sum", now, 2 * time.Millisecond})
	var summary strings.Builder
	err := timeline.Close(&summary)
	got, want := strings.Join(strings.Fields(summary.String()), " "), "75.0% 3.000 2 1500.0 sum 25.0% 1.000 1 1000.0 copy"
	if err != nil || !strings.HasSuffix(got, want) {
		t.Errorf("got %v and\n%s", err, &summary)
	}
}
