package llm

// history is the host's account of what the caches hold.
type history struct {
	tokens []int
	// window and slots describe the caches that are rings, and are 0 if there are none.
	window, slots int
	// lost is the number of first positions that the rings have overwritten.
	lost int
}

func (h *history) add(tokens ...int) {
	h.tokens = append(h.tokens, tokens...)
	if h.slots > 0 {
		h.lost = max(h.lost, len(h.tokens)-h.slots)
	}
}

// keepPrefix drops all that a text does not start with, and returns how many tokens are left.
func (h *history) keepPrefix(text []int) int {
	n := 0
	for n < min(len(text), len(h.tokens)) && text[n] == h.tokens[n] {
		n++
	}
	h.rewind(n)
	return len(h.tokens)
}

// rewind keeps the first n tokens, or none if the window of the next one is no longer whole.
func (h *history) rewind(n int) {
	if max(n+1-h.window, 0) < h.lost {
		n, h.lost = 0, 0
	}
	h.tokens = h.tokens[:n]
}
