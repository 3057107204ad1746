package openai

import (
	"context"
	"errors"
	"sync"

	"github.com/weft-gpu/weft/llm"
)

// pool lends sessions. It takes the last one to come back, whose cache is likeliest to hold the start of the next prompt.
type pool struct {
	all   []*llm.Session
	turns chan struct{} // an element for each session that is lent

	mu   sync.Mutex
	idle []*llm.Session
}

func newPool(model *llm.Model, n int, options llm.SessionOptions) (*pool, error) {
	p := &pool{turns: make(chan struct{}, n)}
	for range n {
		s, err := model.NewSession(options)
		if err != nil {
			return nil, errors.Join(err, p.close())
		}
		p.all, p.idle = append(p.all, s), append(p.idle, s)
	}
	return p, nil
}

func (p *pool) take(ctx context.Context) (*llm.Session, error) {
	select {
	case p.turns <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	s := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	return s, nil
}

func (p *pool) put(s *llm.Session) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, s)
	<-p.turns
}

func (p *pool) close() (err error) {
	for _, s := range p.all {
		err = errors.Join(err, s.Close())
	}
	return err
}
