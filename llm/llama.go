package llm

// llama covers Llama 2 and 3, Mistral and SmolLM. Its files have the rows of
// queries and keys reordered so that neighbouring elements rotate together.
func llama(l *loader) *network { return plain(l, neighbours) }
