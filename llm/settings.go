package llm

import (
	"math"

	"github.com/weft-gpu/weft/gguf"
)

// This file reads the keys that start with the architecture's name. After an
// error the values are harmless, so that an architecture needs no checks.

// required stands for the value of an absent key that must not be absent.
const required = -1

// maxSize keeps the product of any two sizes far from overflowing.
const maxSize = 1 << 24

func (l *loader) key(name string) string { return l.architecture + "." + name }

func setting[T gguf.Value](l *loader, name string, absent T) T {
	value, err := gguf.GetOr(l.file.Metadata, l.key(name), absent)
	l.check(err)
	return value
}

// size reads a count. It is 0 only if absent is.
func (l *loader) size(name string, absent int) int {
	n := setting(l, name, absent)
	switch {
	case n == required:
		l.fail("%w: %s", gguf.ErrNoKey, l.key(name))
	case n < 0, n == 0 && absent != 0, n > maxSize:
		l.fail("%s is %d", l.key(name), n)
	default:
		return n
	}
	return 1
}

// positive reads a float. Files write 0 for one that is not set.
func (l *loader) positive(name string, absent float64) float64 {
	switch x := float64(setting[float32](l, name, 0)); {
	case x > 0 && !math.IsInf(x, 0):
		return x
	case x != 0:
		l.fail("%s is %v", l.key(name), x)
	case absent == required:
		l.fail("%w: %s", gguf.ErrNoKey, l.key(name))
	}
	return absent
}

// insist refuses a file that gives a key any other value than the one that is supported.
func insist[T int | float32](l *loader, name string, supported T) {
	if got := setting(l, name, supported); got != supported {
		l.fail("%s is %v, and only %v is supported", l.key(name), got, supported)
	}
}
