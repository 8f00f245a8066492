package gguf

import (
	"regexp"
	"strconv"
	"strings"
)

// A tensor is one tensor of the GGUF file.
type tensor struct {
	name string
	// shape starts with the columns.
	shape  []int64
	format Format
	// offset counts from the start of the file's data.
	offset int64
}

func (t tensor) values() int64 {
	n := int64(1)
	for _, size := range t.shape {
		n *= size
	}
	return n
}

// A piece says where a run of a source tensor's rows goes.
type piece struct {
	tensor tensor
	// The rows start at firstRow in the source and at targetRow in the tensor.
	firstRow, rows, targetRow int64
	// headRows, if set, asks for each head's rows in the interleaved order.
	headRows int64
}

var (
	modelTensor   = regexp.MustCompile(`^(.+)\.(weight|bias)$`)
	adapterTensor = regexp.MustCompile(`^base_model\.model\.(model\.layers\..+)\.lora_([AB])\.weight$`)
	layerModule   = regexp.MustCompile(`^model\.layers\.(\d+)\.(.+)$`)
	expertModule  = regexp.MustCompile(`^mlp\.experts\.(\d{1,6})\.(gate|up|down)_proj$`)

	topNames = map[string]string{"model.embed_tokens": "token_embd", "model.norm": "output_norm", "lm_head": "output"}
	// layerNames has two names for a module that holds two tensors, one above the other.
	layerNames = map[string][]string{
		"input_layernorm":          {"attn_norm"},
		"post_attention_layernorm": {"ffn_norm"},
		"self_attn.q_proj":         {"attn_q"},
		"self_attn.k_proj":         {"attn_k"},
		"self_attn.v_proj":         {"attn_v"},
		"self_attn.o_proj":         {"attn_output"},
		"self_attn.q_norm":         {"attn_q_norm"},
		"self_attn.k_norm":         {"attn_k_norm"},
		"mlp.gate_proj":            {"ffn_gate"},
		"mlp.up_proj":              {"ffn_up"},
		"mlp.down_proj":            {"ffn_down"},
		"mlp.gate":                 {"ffn_gate_inp"},
		"shared_mlp.input_linear":  {"ffn_gate", "ffn_up"},
		"shared_mlp.output_linear": {"ffn_down"},
	}
)

// ggufNames returns llama.cpp's names for a module, or nil.
func ggufNames(module string) []string {
	if name := topNames[module]; name != "" {
		return []string{name}
	}
	var names []string
	if m := layerModule.FindStringSubmatch(module); m != nil {
		for _, part := range layerNames[m[2]] {
			names = append(names, "blk."+m[1]+"."+part)
		}
	}
	return names
}

// whole returns the piece that copies source to a tensor of its own.
func whole(name string, source sourceTensor) piece {
	shape := []int64{source.columns(), source.rows()}[:len(source.Shape)]
	return piece{tensor: tensor{name: name, shape: shape, format: F32}, rows: source.rows()}
}

// placeWeights says where a tensor of a model goes.
func (c config) placeWeights(source sourceTensor) ([]piece, error) {
	m := modelTensor.FindStringSubmatch(source.name)
	switch {
	case strings.HasSuffix(source.name, ".rotary_emb.inv_freq"): // llama.cpp computes these
		return nil, nil
	case m == nil:
		return nil, unsupported("the tensor " + source.name)
	}
	if layer := layerModule.FindStringSubmatch(m[1]); layer != nil && len(source.Shape) == 2 {
		if expert := expertModule.FindStringSubmatch(layer[2]); expert != nil {
			index, _ := strconv.ParseInt(expert[1], 10, 64) // it has at most six digits
			p := whole("blk."+layer[1]+".ffn_"+expert[2]+"_exps."+m[2], source)
			p.tensor.shape, p.targetRow = append(p.tensor.shape, int64(c.Experts)), index*p.rows
			return []piece{p}, nil
		}
	}
	return c.placeOutputs(m[1], m[2], source)
}

// placeAdapter says where a tensor of a LoRA adapter goes.
func (c config) placeAdapter(source sourceTensor) ([]piece, error) {
	m := adapterTensor.FindStringSubmatch(source.name)
	if m == nil || ggufNames(m[1]) == nil {
		return nil, unsupported("the adapter's tensor " + source.name)
	}
	if m[2] == "B" {
		return c.placeOutputs(m[1], "weight.lora_b", source)
	}
	var pieces []piece // A's rows are the rank, so both halves of a double module need all of it
	for _, name := range ggufNames(m[1]) {
		pieces = append(pieces, whole(name+".weight.lora_a", source))
	}
	return pieces, nil
}

// placeOutputs places a tensor that has a row for each output of its module.
func (c config) placeOutputs(module, suffix string, source sourceTensor) ([]piece, error) {
	names := ggufNames(module)
	if names == nil {
		return nil, unsupported("the tensor " + source.name)
	}
	var pieces []piece
	for i, name := range names {
		p := whole(name+"."+suffix, source)
		rotary := strings.HasSuffix(name, ".attn_q") || strings.HasSuffix(name, ".attn_k")
		if rotary && architectures[c.Type].interleaved {
			p.headRows = int64(c.HeadSize)
		}
		if p.rows%int64(len(names)) != 0 || p.headRows%2 != 0 || p.rows%max(p.headRows, 1) != 0 {
			return nil, unsupported("the shape of " + source.name)
		}
		if len(names) > 1 {
			p.rows /= int64(len(names))
			p.firstRow, p.tensor.shape[1] = int64(i)*p.rows, p.rows
		}
		pieces = append(pieces, p)
	}
	return pieces, nil
}

// formatFor returns how t is stored in a model of the given format. Vectors
// and the choice of experts stay exact, and the vocabulary's tensors, whose
// errors reach every token's probability directly, keep at least 8 bits.
func (t tensor) formatFor(model Format) Format {
	switch {
	case len(t.shape) == 1, t.shape[0]%blockValues != 0, strings.Contains(t.name, ".ffn_gate_inp."):
		return F32
	case model == Q4 && !strings.HasPrefix(t.name, "blk."):
		return Q8
	}
	return model
}
