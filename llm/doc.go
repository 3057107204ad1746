// Package llm runs language models from GGUF files on any of Weft's devices.
//
// A [Model] is the weights, and is shared. A [Session] is one text's state: a cache of
// keys and values, and a recording of the work for one token.
package llm
