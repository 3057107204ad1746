package language

import (
	"testing"
)

func TestControlFlow(t *testing.T) {
	checkSnippets(t, []snippet{
		{branchesFn, branches},
		{shortCircuitsFn, shortCircuits},
		{loopFormsFn, loopForms},
		{rangeOverIntsFn, rangeOverInts},
		{rangeOverArraysFn, rangeOverArrays},
		{switchesFn, switches},
		{labelledJumpsFn, labelledJumps},
		{returnsFn, returns},
		{variablesStartAtZeroFn, variablesStartAtZero},
		{assignmentOrderFn, assignmentOrder},
		{callOrderFn, callOrder},
		{compoundAssignmentsFn, compoundAssignments},
	})
}

//weft:func
func branches(a, b int) (r ints) {
	if d := a - b; d > 2 {
		r[0] = d
	} else if e := d * d; e > 4 {
		r[1] = e
		if a == 1 {
			return
		}
	} else {
		a := a + 100
		r[2] = a
	}
	r[3] = a
	return
}

//weft:func
func shortCircuits(a, b int) ints {
	var t trace
	table := [7]int{1, 0, 1, 1, 0, 0, 1}
	mixed := t.note(1) > a || t.note(2) < b && t.note(3) < a || t.note(4) == b
	return ints{flag(mixed), int(t), flag(a > 0 && table[a-1] > 0), flag(b == 0 || a/b > 1)}
}

//weft:func
func loopForms(a, b int) (r ints) {
	for i, j := a, b; i < j; i, j = i+1, j-1 {
		r[0] += i * j
	}
	for n := a*8 + b + 1; n != 1; r[1]++ {
		if n%2 == 0 {
			n /= 2
			continue
		}
		n = 3*n + 1
	}
	for r[2] < a {
		r[2] += b + 1
	}
	for {
		if r[3]++; r[3] > b {
			break
		}
	}
	for i := uint8(250); i != uint8(a); i++ {
		r[4] += int(i)
	}
	x, y, z := 1, 2, 3
	for range b {
		x, y, z = y, z, x
	}
	r[5] = 100*x + 10*y + z
	return r
}

//weft:func
func rangeOverInts(a, b int) (r ints) {
	n := a
	for i := range n {
		n++
		i *= 2
		r[0] += i
	}
	for range a - b {
		r[1]++
	}
	for i := range int8(120 + a) {
		r[2] = int(i + 5)
	}
	last := -1
	for last = range b {
		r[3] += last
	}
	r[4], r[5] = n, last
	return r
}

//weft:func
func rangeOverArrays(a, b int) (r ints) {
	values := [8]int{1, 2, 3, 4, 5, 6, 7, 8}
	for i, v := range values { // a copy
		values[(i+a)%8] += v
	}
	for i, v := range &values {
		values[(i+b)%8] += v
	}
	s := values[a:]
	for i, v := range s {
		s = s[:0]
		values[7] += i
		r[i] = v
	}
	for r[0], r[1] = range values[:b] {
		r[2] += r[1]
	}
	var none *[3]int
	for i := range none {
		r[3] += i
	}
	return r
}

//weft:func
func switches(a, b int) (r ints) {
	var t trace
	switch sum := a + b; sum {
	case t.note(1), t.note(2):
		r[0] = 1
		fallthrough
	default: //nolint:gocritic // Go allows it anywhere.
		r[1] = 2
		if a == 2 {
			break
		}
		fallthrough
	case t.note(7):
		r[2] = 3
	case 8:
	case b:
		r[3] = 4
	}
	switch {
	case a < b:
		r[4] = 1
		fallthrough
	case a == 7:
		r[4] += 2
	}
	switch [2]int{a, b} {
	case [2]int{b, a}:
		r[5] = 1
	case [2]int{3, 5}:
		r[5] = 2
	}
	r[6] = int(t)
	return r
}

//weft:func
func labelledJumps(a, b int) (r ints) {
outer:
	for i := 0; i < 6; i++ {
	middle:
		for j := range 5 {
		choice:
			switch (i*a + j*b) % 7 {
			case 0:
				r[0]++
				continue
			case 1:
				for k := range 4 {
					switch r[1]++; k + i {
					case a:
						continue outer
					case b:
						break choice
					case 6:
						break middle
					case 7:
						continue middle
					}
				}
				fallthrough
			case 2:
				r[2] += j
			case 3:
				if i > 3 {
					break outer
				}
			case 4:
				if j > 3 {
					return r
				}
			}
			r[3] += i
		}
		r[4]++
	}
	r[5] = 1
	return r
}

func findProduct(n int) (i, j int, found bool) {
	for i = 2; i < 6; i++ {
		for j = i; j < 6; j++ {
			switch {
			case i*j == n:
				found = true
				return
			case i*j > 2*n:
				return j, i, false
			}
		}
	}
	return -i, -j, found
}

func swapped(a, b int) (x, y int) {
	x, y = a, b
	return y, x
}

//weft:func
func returns(a, b int) ints {
	i, j, found := findProduct(a*3 + b)
	_, k, _ := findProduct(b)
	x, y := swapped(swapped(swapped(a, b)))
	return ints{i, j, flag(found), k, x, y}
}

//weft:func
func variablesStartAtZero(a, b int) (r ints) {
	for i := range a {
		var sum int
		var counts [8]int8
		sum += i
		counts[(i*b)%8]++
		r[i] = sum + int(counts[0]+counts[b])
	}
	return r
}

//weft:func
func assignmentOrder(a, b int) (r ints) {
	i := a //nolint:ineffassign // It must have no effect in a kernel either.
	i, r[i] = b, 10
	r[i], i = 20, a
	r[a], r[b] = r[a]+1, r[b]+2
	r[0], r[i] = r[i], r[0]

	x, y := 1, 2
	p := &x //nolint:ineffassign // It must have no effect in a kernel either.
	p, *p = &y, 3
	*p += 4

	var first, second [2]int
	s := first[:] //nolint:ineffassign // It must have no effect in a kernel either.
	s, s[a%2] = second[:], 5
	s[1] += 6

	v := point{int32(a), int32(b)}
	v = point{v.y, v.x}
	pair := [2]int{a, b}
	pair = [2]int{pair[1], pair[0] + pair[1]}
	r[7] += 1000*(10*x+y) + 100*(first[0]+second[1]) + int(v.x-2*v.y) + pair[1]
	return r
}

//weft:func
func callOrder(a, b int) (r ints) {
	var t trace
	r[t.note(a)], r[t.note(b)] = t.note(1), t.note(2)
	r[t.note(3)] += t.note(4)
	r[t.note(5)]++
	p := point{y: int32(t.note(6)), x: int32(t.note(7))}
	n := len(r[t.note(1):t.note(2):t.note(3)]) + min(t.note(9), t.note(8))
	r[7] = int(t) + int(p.x) + n
	return r
}

//weft:func
func compoundAssignments(a, b int) (r ints) {
	v := [2]int16{int16(a * 5000), int16(-b)}
	p := &v[a%2]
	*p += 30000
	*p *= int16(b)
	*p -= 7
	*p /= int16(b + 1)
	r[0] = int(*p)
	*p %= 1000
	*p <<= b
	*p >>= a
	*p |= 0x101
	*p &= -3
	*p ^= int16(a)
	*p &^= int16(b)
	*p--
	r[1], r[2] = int(v[0]), int(v[1])
	return r
}
