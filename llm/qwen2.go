package llm

// qwen2 covers Qwen 1.5, 2 and 2.5, which add biases to queries, keys and values.
func qwen2(l *loader) *network {
	n := plain(l, halves)
	for _, y := range n.layers {
		y.qkvBias = qkvBias(l, y)
	}
	return n
}
