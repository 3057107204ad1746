package llm

import (
	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/llm/internal/kernels"
)

// workspace is the device memory of a session.
type workspace struct {
	text    kernels.Text
	caches  []kernels.Cache // for each layer
	splits  kernels.Splits
	staging kernels.Staging
	logits  weft.Buffer[float32]
	// These have a row for each token of a batch.
	x, spare, branch, qkv, attended, hidden weft.Buffer[float32]
}

// residual is the vectors that go through the layers, with room to join them with a branch that is still to be added.
type residual kernels.Input

// manyTokens is the least for which a batch is worth package tensor's matrix kernels.
const manyTokens = 16

// forward returns an op for each layer, which take some tokens from the text's position on. For a few tokens a
// layer is six launches, and the position is read on the device. For many it must be start. It stays as it is.
func (n *network) forward(w *workspace, start, tokens int) (layers []weft.Op, r residual) {
	rows := func(b weft.Buffer[float32], width int) weft.Buffer[float32] { return b.Slice(0, tokens*width) }
	qkv, attended, hidden := rows(w.qkv, n.heads.QKV()), rows(w.attended, n.heads.Query*n.heads.Size), rows(w.hidden, n.hidden)
	r = residual{X: rows(w.x, n.width), Joined: rows(w.spare, n.width), Branch: rows(w.branch, n.width)}

	multiply := func(out kernels.Output, m kernels.Matrix, in kernels.Input) weft.Op {
		if tokens >= manyTokens {
			return kernels.MultiplyMany(out, m, in, w.staging)
		}
		return kernels.Multiply(out, m, in)
	}
	attend := func(cache kernels.Cache, a kernels.Attention) weft.Op {
		if tokens >= manyTokens {
			return kernels.AttendMany(attended, qkv, cache, a, start)
		}
		return kernels.Attend(attended, qkv, cache, a, w.splits, w.text)
	}

	layers = []weft.Op{kernels.Embed(r.X, n.embeddings, n.embeddingScale, w.text)}
	for i, y := range n.layers {
		layers = append(layers, weft.Sequence(
			multiply(kernels.Into(qkv, y.qkvBias), y.qkv, r.take(y.attentionNorm)),
			kernels.Place(w.caches[i], qkv, n.heads, y.queryNorm, y.keyNorm, y.rotation, w.text),
			attend(w.caches[i], y.attention),
			multiply(r.add(y.afterAttention), y.attentionOut, kernels.Input{X: attended}),
			multiply(kernels.Gated(hidden, y.activation), y.gateUp, r.take(y.feedNorm)),
			multiply(r.add(y.afterFeed), y.down, kernels.Input{X: hidden})))
	}
	return layers, r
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
