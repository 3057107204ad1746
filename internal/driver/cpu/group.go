package cpu

import (
	"errors"
	"reflect"
	"sync"
	"unsafe"

	"github.com/weft-gpu/weft/internal/native"
)

// scope is who an item waits for.
type scope uint8

const (
	nobody scope = iota // the item has ended
	subgroup
	wholeGroup
)

// scheduler interleaves a group's items.
type scheduler interface {
	// run runs each item once.
	run()
	// wait, called by an item, returns when all in its scope have called it or ended.
	wait(it *item, who scope)
	close()
}

// group is one worker's state for running a cooperative kernel's groups, one
// after another.
type group struct {
	launch    *launch
	items     []item
	scheduler scheduler

	// Values pass through two slots in turn, so that an item can offer its next one
	// while others are still to read its last.
	offers    [2][]uint64
	broadcast [2]uint64

	sharedMu sync.Mutex
	shared   []variable
}

type variable struct {
	pointer any
	bytes   []byte
	stale   bool // it holds what an earlier group left
}

// item implements native.Peers.
type item struct {
	row   native.Row
	group *group
	index int
	// The calls that it has made in this group.
	offers, broadcasts, variables int
}

func (l *launch) runGroups(h *hand) {
	lo, hi, ok := l.take(h)
	if !ok {
		return
	}
	g := newGroup(l)
	defer g.scheduler.close()
	for ; ok; lo, hi, ok = l.take(h) {
		for unit := lo; unit < hi && !l.stopped.Load(); unit++ {
			g.moveTo(unit)
			g.scheduler.run()
		}
	}
}

func newGroup(l *launch) *group {
	n := l.kernel.GroupItems()
	g := &group{launch: l, items: make([]item, n), offers: [2][]uint64{make([]uint64, n), make([]uint64, n)}}
	for i := range g.items {
		it := &g.items[i]
		*it = item{row: native.Row{Launch: &l.call.Launch, Peers: it}, group: g, index: i}
	}
	// Coroutines would hide races, and one that spins would never give up its turn.
	if raceDetector || l.kernel.Spins {
		g.scheduler = newGoroutines(g)
	} else {
		g.scheduler = newCoroutines(g)
	}
	return g
}

func (g *group) moveTo(unit int) {
	shape, origin := g.launch.kernel.Group, g.launch.items.Min
	gx, gy, gz := position(unit, g.launch.extent)
	for i := range g.items {
		it := &g.items[i]
		x, y, z := position(i, shape)
		it.row.Start([3]int{origin[0] + gx*shape[0] + x, origin[1] + gy*shape[1] + y, origin[2] + gz*shape[2] + z}, 1, 1)
		it.offers, it.broadcasts, it.variables = 0, 0, 0
	}
	g.sharedMu.Lock()
	defer g.sharedMu.Unlock()
	for i := range g.shared {
		g.shared[i].stale = true
	}
}

func (it *item) run() { it.group.launch.call.Run(&it.row) }

// errStopped unwinds an item once another has panicked.
var errStopped = errors.New("the launch has stopped")

func (it *item) wait(who scope) {
	it.group.scheduler.wait(it, who)
	if it.group.launch.stopped.Load() {
		panic(errStopped)
	}
}

func (it *item) Barrier() { it.wait(wholeGroup) }

func (it *item) Broadcast(bits uint64) uint64 {
	slot := &it.group.broadcast[it.broadcasts%2]
	it.broadcasts++
	if it.index == 0 {
		*slot = bits
	}
	it.wait(wholeGroup)
	return *slot
}

// exchange returns what each lane of the subgroup offered.
func (it *item) exchange(bits uint64) []uint64 {
	offers, lanes := it.group.offers[it.offers%2], it.row.SubgroupSize
	it.offers++
	offers[it.index] = bits
	it.wait(subgroup)
	return offers[it.index&^(lanes-1):][:lanes]
}

func (it *item) Shuffle(bits uint64, lane int) uint64 { return it.exchange(bits)[lane] }

func (it *item) Ballot(yes bool) (mask uint64) {
	var vote uint64
	if yes {
		vote = 1
	}
	for lane, bit := range it.exchange(vote) {
		mask |= bit << lane
	}
	return mask
}

// Shared reuses the variables of the worker's last group. The first item to ask
// zeroes one, since only items may touch memory within the trap.
func (it *item) Shared(create func() any) any {
	g := it.group
	g.sharedMu.Lock()
	defer g.sharedMu.Unlock()
	if it.variables == len(g.shared) {
		g.shared = append(g.shared, g.newVariable(create()))
	}
	v := &g.shared[it.variables]
	it.variables++
	if v.stale {
		clear(v.bytes)
		v.stale = false
	}
	return v.pointer
}

func (g *group) newVariable(pointer any) variable {
	v := reflect.ValueOf(pointer)
	size := int(v.Type().Elem().Size())
	if g.launch.kernel.Spins {
		memory, err := g.launch.trap.alloc(size)
		if err != nil {
			panic(err)
		}
		v = reflect.NewAt(v.Type().Elem(), unsafe.Pointer(&memory[0]))
	}
	return variable{pointer: v.Interface(), bytes: unsafe.Slice((*byte)(v.UnsafePointer()), size)}
}
