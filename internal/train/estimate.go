package train

import (
	"cmp"
	"sort"

	"github.com/tidwall/gjson"

	"github.com/hone/hone/internal/local"
)

// These are lora.py's.
const packTokens, chunkTokens, rejectedExtra, keptValues = 384, 512, 512, 28_000_000

// A load is all that the built-in trainer's memory depends on, but for the length of its rows.
type load struct {
	parameters, layers, width, vocabulary int64
	// context is the most tokens that the model takes, if that is known.
	context int
	// queries and keys are the widths of all heads together.
	queries, keys int64
	// feedForward is the width of a layer's, or of one expert, and expertsUsed is zero without experts.
	feedForward, expertsUsed int64

	// valueBytes is 2 for bfloat16 and 4 for float32.
	valueBytes, rank int64
	fourBit, onCPU   bool
}

func loadOf(weights local.Safetensors) load {
	config := gjson.ParseBytes(weights.Config)
	get := func(keys ...string) (n int64) {
		for _, key := range keys {
			n = cmp.Or(n, config.Get(key).Int(), config.Get("text_config."+key).Int())
		}
		return n
	}
	heads := max(get("num_attention_heads"), 1)
	headSize := cmp.Or(get("head_dim"), get("hidden_size")/heads)
	l := load{
		parameters: weights.Bytes / 2, layers: get("num_hidden_layers"), width: get("hidden_size"), vocabulary: get("vocab_size"),
		queries: heads * headSize, keys: cmp.Or(get("num_key_value_heads"), heads) * headSize,
		feedForward: get("moe_intermediate_size", "shared_intermediate_size", "intermediate_size"),
		expertsUsed: get("num_experts_per_tok"), context: int(get("max_position_embeddings")),
	}
	if cmp.Or(config.Get("dtype").Str, config.Get("torch_dtype").Str) == "float32" {
		l.parameters /= 2
	}
	return l
}

// linear counts the weights of the layers that four_bit shrinks and LoRA adapts, and their inputs and outputs.
// Experts are not among them.
func (l load) linear() (weights, edges int64) {
	weights, edges = 2*l.width*(l.queries+l.keys), 4*l.width+2*(l.queries+l.keys)
	if l.expertsUsed == 0 {
		weights, edges = weights+3*l.width*l.feedForward, edges+3*(l.width+l.feedForward)
	}
	return l.layers * weights, l.layers * edges
}

// adapterBytes is the size of an adapter. Its gradients and the optimizer take three times as much again.
func (l load) adapterBytes() int64 {
	_, edges := l.linear()
	return 4 * l.rank * edges
}

// tensorBytes is the most that tensors take while it trains on a row and a rejected draft.
// `bench/run memory` holds it to a trace of the trainer.
func (l load) tensorBytes(tokens int) int64 {
	weights := l.parameters * l.valueBytes
	if shrunk, _ := l.linear(); l.fourBit { // Four bits for each, and a float32 for each 64.
		weights += shrunk*9/16 - shrunk*l.valueBytes
	}
	// While a layer is computed again for its gradients, a token holds this much.
	values := 6 * l.feedForward
	if l.expertsUsed > 0 {
		values = l.expertsUsed * (values + 3*l.width)
	}
	inLayer := (values+4*(l.width+l.queries))*l.valueBytes + 14*l.width
	logits, places := 12*chunkTokens*l.vocabulary, int64(max(tokens+rejectedExtra, 2*packTokens))
	activations := places*l.layers*l.width*l.valueBytes + max(places*inLayer, logits)
	kept := max(packTokens, min(int64(tokens), keptValues/max(l.layers*l.width, 1)))
	if short := kept*l.layers*inLayer + logits; l.onCPU && (int64(tokens) <= kept || short > activations) {
		activations = short // For short rows nothing is computed twice, so every layer holds its own.
	}
	return weights + 4*l.adapterBytes() + activations
}

// reserve allows for what is no tensor: CUDA's context and workspaces or Python itself, and gaps in the allocator.
const reserve = 1_500_000_000

func (l load) fits(tokens int, capacity int64) bool { return l.tensorBytes(tokens)+reserve <= capacity }

// longestRow returns the most tokens that fit: the model's context, or else whole hundreds.
func (l load) longestRow(capacity int64) int {
	const unit, most = 100, 10_000
	hundreds := sort.Search(most, func(n int) bool { return !l.fits(unit*(n+1), capacity) })
	return min(unit*hundreds, cmp.Or(l.context, unit*most))
}
