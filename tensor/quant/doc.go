// Package quant computes with weights that are packed in ggml's block formats.
//
// [Format.Over] views a buffer of bytes as [Blocks]. Each format has one decoder, which
// your own kernels can take as a function, and which the ops here share.
package quant

//go:generate go tool weftgen
