package llm

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gguf"
	"github.com/weft-gpu/weft/llm/tokenizer"
)

// Model is a network's weights on a device. Any number of sessions can use it, from different goroutines.
type Model struct {
	weights   owner
	bytes     int
	network   *network
	tokenizer *tokenizer.Tokenizer
}

// LoadOptions is what can be chosen about loading.
type LoadOptions struct {
	// Progress, unless nil, is called with the bytes that are on the device so far.
	Progress func(done, total int)
}

// Load copies a file's weights to a device, as they are. The file can be closed afterwards.
// Whatever Load does not support, it refuses by name. A model that does not fit is an error
// that matches [weft.ErrOutOfMemory].
func Load(ctx context.Context, dev *weft.Device, file *gguf.File, options LoadOptions) (*Model, error) {
	m := &Model{bytes: totalBytes(file.Tensors)}
	if err := m.load(ctx, dev, file, options); err != nil {
		m.Close()
		return nil, fmt.Errorf("llm: %w", explainFit(err, dev, "the weights need "+sizeText(m.bytes)))
	}
	return m, nil
}

func (m *Model) load(ctx context.Context, dev *weft.Device, file *gguf.File, options LoadOptions) error {
	name, err := gguf.Get[string](file.Metadata, "general.architecture")
	if err != nil {
		return err
	}
	describe, known := architectures[name]
	if !known {
		return fmt.Errorf("architecture %.80q is not supported, only %s", name, strings.Join(slices.Sorted(maps.Keys(architectures)), ", "))
	}
	if m.tokenizer, err = tokenizer.New(file.Metadata); err != nil && !errors.Is(err, tokenizer.ErrNoVocabulary) {
		return err
	}
	l := &loader{owner: owner{dev: dev, err: checkFit(dev, m.bytes)}, file: file, architecture: name, used: map[string]bool{}}
	m.network = describe(l)
	l.checkAllUsed()
	l.copyMatrices(ctx, options.Progress)
	m.weights = l.owner
	return l.err
}

// Close frees the weights. Sessions that still use them then fail.
func (m *Model) Close() { m.weights.free() }

// Tokenizer returns the file's tokenizer, or [tokenizer.ErrNoVocabulary] for a file that has only weights.
func (m *Model) Tokenizer() (*tokenizer.Tokenizer, error) {
	if m.tokenizer == nil {
		return nil, tokenizer.ErrNoVocabulary
	}
	return m.tokenizer, nil
}

// Vocabulary is the number of logits. Token ids are below it.
func (m *Model) Vocabulary() int { return m.network.output.Rows }

// Context is the number of tokens that the model was trained to hold.
func (m *Model) Context() int { return m.network.context }
