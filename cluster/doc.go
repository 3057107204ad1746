// Package cluster runs one program over many devices and machines.
//
// Every rank runs the same code. A [Buffer] is virtual: each device holds only the boxes
// of it that it touches. Kernels take a gpu.View for each, and are launched as ever:
//
//	c, err := cluster.Open()
//	defer c.Close()
//	u, err := cluster.NewBuffer[float32](c, "u", w, h)
//	next, err := cluster.NewBuffer[float32](c, "next", w, h)
//	err = u.Fill(1)
//	err = c.Submit(smoothOp(weft.Grid(w, h), next, u))
//	err = next.Read(next.Box(), result)
//
// The cluster cuts the grid into chunks, works out from the kernel's code what each reads
// and writes, and moves only that. Under mpirun or srun the ranks talk through the system's
// MPI. Otherwise there is one rank, with all of the machine's GPUs.
//
// All ranks must make the same calls in the same order, so make them from one goroutine,
// and none from a host task. Any error ends the cluster: every later call returns it, on
// every rank.
package cluster

//go:generate go tool weftgen
