package harness

import (
	"math"
	"reflect"
	"testing"
)

func TestDifference(t *testing.T) {
	type record struct {
		N int8
		F [2]float64
	}
	for _, c := range []struct {
		got, want record
		report    string
	}{
		{record{N: 1}, record{N: 1}, ""},
		{record{N: 1}, record{N: 2}, ".N = 1, want 2"},
		{record{F: [2]float64{1: math.Copysign(0, -1)}}, record{}, ".F[1] = -0, want 0"},
		{record{F: [2]float64{math.NaN()}}, record{}, ".F[0] = NaN, want 0"},
		{record{F: [2]float64{math.NaN()}}, record{F: [2]float64{-math.NaN()}}, ""},
	} {
		if report := difference(reflect.ValueOf(c.got), reflect.ValueOf(c.want)); report != c.report {
			t.Errorf("difference(%v, %v) = %q, want %q", c.got, c.want, report, c.report)
		}
	}
}
