// Package spv holds the SPIR-V numbers that the emitter uses. To gain one, use
// it in the parent package and run go generate here, with spirv-headers installed.
//
// Opcodes are Op<Name> (OpIAdd), enumerants are <Kind><Name> (CapabilityInt64;
// a bit enum's are masks), GLSL.std.450 instructions are GLSL<Name> (GLSLFma),
// and MagicNumber begins a module.
package spv

//go:generate go run ./gen
