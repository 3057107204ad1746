package gguf

import (
	"errors"
	"fmt"
	"math"
	"reflect"
)

// Metadata holds a file's keys. A value has the type that the file gives it: a sized
// integer, a float, a bool or a string, a slice of one of those, or an []any of slices.
type Metadata map[string]any

// ErrNoKey matches the error for a key that is absent.
var ErrNoKey = errors.New("no such key")

// Value is what [Get] can return.
type Value interface {
	int | float32 | bool | string | []int | []float32 | []bool | []string
}

// Get returns a key's value. Writers differ in the widths that they choose, so an int
// can come from any integer that fits and a float32 from either float.
// Any other type is an error that names the key.
func Get[T Value](m Metadata, key string) (T, error) {
	stored, found := m[key]
	v, same := stored.(T)
	switch {
	case !found:
		return v, fmt.Errorf("%w: %s", ErrNoKey, key)
	case !same && !convert(reflect.ValueOf(&v).Elem(), reflect.ValueOf(stored)):
		return *new(T), fmt.Errorf("key %s holds a %T, which cannot be read as %T", key, stored, v)
	}
	return v, nil
}

// GetOr is [Get] with a value for an absent key.
func GetOr[T Value](m Metadata, key string, absent T) (T, error) {
	if _, found := m[key]; !found {
		return absent, nil
	}
	return Get[T](m, key)
}

func convert(dst, src reflect.Value) bool {
	switch {
	case dst.CanInt() && src.CanInt() && !dst.OverflowInt(src.Int()):
		dst.SetInt(src.Int())
	case dst.CanInt() && src.CanUint() && src.Uint() <= math.MaxInt:
		dst.SetInt(int64(src.Uint()))
	case dst.CanFloat() && src.CanFloat():
		dst.SetFloat(src.Float())
	case dst.Kind() == reflect.Slice && src.Kind() == reflect.Slice:
		dst.Set(reflect.MakeSlice(dst.Type(), src.Len(), src.Len()))
		for i := range src.Len() {
			if !convert(dst.Index(i), src.Index(i)) {
				return false
			}
		}
	default:
		return false
	}
	return true
}
