// Matmul multiplies two matrices on all of this machine's GPUs or, under mpirun, on many
// machines. The kernel declares nothing: each device is sent the rows of a and the
// columns of b that its part of the product needs.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"time"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/algo"
	"github.com/weft-gpu/weft/cluster"
	"github.com/weft-gpu/weft/gpu"
)

//go:generate go tool weftgen

// element is a small integer, so that float32 sums are exact in any order.
func element(x, y, seed int) float32 { return float32((x*seed+y*(x%5+3))%7 - 3) }

//weft:kernel
func generate(it gpu.Item, m gpu.View[float32], seed int) {
	*m.At2(it.X(), it.Y()) = element(it.X(), it.Y(), seed)
}

//weft:kernel
func multiply(it gpu.Item, c, a, b gpu.View[float32], n int) {
	var sum float32
	for k := range n {
		sum += *a.At2(k, it.Y()) * *b.At2(it.X(), k)
	}
	*c.At2(it.X(), it.Y()) = sum
}

func main() {
	log.SetFlags(0)
	size := flag.Int("size", 1024, "the rows and columns of each matrix")
	flag.Parse()
	if err := run(os.Stdout, *size); err != nil {
		log.Fatal("matmul: ", err)
	}
}

func run(out io.Writer, n int, opts ...cluster.Option) (err error) {
	if n < 1 || flag.NArg() > 0 {
		return errors.New("usage: matmul [-size n], with a positive size")
	}
	c, err := cluster.Open(opts...)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, c.Close()) }()

	// The cluster keeps its first error and returns it from every later call, so one check does.
	a, _ := cluster.NewBuffer[float32](c, "a", n, n)
	b, _ := cluster.NewBuffer[float32](c, "b", n, n)
	product, _ := cluster.NewBuffer[float32](c, "product", n, n)
	largest, _ := cluster.NewBuffer[float32](c, "largest", 1)
	grid := weft.Grid(n, n)
	_ = c.Submit(generateOp(grid, a, 1), cluster.Tiles())
	_ = c.Submit(generateOp(grid, b, 2), cluster.Tiles())
	_ = c.Wait()

	start := time.Now()
	_ = c.Submit(multiplyOp(grid, product, a, b, n), cluster.Tiles())
	_ = c.Wait()
	elapsed := time.Since(start)

	// Each device's rank checks the diagonal where it crosses that device's rows.
	_ = c.PerChunk(product.Box(), func(t *cluster.Task) error {
		values, rows := product.In(t)
		return checkDiagonal(values, rows, n)
	}, cluster.Reads(product, cluster.OneToOne()))
	_ = cluster.Reduce(largest, product, algo.Max[float32]())
	var result [1]float32
	if err := largest.Read(largest.Box(), result[:]); err != nil || c.Rank() != 0 {
		return err
	}
	log.Printf("%.3f s on %d ranks, with compiling and moving the factors; this one has %q", elapsed.Seconds(), c.Ranks(), c.Devices())
	fmt.Fprintf(out, "the diagonal is right, and the largest element is %v\n", result[0])
	return nil
}

func checkDiagonal(values []float32, rows weft.Box, n int) error {
	for i := rows.Min[1]; i < rows.Max[1]; i++ {
		var want float32
		for k := range n {
			want += element(k, i, 1) * element(i, k, 2)
		}
		if got := values[(i-rows.Min[1])*n+i]; got != want {
			return fmt.Errorf("element %d of the diagonal is %v, want %v", i, got, want)
		}
	}
	return nil
}
