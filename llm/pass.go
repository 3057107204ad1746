package llm

import (
	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/llm/internal/kernels"
)

// workspace is the device memory of a session.
type workspace struct {
	text   kernels.Text
	caches []kernels.Cache // for each layer
	splits kernels.Splits
	logits weft.Buffer[float32]
	// These have a row for each token of a batch.
	x, spare, branch, qkv, attended, hidden weft.Buffer[float32]
}

// residual is the vectors that go through the layers, with room to join them with a branch that is still to be added.
type residual kernels.Input

// forward takes the tokens from the text's position on through every layer, in six launches for each.
// It leaves the position as it is.
func (n *network) forward(w *workspace, tokens int) (weft.Op, residual) {
	rows := func(b weft.Buffer[float32], width int) weft.Buffer[float32] { return b.Slice(0, tokens*width) }
	qkv, attended, hidden := rows(w.qkv, n.heads.QKV()), rows(w.attended, n.heads.Query*n.heads.Size), rows(w.hidden, n.hidden)
	r := residual{X: rows(w.x, n.width), Joined: rows(w.spare, n.width), Branch: rows(w.branch, n.width)}

	ops := []weft.Op{kernels.Embed(r.X, n.embeddings, n.embeddingScale, w.text)}
	for i, y := range n.layers {
		ops = append(ops,
			kernels.Multiply(kernels.Into(qkv, y.qkvBias), y.qkv, r.take(y.attentionNorm)),
			kernels.Place(w.caches[i], qkv, n.heads, y.queryNorm, y.keyNorm, y.rotation, w.text),
			kernels.Attend(attended, qkv, w.caches[i], y.attention, w.splits, w.text),
			kernels.Multiply(r.add(y.afterAttention), y.attentionOut, kernels.Input{X: attended}),
			kernels.Multiply(kernels.Gated(hidden, y.activation), y.gateUp, r.take(y.feedNorm)),
			kernels.Multiply(r.add(y.afterFeed), y.down, kernels.Input{X: hidden}))
	}
	return weft.Sequence(ops...), r
}

// predict computes the logits that follow one of a batch's tokens.
func (n *network) predict(w *workspace, r residual, token int) weft.Op {
	for _, b := range []*weft.Buffer[float32]{&r.X, &r.Joined, &r.Branch} {
		*b = b.Slice(token*n.width, (token+1)*n.width)
	}
	return kernels.Multiply(kernels.Into(w.logits, weft.Buffer[float32]{}), n.output, r.take(n.outputNorm))
}

// take is the input of a product that reads the vectors. That product also does what add has left.
func (r *residual) take(norm kernels.Norm) kernels.Input {
	if !r.BranchNorm.Present() {
		return kernels.Input{X: r.X, Norm: norm}
	}
	in := kernels.Input(*r)
	in.Norm = norm
	r.X, r.Joined, r.BranchNorm = r.Joined, r.X, kernels.Norm{}
	return in
}

// add is the output of a product whose results, after a norm if there is one, are added to the vectors.
func (r *residual) add(norm kernels.Norm) kernels.Output {
	if !norm.Present() {
		return kernels.Onto(r.X)
	}
	r.BranchNorm = norm
	return kernels.Into(r.Branch, weft.Buffer[float32]{})
}
