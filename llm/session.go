package llm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/llm/internal/kernels"
)

// ErrContextFull matches the error for a text that is longer than its session can hold.
var ErrContextFull = errors.New("the context is full")

// SessionOptions is the size of a session.
type SessionOptions struct {
	// Context is the most tokens in a text, up to the model's own. 0 means that, or 4,096 if it is more.
	Context int
	// Batch is the most tokens of a prompt that go through the model together. 0 means 512.
	Batch int
}

// Session works on one text at a time. Each call is given the whole text, and computes
// only what follows the part that it has in common with the last.
// A call that is made while another is in progress is an error.
type Session struct {
	model   *Model
	options SessionOptions
	memory  owner
	work    workspace
	queue   *weft.Queue
	step    *weft.Batch // from the token at the position to its logits

	busy   sync.Mutex
	closed bool
	cached history
}

// NewSession allocates a session's cache and records its work. Close it to free them.
func (m *Model) NewSession(options SessionOptions) (*Session, error) {
	options.Context = cmp.Or(options.Context, min(m.Context(), 4096))
	options.Batch = min(cmp.Or(options.Batch, 512), options.Context)
	switch {
	case options.Context < 0 || options.Context > m.Context():
		return nil, fmt.Errorf("llm: a context of %d is not from 1 to the model's %d", options.Context, m.Context())
	case options.Batch < 0:
		return nil, fmt.Errorf("llm: a batch of %d is negative", options.Batch)
	}
	dev, cacheBytes := m.weights.dev, m.network.cacheBytes(options)
	s := &Session{model: m, options: options, memory: owner{dev: dev, err: checkFit(dev, m.bytes+cacheBytes)}}
	if err := s.open(); err != nil {
		s.memory.free()
		needs := fmt.Sprintf("a context of %d needs %s besides the weights' %s", options.Context, sizeText(cacheBytes), sizeText(m.bytes))
		return nil, fmt.Errorf("llm: %w", explainFit(err, dev, needs))
	}
	return s, nil
}

func (s *Session) open() (err error) {
	n, o := s.model.network, &s.memory
	rows := func(width int) weft.Buffer[float32] { return allocate[float32](o, s.options.Batch*width) }
	s.work = workspace{
		text:   kernels.Text{Tokens: allocate[int32](o, s.options.Context+1), Position: allocate[int32](o, 1)},
		splits: own(o, func() (kernels.Splits, error) { return kernels.NewSplits(o.dev, n.heads) }),
		logits: allocate[float32](o, s.model.Vocabulary()),
		x:      rows(n.width), spare: rows(n.width), branch: rows(n.width),
		qkv: rows(n.heads.QKV()), attended: rows(n.heads.Query * n.heads.Size), hidden: rows(n.hidden),
	}
	s.work.staging = kernels.Staging{
		Vectors: rows(max(n.width, n.hidden, n.heads.Query*n.heads.Size)), Sums: rows(max(n.width, 2*n.hidden, n.heads.QKV())), Factors: rows(1),
	}
	for _, y := range n.layers {
		size := y.slots(s.options) * n.heads.KV * n.heads.Size
		s.work.caches = append(s.work.caches, kernels.Cache{Keys: allocate[gpu.Float16](o, size), Values: allocate[gpu.Float16](o, size)})
		if slots := y.slots(s.options); slots < s.options.Context {
			s.cached.window, s.cached.slots = y.attention.Window, slots
		}
	}
	s.step = own(o, func() (*weft.Batch, error) {
		layers, residual := n.forward(&s.work, 0, 1)
		return o.dev.Record(append(layers, n.predict(&s.work, residual, 0))...)
	})
	if o.err == nil {
		s.queue, o.err = o.dev.NewQueue()
	}
	return o.err
}

// slots is the number of positions in a layer's cache. All of a batch's keys
// are written before any is read, so a window needs that much room besides.
func (y *layer) slots(options SessionOptions) int {
	return min(cmp.Or(y.attention.Window, options.Context)+options.Batch, options.Context)
}

func (n *network) cacheBytes(options SessionOptions) (bytes int) {
	for _, y := range n.layers {
		bytes += y.slots(options) * n.heads.KV * n.heads.Size * 4 // a float16 key and value
	}
	return bytes
}

// Context is the most tokens that the session can hold.
func (s *Session) Context() int { return s.options.Context }

// Close frees the session. Closing twice is harmless.
func (s *Session) Close() error {
	if !s.busy.TryLock() {
		return fmt.Errorf("llm: %w", errBusy)
	}
	defer s.busy.Unlock()
	s.closed = true
	s.memory.free()
	return s.queue.Close()
}

var errBusy = errors.New("the session is in use by another call")

// use runs one call's work on a text, and leaves the queue idle.
func (s *Session) use(ctx context.Context, tokens []int, work func() error) error {
	if !s.busy.TryLock() {
		return fmt.Errorf("llm: %w", errBusy)
	}
	defer s.busy.Unlock()
	if err := cmp.Or(s.checkText(tokens), ctx.Err()); err != nil {
		return fmt.Errorf("llm: %w", err)
	}
	err := work()
	drainErr := s.queue.Wait(context.WithoutCancel(ctx))
	if failed := err != nil && !errors.Is(err, ErrContextFull) && !errors.Is(err, ctx.Err()); failed || drainErr != nil {
		s.cached.rewind(0) // what a failed op wrote is unspecified
	}
	if err = cmp.Or(err, drainErr); err != nil {
		return fmt.Errorf("llm: %w", err)
	}
	return nil
}

func (s *Session) checkText(tokens []int) error {
	switch {
	case s.closed:
		return errors.New("the session is closed")
	case len(tokens) == 0:
		return errors.New("the text has no tokens")
	case len(tokens) > s.Context():
		return fmt.Errorf("%w: it holds %d tokens, and the text has %d", ErrContextFull, s.Context(), len(tokens))
	}
	for i, id := range tokens {
		if id < 0 || id >= s.model.Vocabulary() {
			return fmt.Errorf("token %d is %d, and the model has %d", i, id, s.model.Vocabulary())
		}
	}
	return nil
}

// prefill puts a text on the device and all but its last token in the cache, so that it is ready for a step.
// If visit is not nil, it returns an op to follow each token before the last, which is in some row of its batch.
func (s *Session) prefill(ctx context.Context, tokens []int, visit func(position, row int, r residual) weft.Op) error {
	text, last := s.work.text, len(tokens)-1
	start := s.cached.keepPrefix(tokens[:last])
	ids := make([]int32, len(tokens))
	for i, id := range tokens {
		ids[i] = int32(id)
	}
	running := s.queue.Submit(text.Tokens.Slice(0, len(ids)).WriteOp(ids), s.work.splits.Reset())
	for ; start < last; start += s.options.Batch {
		batch := tokens[start:min(start+s.options.Batch, last)]
		ops, residual := s.model.network.forward(&s.work, start, len(batch))
		for row := 0; row < len(batch) && visit != nil; row++ {
			ops = append(ops, visit(start+row, row, residual))
		}
		s.queue.Submit(weft.Fill(text.Position, int32(start)))
		s.cached.add(batch...)
		// The device has the next layer before it ends this one, and no more. So cancelling
		// is prompt, and only two layers hold temporary memory.
		for _, op := range ops {
			next := s.queue.Submit(op)
			if err := cmp.Or(running.Wait(ctx), ctx.Err()); err != nil {
				s.cached.rewind(start)
				return err
			}
			running = next
		}
	}
	s.queue.Submit(weft.Fill(text.Position, int32(last)))
	return running.Wait(ctx)
}

// Logits returns the score of each token as the next one after a text.
func (s *Session) Logits(ctx context.Context, tokens []int) ([]float32, error) {
	logits := make([]float32, s.model.Vocabulary())
	err := s.use(ctx, tokens, func() error {
		if err := s.prefill(ctx, tokens, nil); err != nil {
			return err
		}
		s.cached.add(tokens[len(tokens)-1])
		return s.queue.Submit(s.step.Op(), s.work.logits.ReadOp(logits)).Wait(ctx)
	})
	if err != nil {
		return nil, err
	}
	return logits, nil
}

// Surprises returns, for each of a text's tokens but the first, the negative natural logarithm
// of the probability that the model gives it. The exponential of their mean is the perplexity.
func (s *Session) Surprises(ctx context.Context, tokens []int) (surprises []float32, err error) {
	err = s.use(ctx, tokens, func() error {
		results, err := weft.AllocUninit[float32](s.memory.dev, len(tokens)-1)
		if err != nil {
			return err
		}
		defer results.Free()
		s.cached.rewind(0)
		err = s.prefill(ctx, tokens, func(i, row int, r residual) weft.Op {
			return weft.Sequence(s.model.network.predict(&s.work, r, row), kernels.Surprise(results.Slice(i, i+1), s.work.logits, tokens[i+1]))
		})
		if err != nil {
			return err
		}
		surprises = make([]float32, results.Len())
		return results.Read(surprises)
	})
	return surprises, err
}
