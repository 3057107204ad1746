package llm

// qwen3 norms each query and key.
func qwen3(l *loader) *network {
	n := plain(l, halves)
	for _, y := range n.layers {
		normHeads(l, y)
	}
	return n
}
