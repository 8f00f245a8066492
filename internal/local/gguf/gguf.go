// Package gguf repacks Hugging Face models and PEFT adapters of the llama,
// qwen2 and qwen3 architectures as the GGUF files that llama.cpp reads.
package gguf

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

// Options adjust a repacking.
type Options struct {
	// Exact keeps 32-bit weights instead of quantizing them to Q8_0.
	Exact bool
	// Progress is told the bytes written. An error from it stops the work.
	Progress func(done, total int64) error
}

// Model writes the model in dir to w.
func Model(w io.Writer, dir string, opts Options) error {
	c, fields, err := describe(dir)
	if err != nil {
		return err
	}
	paths, err := weightFiles(dir)
	if err != nil {
		return err
	}
	return repack(w, paths, fields, opts, func(name string, source sourceTensor) (tensor, error) {
		m := modelTensor.FindStringSubmatch(name)
		if m == nil {
			return tensor{}, unsupported("the tensor " + name)
		}
		t, err := c.place(m[1], m[2], source)
		t.quantized = !opts.Exact && len(source.Shape) == 2 && source.columns()%q8Values == 0
		return t, err
	})
}

// Supports reports why the model in dir cannot be repacked. It reads only the
// small files, so it can run before the weights are downloaded.
func Supports(dir string) error {
	_, _, err := describe(dir)
	return err
}

func describe(dir string) (config, []field, error) {
	c, err := readConfig(dir)
	if err != nil {
		return c, nil, err
	}
	tokenizer, err := tokenizerFields(dir, c)
	return c, append(c.fields(), tokenizer...), err
}

func weightFiles(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, entry := range entries {
		if IsWeights(entry.Name()) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	if paths == nil {
		return nil, fmt.Errorf("%s has no model.safetensors; name a folder that does, or a .gguf file", dir)
	}
	return paths, nil
}

// IsWeights reports whether a file of this name holds a model's weights.
func IsWeights(name string) bool { return weightsName.MatchString(name) }

var (
	weightsName   = regexp.MustCompile(`^model(-\d+-of-\d+)?\.safetensors$`)
	modelTensor   = regexp.MustCompile(`^(.+)\.(weight|bias)$`)
	adapterTensor = regexp.MustCompile(`^base_model\.model\.(model\.layers\..+)\.lora_([AB])\.weight$`)
)

// Adapter writes the PEFT adapter in dir to w. baseDir holds the config.json
// of the model it was trained on.
func Adapter(w io.Writer, dir, baseDir string) error {
	c, err := readConfig(baseDir)
	if err != nil {
		return err
	}
	var lora struct {
		Alpha        float64        `json:"lora_alpha"`
		RSLoRA       bool           `json:"use_rslora"`
		DoRA         bool           `json:"use_dora"`
		AlphaPattern map[string]any `json:"alpha_pattern"`
	}
	switch err := readJSON(dir, "adapter_config.json", &lora); {
	case err != nil:
		return err
	case lora.RSLoRA:
		return unsupported("rsLoRA")
	case lora.DoRA:
		return unsupported("DoRA")
	case len(lora.AlphaPattern) > 0:
		return unsupported("alpha_pattern")
	}
	fields := []field{
		{"general.architecture", c.Architecture}, {"general.type", "adapter"},
		{"adapter.type", "lora"}, {"adapter.lora.alpha", lora.Alpha},
	}
	paths := []string{filepath.Join(dir, "adapter_model.safetensors")}
	return repack(w, paths, fields, Options{}, func(name string, source sourceTensor) (tensor, error) {
		m := adapterTensor.FindStringSubmatch(name)
		if m == nil {
			return tensor{}, unsupported("the adapter's tensor " + name)
		}
		if m[2] == "B" {
			return c.place(m[1], "weight.lora_b", source)
		}
		placed, err := ggufName(m[1]) // A's rows are the rank, which has no rotary order
		return tensor{name: placed + ".weight.lora_a", source: source}, err
	})
}

func repack(w io.Writer, paths []string, fields []field, opts Options, place func(string, sourceTensor) (tensor, error)) error {
	sources := map[string]sourceTensor{}
	for _, path := range paths {
		f, err := os.Open(path)
		if err != nil {
			return err
		}
		defer f.Close()
		if err := readTensors(f, sources); err != nil {
			return err
		}
	}
	var tensors []tensor
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		t, err := place(name, sources[name])
		if err != nil {
			return err
		}
		tensors = append(tensors, t)
	}
	if opts.Progress == nil {
		opts.Progress = func(int64, int64) error { return nil }
	}
	return write(w, fields, tensors, opts.Progress)
}

var (
	layerName = regexp.MustCompile(`^model\.layers\.(\d+)\.(.+)$`)
	topNames  = map[string]string{"model.embed_tokens": "token_embd", "model.norm": "output_norm", "lm_head": "output"}
	partNames = map[string]string{
		"input_layernorm": "attn_norm", "post_attention_layernorm": "ffn_norm",
		"self_attn.q_proj": "attn_q", "self_attn.k_proj": "attn_k", "self_attn.v_proj": "attn_v", "self_attn.o_proj": "attn_output",
		"self_attn.q_norm": "attn_q_norm", "self_attn.k_norm": "attn_k_norm",
		"mlp.gate_proj": "ffn_gate", "mlp.up_proj": "ffn_up", "mlp.down_proj": "ffn_down",
	}
)

func ggufName(module string) (string, error) {
	if name := topNames[module]; name != "" {
		return name, nil
	}
	if m := layerName.FindStringSubmatch(module); m != nil && partNames[m[2]] != "" {
		return "blk." + m[1] + "." + partNames[m[2]], nil
	}
	return "", unsupported("the tensor " + module)
}

func (c config) place(module, suffix string, source sourceTensor) (tensor, error) {
	name, err := ggufName(module)
	t := tensor{name: name + "." + suffix, source: source}
	if c.Architecture == "llama" {
		t.heads = map[string]int{".attn_q": c.Heads, ".attn_k": cmp.Or(c.KVHeads, c.Heads)}[filepath.Ext(name)]
	}
	if t.heads > 0 && source.rows()%int64(2*t.heads) != 0 {
		return t, unsupported("the shape of " + module + "." + suffix)
	}
	return t, err
}

func unsupported(what string) error {
	return fmt.Errorf("hone cannot repack %s; name a ready-made .gguf file instead", what)
}

func readJSON(dir, name string, into any) error {
	data, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("%s: %w", filepath.Join(dir, name), err)
	}
	return nil
}
