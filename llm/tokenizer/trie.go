package tokenizer

// trie finds tokens at the start of a text. Node 0 is the root.
type trie struct {
	starts [256]bool // spares most bytes a look-up
	edges  map[edge]int32
	ids    map[int32]int
}

type edge struct {
	from int32
	by   byte
}

// maxAdded bounds the work for each byte of a text. No real added token comes near it.
const maxAdded = 256

func (t *trie) add(spelling string, id int) {
	if spelling == "" || len(spelling) > maxAdded {
		return
	}
	if t.edges == nil {
		t.edges, t.ids = map[edge]int32{}, map[int32]int{}
	}
	t.starts[spelling[0]] = true
	var node int32
	for i := range len(spelling) {
		e := edge{node, spelling[i]}
		if t.edges[e] == 0 {
			t.edges[e] = int32(len(t.edges) + 1)
		}
		node = t.edges[e]
	}
	t.ids[node] = id
}

// longest returns the longest allowed token that starts a text, or a length of 0.
func (t *trie) longest(text string, allowed func(id int) bool) (id, length int) {
	if !t.starts[text[0]] {
		return noToken, 0
	}
	var node int32
	for i := range len(text) {
		if node = t.edges[edge{node, text[i]}]; node == 0 {
			break
		}
		if found, ok := t.ids[node]; ok && allowed(found) {
			id, length = found, i+1
		}
	}
	return id, length
}
