package harness

import (
	"fmt"
	"math"
	"reflect"
	"strings"
)

// contents is an allocation after a run. The kernel's slice starts at skew.
type contents struct {
	name     string
	skew     int
	elements reflect.Value
}

func firstDifference(got, want []contents) error {
	for b, c := range got {
		for i := range c.elements.Len() {
			if d := difference(c.elements.Index(i), want[b].elements.Index(i)); d != "" {
				return fmt.Errorf("%s[%d]%s", c.name, i-c.skew, d)
			}
		}
	}
	return nil
}

// difference names the first scalar whose bits differ, if any. Padding does not
// count, and all NaNs are alike.
func difference(got, want reflect.Value) string {
	switch {
	case got.Kind() == reflect.Struct:
		for i := range got.NumField() {
			if d := difference(got.Field(i), want.Field(i)); d != "" {
				return "." + got.Type().Field(i).Name + d
			}
		}
	case got.Kind() == reflect.Array:
		for i := range got.Len() {
			if d := difference(got.Index(i), want.Index(i)); d != "" {
				return fmt.Sprintf("[%d]%s", i, d)
			}
		}
	case !sameScalar(got, want):
		return fmt.Sprintf(" = %v, want %v", got, want)
	}
	return ""
}

func sameScalar(a, b reflect.Value) bool {
	if !a.CanFloat() {
		return a.Equal(b)
	}
	x, y := a.Float(), b.Float()
	return math.Float64bits(x) == math.Float64bits(y) || math.IsNaN(x) && math.IsNaN(y)
}

// Numbered puts line numbers on source, for looking up faults and refusals.
func Numbered(source string) string {
	var b strings.Builder
	for i, line := range strings.Split(strings.TrimSpace(source), "\n") {
		fmt.Fprintf(&b, "/*%3d*/ %s\n", i+1, line)
	}
	return b.String()
}
