// Package conformance holds, in its subpackages, the suite that every backend must
// pass. It compares kernels with the same functions run natively, and with known answers.
//
//   - numbers: integers, floats, math and math/bits
//   - language: Go's statements, types, functions and standard library; grids and views
//   - groups: barriers, shared memory, subgroups, atomics and Printf
//   - faults: what would be a panic in Go
//   - limits: the very large, the very long and the empty
//
// Each test binary needs neither Go nor the source tree.
package conformance

//go:generate go tool weftgen ./...
