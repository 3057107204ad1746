package cuda

import (
	"runtime"
	"unsafe"

	"github.com/weft-gpu/weft/internal/driver"
)

// executable is an instantiated graph.
type executable uintptr

func (d *device) Record(commands []driver.Command) (driver.Recording, error) {
	var made uintptr
	err := d.do(func() (err error) {
		g := &graph{context: d.context, nodes: make([]uintptr, len(commands))}
		made, err = g.instantiate(commands, true)
		d.destroy(cuGraphDestroy, g.handle)
		return err
	})
	if err != nil {
		return nil, err
	}
	return executable(made), nil
}

func (d *device) Discard(r driver.Recording) { d.destroy(cuGraphExecDestroy, uintptr(r.(executable))) }

// graph is one that is being built.
type graph struct {
	handle, context uintptr
	nodes           []uintptr
	params          params
	edge            edgeData
	launching       kernelNodeParams
	copying         memcpy3D
}

// instantiate builds g. With early, kernels that wait by themselves may start before their turn.
func (g *graph) instantiate(commands []driver.Command, early bool) (made uintptr, err error) {
	err = cuGraphCreate.call(uintptr(unsafe.Pointer(&g.handle)), 0)
	for i := 0; i < len(commands) && err == nil; i++ {
		err = g.add(&g.nodes[i], &commands[i])
	}
	for i := 0; i < len(commands) && err == nil; i++ {
		err = g.connect(commands, i, early)
	}
	if err == nil {
		err = cuGraphInstantiate.call(uintptr(unsafe.Pointer(&made)), g.handle, 0)
	}
	return made, err
}

func copyOf(c *driver.Command) memcpy3D {
	side := func(r driver.Region) memcpySide {
		return memcpySide{memoryType: memoryTypeUnified, device: r.Address()}
	}
	return memcpy3D{src: side(c.Src), dst: side(c.Dst), width: uint64(c.Dst.Size), height: 1, depth: 1}
}

// launchOf returns the address of a node's parameters, which are in g.
func (g *graph) launchOf(c *driver.Command) uintptr {
	k := c.Kernel.(*kernel)
	g.launching = kernelNodeParams{function: k.function, launchShape: k.shape(c.Groups), params: g.params.of(c)}
	return uintptr(unsafe.Pointer(&g.launching))
}

func (g *graph) add(node *uintptr, c *driver.Command) error {
	const noDependencies = 0 // connect adds them
	switch size := uint64(c.Dst.Size); c.Action {
	case driver.Copy:
		p := new(copyOf(c))
		return cuGraphAddMemcpyNode.call(uintptr(unsafe.Pointer(node)), g.handle, 0, noDependencies, uintptr(unsafe.Pointer(p)), g.context)
	case driver.Fill:
		p := &memsetNodeParams{dst: c.Dst.Address(), value: c.Word, elementSize: 4, width: size / 4, height: 1}
		return cuGraphAddMemsetNode.call(uintptr(unsafe.Pointer(node)), g.handle, 0, noDependencies, uintptr(unsafe.Pointer(p)), g.context)
	}
	defer runtime.KeepAlive(g)
	return cuGraphAddKernelNode.call(uintptr(unsafe.Pointer(node)), g.handle, 0, noDependencies, g.launchOf(c))
}

// connect adds the edges into the ith command. Between kernels that wait by themselves,
// an edge lets the later one start while the earlier is running.
//
// Each edge takes a call of its own. Given edges of both kinds at once, driver 580 lets
// some nodes start too early.
func (g *graph) connect(commands []driver.Command, i int, early bool) (err error) {
	chains := func(c *driver.Command) bool { return c.Action == driver.Dispatch && c.Kernel.(*kernel).chains }
	for _, earlier := range commands[i].After {
		if g.edge = (edgeData{}); early && chains(&commands[earlier]) && chains(&commands[i]) {
			g.edge = edgeData{fromPort: portProgrammatic, kind: dependencyProgrammatic}
		}
		from, to := unsafe.Pointer(&g.nodes[earlier]), unsafe.Pointer(&g.nodes[i])
		if cuGraphAddDependencies2.address == 0 {
			err = cuGraphAddDependencies.call(g.handle, uintptr(from), uintptr(to), 1)
		} else {
			err = cuGraphAddDependencies2.call(g.handle, uintptr(from), uintptr(to), uintptr(unsafe.Pointer(&g.edge)), 1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
