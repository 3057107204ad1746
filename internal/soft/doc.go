// Package soft is Go code for what a device has no instruction for. The compiler
// inlines it into kernels, by way of package library.
package soft
