package main

import (
	_ "embed"
	"strconv"
	"strings"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/internal/testdev"
)

func TestRowsGiveRightResults(t *testing.T) {
	testdev.Each(t, func(t *testing.T, dev *weft.Device) {
		for _, r := range rows {
			for p := new(r.pose(r.small)); p != nil; p = p.plain {
				if err := checkWeft(dev, *p); err != nil {
					t.Errorf("%s: %v", r.name, err)
				}
			}
		}
	})
}

func TestChecksRejectWrongResults(t *testing.T) {
	for _, r := range rows {
		p := r.pose(r.small)
		if p.check(p.arrays[0]) == nil {
			t.Errorf("%s passes with no work done", r.name)
		}
		if p.check(make([]byte, len(p.arrays[0]))) == nil {
			t.Errorf("%s passes with zeros", r.name)
		}
	}
}

//go:embed peers/main.cu
var peerSource string

func TestEveryRowHasAPeer(t *testing.T) {
	for _, r := range rows {
		if r.peer("cuda") == cudaPeer && !strings.Contains(peerSource, "{"+strconv.Quote(r.name)+",") {
			t.Errorf("peers/main.cu lacks %s", r.name)
		}
	}
}

func TestMeasureIgnoresOverheadAndOutliers(t *testing.T) {
	const each, overhead = 1e-4, 1e-4
	calls := 0
	got, err := measure(func(count int) (float64, error) {
		calls++
		if calls%4 == 1 {
			return 1, nil // a stall
		}
		return overhead + each*float64(count), nil
	})
	if err != nil || got < each || got > 1.01*each {
		t.Errorf("got %v, %v; want %v", got, err, each)
	}
}

func TestFindRows(t *testing.T) {
	if found, err := findRows([]string{"nbody"}); err != nil || len(found) != 1 || found[0].name != "nbody" {
		t.Errorf("got %v, %v; want nbody alone", found, err)
	}
	if _, err := findRows([]string{"nobody"}); err == nil || !strings.Contains(err.Error(), "saxpy") {
		t.Errorf("got %v, want an error that lists the rows", err)
	}
}

func TestSummaryNeedsAllItsRows(t *testing.T) {
	var results []result
	for i, name := range summaries[0].rows {
		results = append(results, result{row: name, backend: "cuda", ours: float64(i), ratio: float64(1 + (i+2)%3)})
	}
	if got := summarise("cuda", results); len(got) != 1 || got[0].String() != "copy-box\tcuda\t1.000\t0.000\t\t1.000" {
		t.Errorf("got %q", got)
	}
	if got := append(summarise("cuda", results[1:]), summarise("vulkan", results)...); got != nil {
		t.Errorf("got %q", got)
	}
}
