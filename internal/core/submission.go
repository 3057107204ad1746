package core

import (
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/driver"
	"github.com/weft-gpu/weft/internal/ints"
	"github.com/weft-gpu/weft/internal/order"
)

// node is the unit that is ordered, and that fails: commands for the device, or
// work for the host.
type node struct {
	accesses []access
	// commands have their own barriers, except for the first, which commit decides.
	commands []driver.Command
	device   *Device // that runs the commands
	host     hostWork
	launch   int // 1 + its index in the submission's launches, or 0

	status   *status  // where its kernels report
	launches []launch // by tag
	log      *abi.Log // if they print
	stage    *stage   // if it is a replay
	image    []byte   // of that stage's header
	fills    *storage // if it is the fill that a storage was owed

	// Commit and the lane set these.
	owner   *submission
	waits   []point // on other lanes
	awaited bool    // by another lane
	failure *failure
	time    time.Duration
}

// hostWork is a node's work on the host. A queue runs it in order with its other
// host work, and skips it if what it uses has failed. A batch runs it many times.
type hostWork interface {
	label() string
	run() error
}

// purpose is why ops are being planned.
type purpose uint8

const (
	toRun purpose = iota
	toSubmit
	toRecord
	toInspect // with no device
)

// submission is the nodes of one call, and all that must live until they have ended.
// It is reused with its slices, so that planning allocates nothing.
type submission struct {
	device *Device // except while it plans for one that it visits
	nodes  []node
	fills  []node // that storages were owed

	// What the nodes point into.
	accesses   []access
	commands   []driver.Command
	launches   []launch
	args       []boundArg
	ownSteps   []launchStep // of the runtime's own kernels
	ownArgs    []Arg
	calls      []driver.Call
	hostCopies []hostCopy
	waits      []point
	arena      []byte

	values    map[*variable][]byte
	planner   planner
	rings     []ring
	postponed []postponed

	// What it holds.
	sets        []*descriptorSet
	used        []*storage
	temporaries []*storage // for Scratch, whose buffers may outlive it
	internal    []*storage // the like, but reused
	spare       []*storage
	statuses    []*status
	batches     []*batch

	submissionState
}

// submissionState is what starts from zero at each use.
type submissionState struct {
	purpose  purpose
	heavy    bool                // some command is likely to take long
	spoiled  []access            // what invalid ops were to write
	setup    []driver.Command    // what a batch needs done once
	owners   map[*owner]struct{} // of the buffers that a batch uses
	borrowed int                 // bytes of temporary memory
	visited  []*Device
	log      printLog

	fusedAway int  // nodes
	postpones bool // launches are built after all have been planned

	// From commit on.
	event     Event
	serial    uint64
	unsettled int
	failures  []*failure
	time      time.Duration
	done      chan struct{}
}

// submissionPool keeps the large apart. Otherwise each of the thousands that can be
// in flight would in time have been a large one, and keep its room.
type submissionPool struct{ small, large sync.Pool }

const largeSubmission = 64 // nodes

func (d *Device) newSubmission(why purpose, ops int) *submission {
	from := &d.submissions.small
	if ops > largeSubmission {
		from = &d.submissions.large
	}
	s, _ := from.Get().(*submission)
	if s == nil {
		s, _ = d.submissions.large.Get().(*submission)
	}
	if s == nil {
		s = &submission{device: d}
	}
	if s.purpose = why; why == toRecord {
		s.owners = map[*owner]struct{}{}
	}
	return s
}

// use keeps a span's memory alive until the release.
func (s *submission) use(sp span) (extent, error) {
	switch {
	case sp.owner == nil:
		return extent{}, errZeroBuffer
	case sp.owner.device != s.device:
		return extent{}, errors.New("the buffer belongs to another Device")
	}
	return sp.extent(), s.hold(sp.owner)
}

func (s *submission) hold(o *owner) error {
	err := o.acquire()
	if err != nil {
		return err
	}
	if s.used = append(s.used, o.storage); s.purpose == toRecord {
		s.owners[o] = struct{}{}
	}
	return nil
}

// add appends a node of one command.
func (s *submission) add(c driver.Command, accesses ...access) *node {
	first := len(s.commands)
	s.command(c)
	n := s.addNode(accesses...)
	n.commands = since(s.commands, first)
	return n
}

// addHost appends a node of host work. The extents that it names have a Host.
func (s *submission) addHost(work hostWork, accesses ...access) { s.addNode(accesses...).host = work }

// addNode returns a pointer that is valid until the next node is added.
func (s *submission) addNode(accesses ...access) *node {
	s.nodes = append(s.nodes, node{accesses: s.keepAccesses(accesses), device: s.device})
	return &s.nodes[len(s.nodes)-1]
}

// keepAccesses returns a lasting copy of those that are not empty.
func (s *submission) keepAccesses(accesses []access) []access {
	first := len(s.accesses)
	for _, a := range accesses {
		if a.Lo < a.Hi {
			s.accesses = append(s.accesses, a)
		}
	}
	return since(s.accesses, first)
}

// spoil notes that an invalid op was to write e, so that its error follows the data.
func (s *submission) spoil(e extent) {
	if e.Size > 0 && e.store != nil {
		s.spoiled = append(s.spoiled, e.as(order.Write))
	}
}

// reject replaces the nodes with one that does nothing but fail.
func (s *submission) reject(err error) {
	for _, n := range s.nodes {
		for _, a := range n.accesses {
			if a.Mode != order.Read {
				a.Mode = order.Write
				s.spoiled = append(s.spoiled, a)
			}
		}
	}
	s.nodes = append(emptied(s.nodes), node{accesses: s.spoiled, device: s.device, failure: &failure{err: describe(err)}})
}

// From these sizes on, work takes much longer than a fence does.
const (
	heavyBusBytes = 2 << 20
	heavyBytes    = 64 << 20
	heavyGroups   = 1 << 16
	heavyCommands = 64 // in one replay
)

func heavy(c *driver.Command) bool {
	if c.Action == driver.Dispatch {
		return c.Groups[0]*c.Groups[1]*c.Groups[2] >= heavyGroups
	}
	return c.Dst.Size >= heavyBytes || c.Dst.Size >= heavyBusBytes && (c.Dst.Memory.Host != nil || c.Src.Memory != nil && c.Src.Memory.Host != nil)
}

func (s *submission) command(c driver.Command) {
	s.heavy = s.heavy || heavy(&c)
	s.commands = append(s.commands, c)
}

// appendUpdates adds the commands that put data, a multiple of 4 bytes, at dst.
func appendUpdates(commands []driver.Command, dst driver.Region, data []byte) []driver.Command {
	for at := 0; at < len(data); at += driver.MaxUpdate {
		n := min(driver.MaxUpdate, len(data)-at)
		commands = append(commands, driver.Command{Action: driver.Update, Label: "update", Dst: dst.Slice(at, n), Bytes: data[at : at+n]})
	}
	return commands
}

// scratch returns memory that lasts until the release.
func (s *submission) scratch(kind driver.MemoryKind, size int) (extent, error) {
	return s.scratchOn(s.device, kind, size)
}

func (s *submission) scratchOn(d *Device, kind driver.MemoryKind, size int) (extent, error) {
	l, err := s.borrow(d, kind, size)
	if err != nil {
		return extent{}, err
	}
	store, ok := popLast(&s.spare)
	if !ok {
		store = new(storage)
	}
	store.device, store.lease, store.size = d, l, size
	s.internal = append(s.internal, store)
	return extent{l.Slice(0, size), store}, nil
}

// temporary is scratch that a Buffer can name.
func (s *submission) temporary(size int) (*owner, error) {
	l, err := s.borrow(s.device, driver.DeviceLocal, size)
	if err != nil {
		return nil, err
	}
	o := &owner{storage: s.device.newStorage(l, size, false), borrowed: true}
	s.temporaries = append(s.temporaries, o.storage)
	return o, nil
}

func (s *submission) borrow(d *Device, kind driver.MemoryKind, size int) (lease, error) {
	l, err := d.take(kind, size)
	s.borrowed += l.Size
	return l, err
}

// bytes returns zeroed host memory, aligned for any type, that lasts until the release.
func (s *submission) bytes(size int) []byte {
	at, room := len(s.arena), ints.RoundUp(size, 8)
	s.arena = slices.Grow(s.arena, room)[:at+room]
	clear(s.arena[at:])
	return s.arena[at : at+size : at+size]
}

// releaseUsed lets go of the users' buffers.
func (s *submission) releaseUsed() {
	for _, store := range s.used {
		store.release()
	}
	s.used = emptied(s.used)
}

// abandon releases a submission that was not committed.
func (s *submission) abandon() {
	s.device.mu.Lock()
	defer s.device.mu.Unlock()
	s.release()
}

// release ends the use of a submission that is not in flight. It needs Device.mu.
func (s *submission) release() {
	d := s.device
	for _, set := range s.sets {
		set.release()
	}
	s.releaseUsed()
	for _, store := range s.temporaries {
		store.free()
	}
	for _, store := range s.internal {
		store.device.memory.give(store.lease)
		store.lease, store.taints = lease{}, nil
		s.spare = append(s.spare, store)
	}
	for _, b := range s.batches {
		b.release()
	}
	giveBack(s.statuses)
	s.endVisits()
	s.planner.reset()
	clear(s.values)

	s.submissionState, s.arena = submissionState{}, s.arena[:0]
	s.nodes, s.fills, s.accesses, s.commands = emptied(s.nodes), emptied(s.fills), emptied(s.accesses), emptied(s.commands)
	s.launches, s.args, s.ownSteps, s.ownArgs = emptied(s.launches), emptied(s.args), emptied(s.ownSteps), emptied(s.ownArgs)
	s.calls, s.hostCopies, s.waits, s.rings = emptied(s.calls), emptied(s.hostCopies), emptied(s.waits), emptied(s.rings)
	s.temporaries, s.internal, s.postponed = emptied(s.temporaries), emptied(s.internal), emptied(s.postponed)
	s.statuses, s.batches, s.sets = emptied(s.statuses), emptied(s.batches), emptied(s.sets)
	if cap(s.nodes) > 2*largeSubmission {
		d.submissions.large.Put(s)
	} else {
		d.submissions.small.Put(s)
	}
}
