package product

import "github.com/weft-gpu/weft/gpu"

// window is the piece of a matrix that a group has in shared memory at one time. It is a constant.
type window struct {
	rows, width int
	// It lies in panels of some width, side by side, whose rows are stride apart.
	panel, stride int
	// raggedRows and raggedRuns mean that it may pass the matrix's end, and needs zeros there.
	raggedRows, raggedRuns bool
	// async means that it is filled by copies in the background, and not by way of registers.
	async bool
}

// panelWidth is the stride that weft.Limits.Panels speaks of.
const panelWidth = 64

// tileWindow is laid out for loading tiles.
func tileWindow(m machine, rows, width int, verbatim bool) window {
	w := window{rows: rows, width: width, panel: width, stride: width + RunLength, async: verbatim && m.AsyncCopies}
	if m.Panels {
		w.panel, w.stride = panelWidth, panelWidth
	}
	return w
}

func (w window) size() int { return w.width / w.panel * w.rows * w.stride }

// at is where the nth piece of some length lies in a row. Counted so, its end is plainly within the window.
func (w window) at(row, n, length int) int {
	perPanel := w.panel / length
	return (n/perPanel*w.rows+row)*w.stride + n%perPanel*length
}

// share is how many runs each item fetches.
func (w window) share(it gpu.Item) int { return w.rows * w.width / RunLength / it.GroupSizeX() }

// place is where the item's ith run lies in the window.
func (w window) place(it gpu.Item, i int) (row, run int) {
	runs := w.width / RunLength
	return it.LocalX()/runs + i*(it.GroupSizeX()/runs), it.LocalX() % runs
}

// spot is where a window lies on a matrix of so many rows and runs.
type spot struct{ batch, row, run, rows, runs int }

// factorSpot is that of a factor's window, from some line and some depth on.
func factorSpot(across bool, batch, line, lines, k, depth int) spot {
	if across {
		return spot{batch, k, line / RunLength, depth, pieces(lines, RunLength)}
	}
	return spot{batch, line, k / RunLength, lines, pieces(depth, RunLength)}
}

// fetchRun loads the item's ith run. Past the matrix's end it reads the last again, so that no branch is needed.
func fetchRun[T any](it gpu.Item, w window, load func(batch, row, run int) ([RunLength]T, bool), at spot, i int) ([RunLength]T, bool) {
	row, run := w.place(it, i)
	row, run = row+at.row, run+at.run
	values, ok := load(at.batch, min(row, at.rows-1), min(run, at.runs-1))
	return values, ok && (!w.raggedRows || row < at.rows) && (!w.raggedRuns || run < at.runs)
}

// putRun writes the item's ith run into a window.
func putRun[T any](it gpu.Item, w window, shared []T, i int, values [RunLength]T, ok bool) {
	row, run := w.place(it, i)
	values = orZeros(values, ok)
	if dst := (*[RunLength]T)(shared[w.at(row, run, RunLength):]); w.async {
		gpu.CopyAsync(dst, &values)
	} else {
		*dst = values
	}
}

// fill brings a whole window in, or if that is not needed, starts copies that read nothing.
func fill[T any](it gpu.Item, w window, shared []T, load func(batch, row, run int) ([RunLength]T, bool), at spot, needed bool) {
	for i := range w.share(it) {
		gpu.Unroll()
		values, ok := fetchRun(it, w, load, at, i)
		putRun(it, w, shared, i, values, ok && (needed || !w.async))
	}
}

const mostShare = 8

// prefetch is an item's share of a window, on its way through registers while the last one is used.
type prefetch[T any] struct {
	values [mostShare][RunLength]T
	ok     [mostShare]bool
}

// start does nothing for a window that is copied in the background.
func (p *prefetch[T]) start(it gpu.Item, w window, load func(batch, row, run int) ([RunLength]T, bool), at spot) {
	if w.async {
		return
	}
	for i := range w.share(it) {
		gpu.Unroll()
		p.values[i], p.ok[i] = fetchRun(it, w, load, at, i)
	}
}

// finish fills the window, or starts the copies that will.
func (p *prefetch[T]) finish(it gpu.Item, w window, shared []T, load func(batch, row, run int) ([RunLength]T, bool), at spot, needed bool) {
	if w.async {
		fill(it, w, shared, load, at, needed)
		return
	}
	for i := range w.share(it) {
		gpu.Unroll()
		putRun(it, w, shared, i, p.values[i], p.ok[i])
	}
}
