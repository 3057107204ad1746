package product

import (
	"fmt"
	"math"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

// stripes hides some keys, and all from the third query.
//
//weft:func
func stripes(head, query, key int) float32 {
	if query == 2 || (head+query+key)%5 == 0 {
		return unseen()
	}
	return float32(key%7) / 4
}

// rising makes each row's greatest score grow by more than the slack, again and again.
//
//weft:func
func rising(_, query, key int) float32 { return float32(key*(query%3)) / 3 }

type attentionCase struct {
	Attention
	mask            func(head, query, key int) float32
	storage         storage
	software, large bool
}

var attentionCases = map[string]attentionCase{
	"plain":  {Attention: Attention{Heads: 1, Group: 1, Queries: 20, Keys: 50, Depth: 32, ValueDepth: 32, Scale: 0.5}, software: true},
	"causal": {Attention: Attention{Heads: 1, Group: 2, Queries: 37, Keys: 37, Depth: 24, ValueDepth: 17, Scale: 3, Causal: true}, storage: storage{order: []int{1, 0, 2}}},
	"window": {Attention: Attention{Heads: 2, Group: 1, Queries: 9, Keys: 90, Depth: 16, ValueDepth: 16, Scale: -1, Causal: true, Window: 20}, storage: gaps},
	"blind":  {Attention: Attention{Heads: 1, Group: 1, Queries: 70, Keys: 3, Depth: 8, ValueDepth: 8, Scale: 1, Causal: true}},
	"masked": {Attention: Attention{Heads: 1, Group: 2, Queries: 5, Keys: 40, Depth: 16, ValueDepth: 16, Scale: 1, Mask: &stripesFn}, mask: stripes},
	"rising": {Attention: Attention{Heads: 1, Group: 1, Queries: 4, Keys: 130, Depth: 16, ValueDepth: 16, Scale: 1, Mask: &risingFn}, mask: rising},
	"decode": {Attention: Attention{Heads: 1, Group: 3, Queries: 1, Keys: 530, Depth: 16, ValueDepth: 16, Scale: 1, Causal: true}},
	"empty":  {Attention: Attention{Heads: 2, Group: 1, Queries: 3, Depth: 16, ValueDepth: 16, Scale: 1}, software: true},
	"long":   {Attention: Attention{Heads: 24, Group: 1, Queries: 1024, Keys: 1024, Depth: 128, ValueDepth: 128, Scale: 0.5, Causal: true}, large: true},
	"odd":    {Attention: Attention{Heads: 3, Group: 4, Queries: 333, Keys: 777, Depth: 80, ValueDepth: 80, Scale: 0.3, Causal: true, Window: 300}, large: true},
	"wide":   {Attention: Attention{Heads: 2, Group: 4, Queries: 100, Keys: 600, Depth: 256, ValueDepth: 256, Scale: 0.1}, large: true},
}

func testAttention[T Float](t *testing.T, kinds []kind, tolerance float64, names ...string) {
	for _, name := range names {
		c := attentionCases[name]
		t.Run(fmt.Sprintf("%T %s", *new(T), name), func(t *testing.T) {
			eachKind(t, c.software, kinds, func(t *testing.T, dev *weft.Device) {
				if c.large {
					onHardware(t, dev)
				}
				heads := c.Heads * c.Group
				q, k := newArray[T](t, dev, c.storage, heads, c.Queries, c.Depth), newArray[T](t, dev, c.storage, c.Heads, c.Keys, c.Depth)
				v := newArray[T](t, dev, storage{order: c.storage.order, reversed: name == "window"}, c.Heads, c.Keys+1, c.ValueDepth)
				known := map[[2]int][]float64{}
				check(t, dev, heads, c.Queries, c.ValueDepth, tolerance, func(store Store[float32]) weft.Op {
					return Attend(c.Attention, q.matrices(heads), k.matrices(c.Heads), v.matrices(c.Heads), store)
				}, func(head, query, column int) (sum float64) {
					if known[[2]int{head, query}] == nil {
						known[[2]int{head, query}] = weightsOf(c, q, k, head, query)
					}
					for key, weight := range known[[2]int{head, query}] {
						sum += weight * v.at(head/c.Group, key, column)
					}
					return sum
				})
			})
		})
	}
}

func weightsOf[T Float](c attentionCase, q, k array[T], head, query int) []float64 {
	weights, best, total := make([]float64, c.Keys), -math.MaxFloat64, math.SmallestNonzeroFloat64
	for key := range weights {
		weights[key] = math.Inf(-1)
		if behind := c.Keys - c.Queries + query - key; c.Causal && (behind < 0 || c.Window > 0 && behind >= c.Window) {
			continue
		}
		var dot float64
		for i := range c.Depth {
			dot += q.at(head, query, i) * k.at(head/c.Group, key, i)
		}
		if weights[key] = dot * float64(c.Scale); c.mask != nil {
			weights[key] += float64(c.mask(head, query, key))
		}
		best = max(best, weights[key])
	}
	for key, score := range weights {
		weights[key] = math.Exp(score - best)
		total += weights[key]
	}
	for key := range weights {
		weights[key] /= total
	}
	return weights
}

func TestAttentionInSteps(t *testing.T) {
	defer func(usual int) { mostScores = usual }(mostScores)
	mostScores = 1000
	testAttention[float32](t, nil, 1e-5, "plain", "causal", "window", "blind", "masked", "rising", "empty")
	testAttention[float32](t, []kind{noTiles}, 1e-5, "decode")
}

func TestFlashAttention(t *testing.T) {
	testAttention[gpu.Float16](t, []kind{tiles}, 1e-3, "plain", "causal", "window", "blind", "masked", "rising", "decode", "long", "odd", "wide")
	testAttention[gpu.BFloat16](t, []kind{strips}, 8e-3, "masked")
}
