package language

import (
	"cmp"
	"encoding/binary"
	"image/color"
	"math/rand/v2"
	"slices"
	"sort"
	"testing"
	"time"
	"unicode/utf16"
	"unicode/utf8"
)

func TestStandardLibrary(t *testing.T) {
	checkSnippets(t, []snippet{
		{packageSlicesFn, packageSlices},
		{packagesCmpAndSortFn, packagesCmpAndSort},
		{packageBinaryFn, packageBinary},
		{packagesUnicodeFn, packagesUnicode},
		{methodsOfStandardTypesFn, methodsOfStandardTypes},
	})
}

//weft:func
func packageSlices(a, b int) ints {
	values := [8]int{2, 3, 5, 7, 11, 13, 17, 19}
	at, found := slices.BinarySearch(values[:], a+b)
	slices.Reverse(values[min(a, b):max(a, b)])
	return ints{
		2*at + flag(found), slices.Index(values[:], 7), flag(slices.Contains(values[a:], 5)), slices.Max(values[:b+1]),
		slices.IndexFunc(values[:], func(v int) bool { return v > a*b }), flag(slices.IsSorted(values[:])),
		flag(slices.Equal(values[:a], values[:b])), slices.Compare(values[a:], values[b:]),
	}
}

//weft:func
func packagesCmpAndSort(a, b int) ints {
	ratio := float32(a) / float32(b)
	return ints{
		cmp.Compare(a, b), cmp.Compare(ratio, 1), flag(cmp.Less(ratio, 0)), cmp.Or(a, b, 9),
		sort.Search(100, func(i int) bool { return i*i >= a*b }),
	}
}

//weft:func
func packageBinary(a, b int) ints {
	var data [24]byte
	binary.LittleEndian.PutUint64(data[a:], 0x0102030405060708*uint64(b+1))
	binary.BigEndian.PutUint16(data[b:], 0xfedc)
	written := binary.PutVarint(data[12:], int64(-a)<<(8*b))
	v, read := binary.Varint(data[12:])
	return ints{
		int(binary.LittleEndian.Uint32(data[b:])), int(binary.BigEndian.Uint64(data[a:])), int(binary.LittleEndian.Uint16(data[3:])),
		written, int(v), read,
	}
}

//weft:func
func packagesUnicode(a, b int) ints {
	var data [8]byte
	n := utf8.EncodeRune(data[:], rune(0x35+b)<<(2*a))
	r, size := utf8.DecodeRune(data[:n-b%2])
	inText, _ := utf8.DecodeRuneInString("aé世😀z"[a:])
	high, low := utf16.EncodeRune(r)
	return ints{n, int(r), size, int(inText), utf8.RuneLen(r), flag(utf8.Valid(data[b%2:])), int(high), int(low)}
}

//weft:func
func methodsOfStandardTypes(a, b int) ints {
	var generator rand.PCG
	generator.Seed(uint64(a), uint64(b))
	y, cb, cr := color.RGBToYCbCr(uint8(a*36), uint8(b*36), 99)
	red, _, _, _ := color.NRGBA{R: y, A: cb}.RGBA()
	elapsed := time.Duration(a*b) * 700 * time.Millisecond
	return ints{int(generator.Uint64()), int(generator.Uint64()), int(red), int(cr), int(elapsed.Round(time.Second).Milliseconds())}
}
