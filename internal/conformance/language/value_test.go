package language

import (
	"testing"
	"unsafe"

	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/conformance/language/other"
	"github.com/weft-gpu/weft/internal/conformance/rig"
)

func TestValues(t *testing.T) {
	checkSnippets(t, []snippet{
		{localStructArraysFn, localStructArrays},
		{arraysAreValuesFn, arraysAreValues},
		{comparingAggregatesFn, comparingAggregates},
		{namedTypesAndConstantsFn, namedTypesAndConstants},
		{localPointersFn, localPointers},
		{slicingFn, slicing},
		{tablesFn, tables},
		{constantStringsFn, constantStrings},
	})
}

// mixed has padding inside it, at its end and in its elements.
type mixed struct {
	Flag  bool
	Wide  int64
	Short [3]int16
	Inner [2]struct {
		Real float32
		Byte uint8
	}
	None   struct{}
	Double float64
	Last   int8
}

func mixedOf(n int) (m mixed) {
	m = mixed{Flag: n%2 == 1, Wide: int64(n)<<33 - 1, Double: float64(n) / 4, Last: int8(-n)}
	m.Short[n%3] = int16(-300 * n)
	m.Inner[n%2].Real, m.Inner[n%2].Byte = float32(n)+0.5, uint8(200+n)
	return m
}

func (m *mixed) stir(n int) {
	m.Flag = !m.Flag
	m.Short[n%3]--
	m.Inner[n%2].Byte += 99
	m.Inner[0], m.Inner[1] = m.Inner[1], m.Inner[0]
	m.Last++
}

func (m mixed) size() int {
	sum := flag(m.Flag) + int(m.Wide) + int(m.Double*8) + 3*int(m.Last) + int(m.Short[0]) + 5*int(m.Short[1]) + 7*int(m.Short[2])
	for _, inner := range m.Inner {
		sum = 11*sum + int(inner.Real*2) + int(inner.Byte)
	}
	return sum
}

//weft:func
func localStructArrays(a, b int) (r ints) {
	var all [8]mixed
	for i := range all {
		all[i] = mixedOf(i)
	}
	before := all
	all[a].stir(b)
	all[a], all[b] = all[b], all[a]
	for i, m := range all {
		r[i] = 2*m.size() + flag(m == before[i])
	}
	return r
}

func scribble(grid [3][5]uint8, i int) [3][5]uint8 {
	grid[i%3][i%5] = 255
	return grid
}

//weft:func
func arraysAreValues(a, b int) ints {
	grid := [3][5]uint8{{1, 2}, 2: {3: 4, 5}}
	changed := scribble(grid, a)
	line := changed[b%3]
	line[b%5]++
	grid[a%3] = line
	var big [300]int32
	big[a*40] = 7
	copied := big
	big[b*40]++
	return ints{
		int(grid[b%3][a%5]), int(changed[b%3][b%5]), int(scribble(grid, b)[a%3][a%5]), flag(grid == changed),
		int(copied[b*40]), flag(big != copied), [...]int{4, 5, 6}[a%3],
	}
}

//weft:func
func comparingAggregates(a, b int) ints {
	type padded struct {
		small int8
		_     int32
		real  float32
	}
	reals := [4]float32{0, gpu.Copysign(0, -1), gpu.NaN(), 1}
	x, y := padded{small: int8(a / 4), real: reals[a%4]}, padded{small: int8(b / 4), real: reals[b%4]}
	return ints{
		flag(x == y), flag([2]padded{x, y} != [2]padded{y, x}), flag([1]float32{x.real} == [1]float32{y.real}),
		flag(mixedOf(a) == mixedOf(b)), flag([0]int{} == [0]int([]int{a})), flag((a < 3) == (b < 3)),
	}
}

type weekday uint8

const (
	monday weekday = iota + 1
	tuesday
	_
	thursday
)

//weft:func
func namedTypesAndConstants(a, b int) ints {
	type vector struct{ x, y int32 }
	const huge = 1 << 100
	day := weekday(a) - tuesday
	v := vector(point{int32(a), int32(b)})
	(*point)(&v).grow(2)
	var narrow int8 = 1 << b
	return ints{int(day), flag(day == monday), int(day * thursday), huge >> 98 * a, int(v.y), int(narrow), 'a' + b, int(unsafe.Sizeof(mixed{}))}
}

//weft:func
func localPointers(a, b int) ints {
	x, y := point{1, 2}, [4]point{}
	p := &x.y
	if a > b {
		p = &y[a%4].x
	}
	pp := &p
	**pp += 10
	*pp = &y[b%4].y
	*p += 20
	var maybe *point
	if a%2 == 0 {
		maybe = &point{int32(a), 3}
	}
	if maybe != nil {
		x = x.plus(*maybe)
	}
	return ints{x.size(), largest(y[:]...), flag(p == &y[a%4].y), flag(maybe == nil), flag(&x.x == &x.y)}
}

//weft:func
func slicing(a, b int) ints {
	values := [16]int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16}
	s := values[a : a+1 : 9+b]
	regrown := s[1:cap(s)]
	window := (*[2]int)(s[:2])
	snapshot := [2]int(s[:2])
	window[1] = -1
	var none []int
	if b > 4 {
		none = s[:0]
	}
	return ints{cap(s), len(regrown), regrown[0], snapshot[1], flag(none == nil), cap(none[:0]), len(values[16:]), total(values[uint8(a):int16(8+b)]...)}
}

var (
	literalTable  = [8]mixed{1: {Wide: -1, Last: 3}, 4: {Flag: true, Short: [3]int16{1, -2, 3}, Double: 0.5}}
	computedTable = rig.Tabulate(8, mixedOf)
	squareTable   = [2][4]float32{{1, 2, 3, 4}, {5, 6, 7, 8}}
	scalarTable   = len(computedTable) * 3
	textTable     = "variable"
)

//weft:func
func tables(a, b int) ints {
	chosen := computedTable[b:]
	if a > 3 {
		chosen = literalTable[b:]
	}
	return ints{
		literalTable[a].size(), largest(chosen...), int(squareTable[a%2][b%4]), scalarTable, int(textTable[a]),
		int(other.Primes[a]) * len(other.Primes), int(other.Cubes[b]), other.Month(a),
	}
}

func countByte(s string, c byte) (n int) {
	for i := range len(s) {
		n += flag(s[i] == c)
	}
	return n
}

//weft:func
func constantStrings(a, b int) ints {
	const digits = "0123456789abcdef"
	word := "mississippi"
	if a > b {
		word = "na\x00ïve `\"\xff"
	}
	var buffer [8]byte
	n := copy(buffer[a:], word[b:])
	return ints{int(digits[a+b]), len(word), int(word[b]), countByte(word[a:], 's'), n, int(buffer[7]), len(digits[a:][:b]), int([2]string{"ab", "cde"}[a%2][1])}
}
