package cuda

import (
	"runtime"
	"unsafe"

	"github.com/weft-gpu/weft/internal/driver"
)

// executable is an instantiated graph.
type executable uintptr

func (d *device) Record(commands []driver.Command) (driver.Recording, error) {
	var made executable
	err := d.do(func() error {
		g := &graph{context: d.context, nodes: make([]uintptr, len(commands))}
		if err := cuGraphCreate.call(uintptr(unsafe.Pointer(&g.handle)), 0); err != nil {
			return err
		}
		defer d.destroy(cuGraphDestroy, g.handle)
		for i := range commands {
			if err := g.add(&g.nodes[i], &commands[i]); err != nil {
				return err
			}
		}
		for i := range commands {
			if err := g.connect(commands, i); err != nil {
				return err
			}
		}
		return cuGraphInstantiate.call(uintptr(unsafe.Pointer(&made)), g.handle, 0)
	})
	if err != nil {
		return nil, err
	}
	return made, nil
}

func (d *device) Discard(r driver.Recording) { d.destroy(cuGraphExecDestroy, uintptr(r.(executable))) }

// graph is one that is being built.
type graph struct {
	handle, context uintptr
	nodes           []uintptr
	params          params
	edge            edgeData
}

func (g *graph) add(node *uintptr, c *driver.Command) error {
	const noDependencies = 0 // connect adds them
	switch size := uint64(c.Dst.Size); c.Action {
	case driver.Copy:
		side := func(r driver.Region) memcpySide {
			return memcpySide{memoryType: memoryTypeUnified, device: r.Address()}
		}
		p := &memcpy3D{src: side(c.Src), dst: side(c.Dst), width: size, height: 1, depth: 1}
		return cuGraphAddMemcpyNode.call(uintptr(unsafe.Pointer(node)), g.handle, 0, noDependencies, uintptr(unsafe.Pointer(p)), g.context)
	case driver.Fill:
		p := &memsetNodeParams{dst: c.Dst.Address(), value: c.Word, elementSize: 4, width: size / 4, height: 1}
		return cuGraphAddMemsetNode.call(uintptr(unsafe.Pointer(node)), g.handle, 0, noDependencies, uintptr(unsafe.Pointer(p)), g.context)
	}
	defer runtime.KeepAlive(g)
	k := c.Kernel.(*kernel)
	p := &kernelNodeParams{function: k.function, launchShape: k.shape(c.Groups), params: g.params.of(c)}
	return cuGraphAddKernelNode.call(uintptr(unsafe.Pointer(node)), g.handle, 0, noDependencies, uintptr(unsafe.Pointer(p)))
}

// connect adds the edges into the ith command. Between kernels that wait by themselves,
// an edge lets the later one start while the earlier is running.
//
// Each edge takes a call of its own. Given edges of both kinds at once, driver 580 lets
// some nodes start too early.
func (g *graph) connect(commands []driver.Command, i int) (err error) {
	chains := func(c *driver.Command) bool { return c.Action == driver.Dispatch && c.Kernel.(*kernel).chains }
	for _, earlier := range commands[i].After {
		if g.edge = (edgeData{}); chains(&commands[earlier]) && chains(&commands[i]) {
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
