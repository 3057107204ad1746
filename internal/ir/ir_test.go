package ir_test

import (
	"reflect"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/weft-gpu/weft/internal/ir"
)

const sample = `decl "" "a b.go" "f" hash=01
decl "x/y" "y.go" "g" lines=3,9
require "x" "v1.2.3"
table "t" type=[2]uint8 decl=1 bound=0 data=0102
kernel "f" uses=1,2 params=a,n group=8,4,1 const=n math=fast
export "f" uses=1

func "f" :int #1 @1 { v1:{} v2:[]$0 v3:{int8,_[2]{},{bool}} v20:view:$0
	v4:func = closure :bool { v5:int
		v6:bool = lt v5 v5
		return v6
	}
	v7:int = len v2
	loop {
		v8:bool = apply v4 v7 @12
		if v8 {
			break
		} {
			printf "a \"b\" = { \x60\n" v7
		}
	}
	return v7
}
`

func roundTrip(text string) (string, error) {
	m, err := ir.Parse(text)
	if err != nil {
		return "", err
	}
	return m.Text()
}

func TestTextRoundTrips(t *testing.T) {
	if got, err := roundTrip(sample); got != sample {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestVerifier(t *testing.T) {
	for _, c := range []struct{ from, to, want string }{
		{"return v7", "return v8", "out of scope"},
		{"return v7", "return v9", "v9 is not defined"},
		{"return v6", "return v5", "types do not fit"},
		{"lt v5 v5", "lt v5", "wrong number"},
		{"lt v5 v5", "frob v5 v5", "unknown operation"},
		{"break", "break #1", "no such block"},
		{"break", "break\nbreak", "instructions follow it"},
		{"[]$0", "[]$1", "unknown type parameter"},
		{"v7:int", "v7:int33", "not a type"},
		{"data=0102", "data=01", "does not fit its type"},
		{"uses=1,2", "uses=3", "unknown declaration"},
		{"return v7\n}", "return v7", "unexpected end"},
	} {
		if _, err := roundTrip(strings.Replace(sample, c.from, c.to, 1)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %q: got %v, want %q", c.to, err, c.want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Fuzz(func(t *testing.T, text string) {
		if once, err := roundTrip(text); err == nil {
			if twice, err := roundTrip(once); err == nil && twice != once {
				t.Errorf("printed %q, then %q", once, twice)
			}
		}
	})
}

func TestLayoutIsGos(t *testing.T) {
	for _, v := range []any{
		struct{}{},
		struct {
			a uint8
			b float64
			c [3]uint16
		}{},
		struct {
			a uint32
			_ struct{}
		}{},
		struct {
			a bool
			b [0]int64
			c [2]struct {
				d int16
				e bool
			}
		}{},
		[3]struct{ n atomic.Int32 }{},
	} {
		want := reflect.TypeOf(v)
		got, err := ir.TypeOf(want)
		if err != nil || got.Size != int(want.Size()) || got.Align != want.Align() {
			t.Fatalf("%v: got %+v, %v", want, got, err)
		}
		for i, f := range got.Fields {
			if f.Offset != int(want.Field(i).Offset) {
				t.Errorf("%v: field %d is at %d", want, i, f.Offset)
			}
		}
	}
	if _, err := ir.TypeOf(reflect.TypeFor[[1]struct{ P *int }]()); err == nil {
		t.Error("a pointer was accepted")
	}
}
