// Package kernels has the fused steps of a transformer, as ops on Weft's public API.
//
// Each op takes a batch of tokens, a row of each buffer for each token. The position of the
// first is read from a buffer, so one recording serves every step of decoding.
package kernels

//go:generate go tool weftgen
