package tokenizer

import (
	"container/heap"
	"iter"
	"unicode/utf8"
)

// ranker says how soon the two halves of pair, which meet at a byte offset, are merged. Lesser ranks go first.
type ranker func(pair string, middle int) (rank float64, mergeable bool)

// merger is the algorithm that both schemes share, and its memory. A word starts as
// characters, and the best pair of neighbours, leftmost first, is merged until none can be.
type merger struct {
	symbols []symbol // by byte offset; only those at which a symbol starts mean anything
	queue   candidates
}

type symbol struct{ previous, end int }

// candidate is a pair that was mergeable when it was queued.
type candidate struct {
	rank       float64
	start, end int
}

// merge yields the pieces of a word.
func (m *merger) merge(word string, rank ranker) iter.Seq[string] {
	return func(yield func(string) bool) {
		m.split(word, rank)
		for len(m.queue) > 0 {
			m.join(word, m.queue.take(), rank)
		}
		for start := 0; start < len(word) && yield(word[start:m.symbols[start].end]); {
			start = m.symbols[start].end
		}
	}
}

func (m *merger) split(word string, rank ranker) {
	m.symbols = append(m.symbols[:0], make([]symbol, len(word))...)
	for previous, start := -1, 0; start < len(word); {
		_, size := utf8.DecodeRuneInString(word[start:])
		m.symbols[start] = symbol{previous, start + size}
		m.offer(word, previous, rank)
		previous, start = start, start+size
	}
}

// offer queues the symbol at start with the next one.
func (m *merger) offer(word string, start int, rank ranker) {
	if start < 0 || m.symbols[start].end == len(word) {
		return
	}
	middle := m.symbols[start].end
	end := m.symbols[middle].end
	if r, mergeable := rank(word[start:end], middle-start); mergeable {
		m.queue.add(candidate{r, start, end})
	}
}

func (m *merger) join(word string, c candidate, rank ranker) {
	left := &m.symbols[c.start]
	if left.end == 0 || left.end >= c.end || m.symbols[left.end].end != c.end {
		return // one of the two has been merged with something else
	}
	m.symbols[left.end].end, left.end = 0, c.end
	if c.end < len(word) {
		m.symbols[c.end].previous = c.start
	}
	m.offer(word, left.previous, rank)
	m.offer(word, c.start, rank)
}

// candidates is a heap. add and take go round Push and Pop, which would allocate for each element.
type candidates []candidate

func (q *candidates) add(c candidate) {
	*q = append(*q, c)
	heap.Fix(q, len(*q)-1)
}

func (q *candidates) take() candidate {
	best := (*q)[0]
	heap.Pop(q)
	return best
}

func (q *candidates) Len() int      { return len(*q) }
func (q *candidates) Swap(i, j int) { (*q)[i], (*q)[j] = (*q)[j], (*q)[i] }
func (q *candidates) Push(c any)    { *q = append(*q, c.(candidate)) }

func (q *candidates) Pop() any {
	*q = (*q)[:len(*q)-1]
	return nil
}

func (q *candidates) Less(i, j int) bool {
	a, b := &(*q)[i], &(*q)[j]
	return a.rank < b.rank || a.rank == b.rank && a.start < b.start
}
