package reflect

import (
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/weft-gpu/weft/gpu"
)

func scalarParam(class class, size int) *Param {
	return &Param{Types: []*Type{{class: class, size: size, align: size}}}
}

func TestElementsAreMatchedByLayout(t *testing.T) {
	type body struct {
		Position [3]float32
		ID       int32
	}
	type padded struct {
		X, Y, Z float32
		_       int32
	}
	layouts := kernelOf("layouts", 0)
	for _, c := range []struct {
		param string
		elem  any
		want  string
	}{
		{"bodies", body{}, ""},
		{"bodies", [2]body{}, ""},
		{"bodies", byte(0), ""},
		{"bodies", padded{}, "at byte 12 the kernel has uint32, but reflect.padded starts no number there"},
		{"bodies", struct{ a, b padded }{}, "at byte 12"},
		{"bodies", struct {
			a body
			b [4]float32
		}{}, "at byte 28"},
		{"moves", padded{}, ""},
		{"moves", float32(0), ""},
		{"moves", complex64(0), ""},
		{"moves", [3]float32{}, "16 bytes apart"},
		{"moves", float64(0), "the kernel has float32, not float64"},
		{"moves", struct{}{}, "has 0 bytes"},
		{"log", int32(0), ""},
		{"log", 0, "the kernel has uint32, not int"},
		{"scales", float32(0), ""},
		{"scales", int32(0), ""},
		{"scales", int16(0), "not int16"},
	} {
		if err := layouts.Param(c.param).CheckElements(reflect.TypeOf(c.elem)); (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%T for %s: got %v, want %q", c.elem, c.param, err, c.want)
		}
	}
}

func TestValuesAreEncoded(t *testing.T) {
	for _, c := range []struct {
		param *Param
		value any
		want  string // bytes, or a part of the error
	}{
		{scalarParam(signed, 4), -2, "feffffff"},
		{scalarParam(signed, 4), uint32(3), "03000000"},
		{scalarParam(signed, 1), 128, "128 overflows int8"},
		{scalarParam(signed, 8), -1, "ffffffffffffffff"},
		{scalarParam(signed, 4), 1.5, "not float64"},
		{scalarParam(signed, 4), int64(1), "not int64"},
		{scalarParam(signed, 4), float32(1), "has int32, not float32"},
		{scalarParam(unsigned, 2), 65535, "ffff"},
		{scalarParam(unsigned, 4), -1, "-1 overflows uint32"},
		{scalarParam(unsigned, 4), true, "not bool"},
		{scalarParam(float, 4), 1, "0000803f"},
		{scalarParam(float, 4), math.Inf(1), "0000807f"},
		{scalarParam(float, 4), 1e39, "overflows float32"},
		{scalarParam(float, 8), 2, "0000000000000040"},
		{scalarParam(float, 2), gpu.ToFloat16(1), "003c"},
		{scalarParam(float, 2), 1, "not int"},
		{scalarParam(boolean, 4), true, "01000000"},
		{scalarParam(boolean, 4), uint32(1), "takes bool"},
		{scalarParam(untyped, 4), -1, "ffffffff"},
		{scalarParam(untyped, 4), float32(1), "0000803f"},
		{scalarParam(untyped, 4), 1.0, "not float64"},
		{kernelOf("layouts", 0).Param("wind"), [4]float32{}, "in 12 bytes"},
		{kernelOf("layouts", 0).Param("settings"), struct {
			step  float32
			first uint32
			_     [2]uint32
		}{first: 1}, "0000000001000000"},
	} {
		data, err := c.param.Encode(c.value)
		if err == nil && fmt.Sprintf("%x", data) != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%T(%[1]v) for %s: got %x, %v; want %s", c.value, c.param.Type(), data, err, c.want)
		}
	}
}
