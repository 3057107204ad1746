package opt

import (
	"slices"

	"github.com/weft-gpu/weft/internal/flat"
)

const (
	// maxJammed bounds the instructions of a thread's items together.
	maxJammed = 2048
	// smallGroup is used where larger groups would leave compute units idle.
	smallGroup = 64
	// light is the size of a kernel whose time is that of its launch.
	light = 48
)

// Shapes lists, best first, those that may suit a launch that fills the device several
// times over. f has been through the General stage.
func Shapes(f *flat.Func) (shapes []flat.Shape) {
	// lavapipe counts the iterations of all of a thread's items against its limit.
	if !reshapable(f) || f.Target.Lavapipe() && contains(f.Body, flat.Loop) || f.Body.Find(keepsItemsApart) != nil {
		return nil
	}
	affordable := func(factor int) int {
		for factor > 1 && factor*size(f.Body) > maxJammed {
			factor /= 2
		}
		return factor
	}
	if j, ok := planJam(f, 0); ok && j.staysTogether() {
		if factor := affordable(j.neighbours()); factor > 1 {
			shapes = append(shapes, flat.Shape{Factor: factor})
		}
		if factor := affordable(j.spread()); factor > 1 && f.Axes == 1 {
			shapes = append(shapes, flat.Shape{Factor: factor, Spread: true})
		}
	}
	if f.Axes > 1 {
		if j, ok := planJam(f, 1); ok && j.staysTogether() && affordable(j.spread()) > 1 {
			shapes = append(shapes, flat.Shape{Axis: 1, Factor: affordable(j.spread())})
		}
	}
	return shapes
}

// keepsItemsApart tells whether v makes it a loss for a thread to take on more.
func keepsItemsApart(v *flat.Value) bool {
	return v.Op.Atomic() || v.Op.Accesses() && v.Root.Space == flat.Local
}

// SmallShape is for launches with fewer groups than the device has compute units.
func SmallShape(f *flat.Func) flat.Shape {
	if !reshapable(f) || f.GroupItems() <= smallGroup || size(f.Body) <= light && !contains(f.Body, flat.Loop) {
		return flat.Shape{}
	}
	width := min(f.Group[0], smallGroup)
	return flat.Shape{Group: [3]int{width, min(smallGroup/width, f.Group[1]), 1}}
}

// staysTogether tells whether the items' loads would all overlap, and no item would
// keep the others waiting in a loop of its own. Loops behind a branch are taken to be rare.
func (j *jam) staysTogether() bool {
	for c := range j.serial {
		if c.Op == flat.Loop && !j.serial[c.Parent] ||
			c.Find(func(v *flat.Value) bool { return v.Op == flat.Load && v.Root.Space == flat.Buffer }) != nil {
			return false
		}
	}
	return true
}

// bufferAccesses lists those whose address differs between the items.
func (j *jam) bufferAccesses() (accesses []*flat.Value) {
	j.f.Body.Walk(func(v *flat.Value) {
		if v.Op.Accesses() && v.Root.Space == flat.Buffer && j.differs(v.Args[0]) {
			accesses = append(accesses, v)
		}
	})
	return accesses
}

// spread is how many items a thread needs to keep enough bytes in flight.
func (j *jam) spread() int {
	const enough = 64
	bytes := 0
	for _, v := range j.bufferAccesses() {
		if v.Op == flat.Load {
			bytes += v.Size
		}
	}
	if 4*bytes <= enough || j.f.Axes > 1 { // where neighbouring rows often share their loads
		return 4
	}
	return 2
}

// neighbours is how many neighbouring items fill a wide access, or 1 if some access
// would be the worse for it: a group's threads would no longer touch neighbouring bytes.
func (j *jam) neighbours() int {
	longest := 0
	for _, v := range j.bufferAccesses() {
		stride := j.strideOf(v, 0)
		switch {
		case stride == 0 && v.Op == flat.Load && j.followsLoad(v.Args[0], maxTestDepth): // scattered anyway
			continue
		case stride == 0 || stride&(stride-1) != 0 || j.insideSerial(v):
			return 1
		case v.Op == flat.Store && (stride != v.Root.Type.Size || flat.SumOf(v.Args[0]).Constant&(flat.MaxAccess-1) >= int64(stride)):
			return 1
		}
		longest = max(longest, stride)
	}
	if longest == 0 {
		return 1
	}
	return flat.MaxAccess / longest
}

func (j *jam) insideSerial(v *flat.Value) bool {
	return v != nil && (j.serial[v] || j.insideSerial(v.Parent))
}

func (j *jam) followsLoad(v *flat.Value, depth int) bool {
	return j.differs(v) && (v.Op == flat.Load ||
		depth > 0 && slices.ContainsFunc(v.Args, func(a *flat.Value) bool { return j.followsLoad(a, depth-1) }))
}
