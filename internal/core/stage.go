package core

import (
	"bytes"
	"slices"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/driver"
	"github.com/weft-gpu/weft/internal/ints"
	"github.com/weft-gpu/weft/internal/order"
)

// stage is a run of a batch's nodes that the device replays as one.
//
// All that differs between replays is in its header, in device memory: the
// abi.Status that its launches share, and the values of its Vars. Every replay
// counts as writing the header, so replays run one after another.
type stage struct {
	device    *Device
	recording driver.Recording
	commands  []driver.Command // if there is no recording
	accesses  []access
	launches  []launch

	header          extent
	vars            []headerVar
	reports, prints bool
	heavy           bool

	image []byte // what the header holds after the last replay committed; Device.mu guards it
}

type headerVar struct {
	variable *variable
	offset   int
}

// headerAlignment suits any load that the compiler may choose.
const headerAlignment = 16

func (st *stage) record(s *submission, nodes []node) error {
	d := s.device
	if err := st.layOutHeader(s, nodes); err != nil {
		return err
	}
	first := len(s.commands)
	for i := range nodes {
		if nodes[i].launch != 0 {
			if err := s.encode(&nodes[i], len(s.commands), st.header.Address()); err != nil {
				return err
			}
		}
	}
	g := graphOf(nodes)
	st.accesses, st.launches = append(g.Footprint(), st.header.as(order.Overwrite)), s.launches
	commands := schedule(g, nodes, since(s.commands, first))
	st.heavy = len(commands) >= heavyCommands || slices.ContainsFunc(commands, func(c driver.Command) bool { return heavy(&c) })

	// A trace shows each kernel, so it needs them one by one.
	if d.timeline == nil {
		var err error
		if st.recording, err = d.driver.Record(commands); err != nil {
			return d.observe(err)
		}
	}
	if st.recording == nil {
		st.commands = commands
	}
	return s.runSetup()
}

// layOutHeader makes the header, and points each Var argument at its place there.
func (st *stage) layOutHeader(s *submission, nodes []node) (err error) {
	var args []*boundArg
	offsets, size := map[*variable]int{}, ints.RoundUp(statusSize, headerAlignment)
	for i := range nodes {
		if nodes[i].launch == 0 {
			continue
		}
		l := &s.launches[nodes[i].launch-1]
		if !s.device.native() {
			st.reports, st.prints = st.reports || l.program.Reports(), st.prints || len(l.program.Prints) > 0
		}
		for j := range l.args {
			v := l.args[j].variable
			if v == nil {
				continue
			}
			if args = append(args, &l.args[j]); offsets[v] == 0 {
				offsets[v], st.vars = size, append(st.vars, headerVar{v, size})
				size += ints.RoundUp(max(1, len(v.bytes)), headerAlignment)
			}
		}
	}
	if st.header, err = s.scratch(driver.DeviceLocal, size); err != nil {
		return err
	}
	for _, b := range args {
		b.extent = st.header.slice(offsets[b.variable], len(b.variable.bytes))
	}
	return nil
}

// schedule lists the nodes' commands level by level, with their order in both forms.
func schedule(g *order.Graph[*storage], nodes []node, encoded []driver.Command) []driver.Command {
	byLevel, count := g.ByLevel(), 0
	for i := range nodes {
		count += len(nodes[i].commands)
	}
	// The launches' commands are already listed, and in a chain that is all there is to do.
	commands := encoded
	if count != len(encoded) || !slices.IsSorted(byLevel) {
		commands = make([]driver.Command, 0, count)
		for _, i := range byLevel {
			commands = append(commands, nodes[i].commands...)
		}
	}
	var at int32
	level, lastOf := 0, make([]int32, len(nodes)) // each node's last command
	edges := make([]int32, 0, len(nodes))
	for _, i := range byLevel {
		for j := range nodes[i].commands {
			c, firstEdge := &commands[at], len(edges)
			if j == 0 {
				c.Barrier, level = g.Level(i) > level, g.Level(i)
				for _, earlier := range g.After(i) {
					edges = append(edges, lastOf[earlier])
				}
			} else {
				edges = append(edges, lastOf[i])
			}
			c.After, lastOf[i] = since(edges, firstEdge), at
			at++
		}
	}
	return commands
}

// replay adds the node that writes the header and runs the stage.
func (st *stage) replay(s *submission) error {
	n := s.addNode()
	n.accesses, n.launches, n.stage, n.image = st.accesses, st.launches, st, s.bytes(st.header.Size)
	if st.reports {
		if err := s.report(n, st.prints, pointerTo[abi.Status](n.image)); err != nil {
			return err
		}
	}
	for _, v := range st.vars {
		copy(n.image[v.offset:], s.valueOf(v.variable))
	}

	s.heavy = s.heavy || st.heavy
	first := len(s.commands)
	s.commands = appendUpdates(s.commands, st.header.Region, n.image)
	body := len(s.commands)
	if st.recording != nil {
		s.command(driver.Command{Action: driver.Replay, Label: "batch", Recording: st.recording})
	}
	for _, c := range st.commands {
		if c.Call != nil {
			c.Call = s.keepCall(*c.Call) // for a Panic of its own
		}
		s.command(c)
	}
	s.commands[body].Barrier = true
	n.commands = since(s.commands, first)
	return nil
}

// skipNeedlessUpdate spares a replay that is being committed from writing what the
// header already holds. Replays that are waited for in turn get the same status, so
// unless a Var has changed they cost nothing but themselves.
func (st *stage) skipNeedlessUpdate(n *node) {
	if st.prints || !bytes.Equal(st.image, n.image) {
		st.image = append(st.image[:0], n.image...)
		return
	}
	for n.commands[0].Action == driver.Update {
		n.commands = n.commands[1:]
	}
}
