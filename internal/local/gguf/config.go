package gguf

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// An architecture is how llama.cpp holds one model_type of transformers.
type architecture struct {
	name string
	// interleaved says that llama.cpp rotates neighbouring values of a head,
	// where transformers pairs the head's two halves.
	interleaved bool
}

var architectures = map[string]architecture{
	"llama":            {"llama", true},
	"smollm3":          {"smollm3", true},
	"granite":          {"granite", true},
	"granitemoehybrid": {"granite", true},
	"qwen2":            {"qwen2", false},
	"qwen3":            {"qwen3", false},
	"qwen3_moe":        {"qwen3moe", false},
}

// A config is a model's config.json.
type config struct {
	Type         string         `json:"model_type"`
	Context      int            `json:"max_position_embeddings"`
	Width        int            `json:"hidden_size"`
	FeedForward  int            `json:"intermediate_size"`
	Layers       int            `json:"num_hidden_layers"`
	Heads        int            `json:"num_attention_heads"`
	KVHeads      int            `json:"num_key_value_heads"`
	HeadSize     int            `json:"head_dim"`
	Vocabulary   int            `json:"vocab_size"`
	Epsilon      float64        `json:"rms_norm_eps"`
	Quantization map[string]any `json:"quantization_config"`
	Sliding      bool           `json:"use_sliding_window"`
	LayerTypes   []string       `json:"layer_types"`

	// transformers 5 moved the first two into the third.
	Theta       float64 `json:"rope_theta"`
	RopeScaling *rope   `json:"rope_scaling"`
	Rope        rope    `json:"rope_parameters"`

	// SmolLM3 has a 0 here for each layer without positions.
	RopeLayers []int `json:"no_rope_layers"`

	// These are Granite's.
	AttentionScale    float64 `json:"attention_multiplier"`
	EmbeddingScale    float64 `json:"embedding_multiplier"`
	ResidualScale     float64 `json:"residual_multiplier"`
	LogitScale        float64 `json:"logits_scaling"`
	SharedFeedForward int     `json:"shared_intermediate_size"`
	Positions         string  `json:"position_embedding_type"`

	// These are for a mixture of experts. The count goes by either name.
	Experts           int  `json:"num_experts"`
	LocalExperts      int  `json:"num_local_experts"`
	ExpertsUsed       int  `json:"num_experts_per_tok"`
	ExpertFeedForward int  `json:"moe_intermediate_size"`
	NormalizedExperts bool `json:"norm_topk_prob"`
}

// A rope holds the settings of the rotary position embedding.
type rope struct {
	Theta           float64 `json:"rope_theta"`
	Type            string  `json:"rope_type"`
	OlderType       string  `json:"type"`
	Factor          float64 `json:"factor"`
	LowFactor       float64 `json:"low_freq_factor"`
	HighFactor      float64 `json:"high_freq_factor"`
	OriginalContext float64 `json:"original_max_position_embeddings"`
}

func readConfig(dir string) (config, error) {
	var c config
	if err := readJSON(dir, "config.json", &c); err != nil {
		return c, err
	}
	if c.RopeScaling != nil {
		c.Rope = *c.RopeScaling
	}
	c.Rope.Theta = cmp.Or(c.Rope.Theta, c.Theta, 10000)
	c.Rope.Type = cmp.Or(c.Rope.Type, c.Rope.OlderType, "default")
	c.KVHeads = cmp.Or(c.KVHeads, c.Heads)
	c.HeadSize = cmp.Or(c.HeadSize, c.Width/max(c.Heads, 1))
	c.FeedForward = cmp.Or(c.SharedFeedForward, c.FeedForward)
	c.Experts = cmp.Or(c.Experts, c.LocalExperts)
	if obstacle := c.obstacle(); obstacle != "" {
		return c, unsupported(obstacle)
	}
	return c, nil
}

// obstacle names what llama.cpp would compute differently from transformers.
func (c config) obstacle() string {
	const largestSize = 1 << 22
	sizes := []int{c.Heads, c.KVHeads, c.HeadSize, c.Width, c.Layers, c.Vocabulary}
	notAttention := func(layer string) bool { return layer != "attention" && layer != "full_attention" }
	switch {
	case architectures[c.Type].name == "":
		known := strings.Join(slices.Sorted(maps.Keys(architectures)), ", ")
		return fmt.Sprintf("the architecture %q (only %s)", c.Type, known)
	case slices.Min(sizes) <= 0, slices.Max(sizes) > largestSize, c.Experts < 0, c.Experts > largestSize:
		return "a config.json without usable sizes"
	case c.Rope.Type != "default" && (c.Rope.Type != "llama3" || c.Type != "llama"):
		return fmt.Sprintf("a model with rope_scaling of the type %q", c.Rope.Type)
	case c.Quantization != nil:
		return "a model with quantization_config"
	case c.Sliding:
		return "a model with use_sliding_window"
	case slices.ContainsFunc(c.LayerTypes, notAttention):
		return "a model whose layer_types are not all attention"
	case c.Type == "granitemoehybrid" && (c.Experts > 0 || c.Positions != "rope"):
		return "a Granite model with experts or without rotary positions"
	case c.Type == "qwen3_moe" && !c.NormalizedExperts:
		return "a mixture of experts without norm_topk_prob"
	}
	for layer, rotates := range c.RopeLayers {
		if (rotates == 0) != (layer%4 == 3) {
			return "no_rope_layers other than every fourth"
		}
	}
	return ""
}

func (c config) fields() []field {
	fields := []field{
		{"context_length", c.Context},
		{"embedding_length", c.Width},
		{"feed_forward_length", c.FeedForward},
		{"block_count", c.Layers},
		{"vocab_size", c.Vocabulary},
		{"attention.head_count", c.Heads},
		{"attention.head_count_kv", c.KVHeads},
		{"attention.key_length", c.HeadSize},
		{"attention.value_length", c.HeadSize},
		{"attention.layer_norm_rms_epsilon", c.Epsilon},
		{"rope.dimension_count", c.HeadSize},
		{"rope.freq_base", c.Rope.Theta},
	}
	name := architectures[c.Type].name
	switch name {
	case "granite":
		fields = append(fields,
			field{"attention.scale", cmp.Or(c.AttentionScale, 1)},
			field{"embedding_scale", cmp.Or(c.EmbeddingScale, 1)},
			field{"residual_scale", cmp.Or(c.ResidualScale, 1)},
			field{"logit_scale", cmp.Or(c.LogitScale, 1)})
	case "qwen3moe":
		fields = append(fields,
			field{"expert_count", c.Experts},
			field{"expert_used_count", c.ExpertsUsed},
			field{"expert_feed_forward_length", c.ExpertFeedForward})
	}
	for i := range fields {
		fields[i].key = name + "." + fields[i].key
	}
	return append(fields, field{"general.architecture", name})
}

// ropeFactors returns what Llama 3 divides each rotary frequency by, or nil
// for other models. Slow rotations are divided by the whole factor, fast ones
// not at all, and those between by a blend.
func (c config) ropeFactors() []float32 {
	r := c.Rope
	if r.Type != "llama3" {
		return nil
	}
	factors := make([]float32, c.HeadSize/2)
	for i := range factors {
		wavelength := 2 * math.Pi * math.Pow(r.Theta, float64(2*i)/float64(c.HeadSize))
		kept := (r.OriginalContext/wavelength - r.LowFactor) / (r.HighFactor - r.LowFactor)
		kept = min(max(kept, 0), 1)
		factors[i] = float32(1 / (kept + (1-kept)/r.Factor))
	}
	return factors
}
