package gguf

import (
	"cmp"
	"fmt"
	"slices"
)

// A config is a model's config.json.
type config struct {
	Architecture string         `json:"model_type"`
	Context      int            `json:"max_position_embeddings"`
	Width        int            `json:"hidden_size"`
	FeedForward  int            `json:"intermediate_size"`
	Layers       int            `json:"num_hidden_layers"`
	Heads        int            `json:"num_attention_heads"`
	KVHeads      int            `json:"num_key_value_heads"`
	HeadSize     int            `json:"head_dim"`
	Vocabulary   int            `json:"vocab_size"`
	Epsilon      float64        `json:"rms_norm_eps"`
	Theta        float64        `json:"rope_theta"`
	RopeScaling  map[string]any `json:"rope_scaling"`
	Quantization map[string]any `json:"quantization_config"`
	Sliding      bool           `json:"use_sliding_window"`
	// transformers 5 moved the rotary settings here.
	Rope struct {
		Theta float64 `json:"rope_theta"`
		Type  string  `json:"rope_type"`
	} `json:"rope_parameters"`
}

func readConfig(dir string) (config, error) {
	const mostTokens = 1 << 22
	var c config
	switch err := readJSON(dir, "config.json", &c); {
	case err != nil:
		return c, err
	case !slices.Contains([]string{"llama", "qwen2", "qwen3"}, c.Architecture):
		return c, unsupported(fmt.Sprintf("the architecture %q (only llama, qwen2 and qwen3)", c.Architecture))
	case c.RopeScaling != nil, cmp.Or(c.Rope.Type, "default") != "default":
		return c, unsupported("a model with rope_scaling")
	case c.Quantization != nil:
		return c, unsupported("a model with quantization_config")
	case c.Sliding:
		return c, unsupported("a model with use_sliding_window")
	case min(c.Heads, c.Width, c.Layers, c.Vocabulary) <= 0, c.Vocabulary > mostTokens:
		return c, unsupported("a config.json without usable sizes")
	}
	return c, nil
}

func (c config) fields() []field {
	headSize := cmp.Or(c.HeadSize, c.Width/c.Heads)
	fields := []field{
		{"context_length", c.Context},
		{"embedding_length", c.Width},
		{"feed_forward_length", c.FeedForward},
		{"block_count", c.Layers},
		{"vocab_size", c.Vocabulary},
		{"attention.head_count", c.Heads},
		{"attention.head_count_kv", cmp.Or(c.KVHeads, c.Heads)},
		{"attention.key_length", headSize},
		{"attention.value_length", headSize},
		{"attention.layer_norm_rms_epsilon", c.Epsilon},
		{"rope.dimension_count", headSize},
		{"rope.freq_base", cmp.Or(c.Rope.Theta, c.Theta, 10000)},
	}
	for i := range fields {
		fields[i].key = c.Architecture + "." + fields[i].key
	}
	return append(fields, field{"general.architecture", c.Architecture})
}
