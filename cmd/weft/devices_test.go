package main

import (
	"regexp"
	"strings"
	"testing"
)

func TestDevices(t *testing.T) {
	for _, c := range []struct {
		choice, want string
		fails        bool
	}{
		{"cpu", `(?m)^\* +\d+ +cpu: `, false},
		{"no such device", `(?m)^ +\d+ +cpu: `, true},
	} {
		t.Setenv("WEFT_DEVICE", c.choice)
		var out strings.Builder
		err := devicesCommand{}.Run(&out)
		if (err != nil) != c.fails || !regexp.MustCompile(c.want).MatchString(out.String()) {
			t.Errorf("WEFT_DEVICE=%s: got %v and\n%s", c.choice, err, &out)
		}
	}
}
