package core

import (
	"cmp"
	"fmt"
	"math/bits"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/builtin"
	"github.com/weft-gpu/weft/internal/ints"
)

// CopyBox returns the op that copies the positions of region between two arrays.
func CopyBox[T any](dst Buffer[T], dstBox abi.Box, src Buffer[T], srcBox, region abi.Box) Op {
	return Op{&boxStep{array{dst.span, dstBox}, array{src.span, srcBox}, region, sizeOf[T]()}}
}

type boxStep struct {
	dst, src array
	region   abi.Box
	element  int // its size
}

// array is a buffer that holds a box, packed.
type array struct {
	span
	box abi.Box
}

func (c *boxStep) plan(s *submission) error {
	dst, _, err := s.useEnds(c.dst.span, c.src.span)
	if err == nil {
		err = c.addNodes(s)
	}
	if err != nil {
		s.spoil(dst)
	}
	return err
}

func (c *boxStep) addNodes(s *submission) error {
	count, err := volume(c.region)
	if err != nil {
		return fmt.Errorf("the copy's region %v %w", c.region, err)
	}
	err = cmp.Or(c.dst.check("destination", c.region, count), c.src.check("source", c.region, count))
	if err != nil || count == 0 || c.element == 0 {
		return err
	}
	shape := sides(c.region)
	shape[0] *= c.element
	return s.copyStrided(c.dst.at(c.region.Min, c.element), c.src.at(c.region.Min, c.element), shape)
}

func (a *array) check(role string, region abi.Box, count int) error {
	if err := checkBox(a.span, a.box); err != nil {
		return fmt.Errorf("the %s's %w", role, err)
	}
	if count > 0 && !within(region, a.box) {
		return fmt.Errorf("the copy's region %v is not within the %s's box %v", region, role, a.box)
	}
	return nil
}

func sides(box abi.Box) [3]int {
	return [3]int{box.Max[0] - box.Min[0], box.Max[1] - box.Min[1], box.Max[2] - box.Min[2]}
}

// at returns the rows that start at a position.
func (a *array) at(position [3]int, element int) strided {
	side := sides(a.box)
	r := strided{a.owner, a.offset, [3]int{1, side[0] * element, side[1] * side[0] * element}}
	r.offset += (position[0] - a.box.Min[0]) * element
	r.offset += (position[1]-a.box.Min[1])*r.stride[1] + (position[2]-a.box.Min[2])*r.stride[2]
	return r
}

// strided is rows of bytes in a buffer. A shape goes with it: the bytes in a row, the
// rows in a plane, and the planes.
type strided struct {
	owner  *owner
	offset int
	stride [3]int // in bytes; the first is 1
}

func packed(o *owner, offset int, shape [3]int) strided {
	return strided{o, offset, [3]int{1, shape[0], shape[0] * shape[1]}}
}

// bounds is all the bytes from r's first to its last.
func (r strided) bounds(shape [3]int) span {
	return span{owner: r.owner, offset: r.offset, size: shape[0] + (shape[1]-1)*r.stride[1] + (shape[2]-1)*r.stride[2]}
}

// simplified joins the axes that continue one another on both sides, and puts those
// of length 1 last.
func simplified(dst, src strided, shape [3]int) (strided, strided, [3]int) {
	joined, last := [3]int{shape[0], 1, 1}, 0
	for axis := 1; axis < len(shape); axis++ {
		switch {
		case shape[axis] == 1:
		case dst.stride[axis] == joined[last]*dst.stride[last] && src.stride[axis] == joined[last]*src.stride[last]:
			joined[last] *= shape[axis]
		default:
			last++
			joined[last], dst.stride[last], src.stride[last] = shape[axis], dst.stride[axis], src.stride[axis]
		}
	}
	clear(dst.stride[last+1:])
	clear(src.stride[last+1:])
	return dst, src, joined
}

// copyStrided is copyLinear for rows.
func (s *submission) copyStrided(dst, src strided, shape [3]int) error {
	dst, src, shape = simplified(dst, src, shape)
	to, from := dst.bounds(shape).extent(), src.bounds(shape).extent()
	switch {
	case shape[1] == 1:
		return s.copyLinear(to, from)
	case to.store.device == from.store.device && !to.Overlaps(from.Region):
		return s.on(to.store.device, func() error { return s.launchCopyRows(dst, src, shape) })
	}
	// Through a packed copy, beside a side that is not packed itself.
	size, via := shape[0]*shape[1]*shape[2], from.store.device
	if from.Size == size {
		via = to.store.device
	}
	var spare *owner
	if err := s.on(via, func() (err error) { spare, err = s.temporary(size); return err }); err != nil {
		return err
	}
	if err := s.copyStrided(packed(spare, 0, shape), src, shape); err != nil {
		return err
	}
	return s.copyStrided(dst, packed(spare, 0, shape), shape)
}

// rowsGroup returns the shape of a group for rows of so many words. There are few,
// since each is compiled apart. Wide ones are the fastest, unless a row leaves much of one idle.
func rowsGroup(words int, target *abi.Target) [2]int {
	width, items := 1, min(256, target.MaxGroupItems)
	for width < min(words, 64) {
		width *= 4
	}
	if ints.RoundUp(words, items) <= words+words/8 {
		width = items
	}
	return [2]int{width, items / width}
}

// wordsToFillUnit is how many a compute unit can move at once. A smaller copy is spread over them all.
const wordsToFillUnit = 1024

// launchCopyRows copies in the widest words that all the rows are made of.
func (s *submission) launchCopyRows(dst, src strided, shape [3]int) error {
	all := shape[0] | dst.offset | dst.stride[1] | dst.stride[2] | src.offset | src.stride[1] | src.stride[2]
	shift := min(bits.TrailingZeros(uint(all)), len(builtin.Words)-1)
	words := func(r strided) Arg {
		sp := r.bounds(shape)
		sp.len = sp.size >> shift
		return Arg{kind: sliceArg, span: sp}
	}
	number := func(n int) Arg {
		bytes := s.bytes(sizeOf[int]())
		*pointerTo[int](bytes) = n
		return Arg{kind: valueArg, bytes: bytes}
	}
	word, group := builtin.Words[shift], rowsGroup(shape[0]>>shift, &s.device.limits.Target)
	step := shape[1]
	if words := shape[0] >> shift * shape[1] * shape[2]; words > s.device.limits.ComputeUnits*wordsToFillUnit {
		step = ints.RoundUp(step, builtin.RowsPerItem) / builtin.RowsPerItem
	}
	grid := Grid([]int{shape[0] >> shift, step, shape[2]})
	first := len(s.ownArgs)
	s.ownArgs = append(s.ownArgs, words(dst), words(src), number(shape[1]), number(step),
		number(dst.stride[1]>>shift), number(dst.stride[2]>>shift),
		number(src.stride[1]>>shift), number(src.stride[2]>>shift), TypeArg(word.Type))
	args, types := splitTypes(since(s.ownArgs, first))
	s.ownSteps = append(s.ownSteps, launchStep{
		kernel: builtin.CopyRows, run: word.Run, grid: grid.Group(group[:]), args: args, types: types,
		overwrites: dst.stride == src.stride && dst.bounds(shape).size == shape[0]*shape[1]*shape[2],
	})
	return s.ownSteps[len(s.ownSteps)-1].plan(s)
}
