package gguf

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// SmallFiles are the files besides the weights that repacking reads.
var SmallFiles = []string{
	"config.json", "generation_config.json", "tokenizer.json", "tokenizer_config.json",
	"chat_template.jinja", weightsIndex,
}

// llama.cpp's token types.
const (
	normalToken  = 1
	controlToken = 3
	userToken    = 4
	unusedToken  = 5
)

func tokenizerFields(dir string, c config) ([]field, error) {
	files := map[string]string{}
	for _, name := range SmallFiles {
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil && (name == "tokenizer.json" || !os.IsNotExist(err)) {
			return nil, err
		}
		files[name] = string(data)
	}
	tokenizer, settings := gjson.Parse(files["tokenizer.json"]), gjson.Parse(files["tokenizer_config.json"])
	splitter := splitterName(tokenizer)
	if splitter == "" {
		return nil, unsupported("this tokenizer (only those of Granite, Llama 3, Qwen and SmolLM)")
	}
	template := cmp.Or(files["chat_template.jinja"], settings.Get("chat_template").Str)
	if template == "" {
		return nil, fmt.Errorf("the model has no chat template; use its instruction-tuned version")
	}
	tokens, types, err := vocabulary(tokenizer, c.Vocabulary)
	if err != nil {
		return nil, err
	}
	var merges []string
	for _, merge := range tokenizer.Get("model.merges").Array() {
		if pair := merge.Array(); len(pair) == 2 {
			merges = append(merges, pair[0].Str+" "+pair[1].Str)
		} else {
			merges = append(merges, merge.Str)
		}
	}
	fields := []field{
		{"tokenizer.ggml.model", "gpt2"}, {"tokenizer.ggml.pre", splitter},
		{"tokenizer.ggml.tokens", tokens}, {"tokenizer.ggml.token_type", types}, {"tokenizer.ggml.merges", merges},
		{"tokenizer.ggml.add_bos_token", settings.Get("add_bos_token").Bool()},
		{"tokenizer.chat_template", template},
	}
	if bos := gjson.Get(files["config.json"], "bos_token_id"); bos.Type == gjson.Number {
		fields = append(fields, field{"tokenizer.ggml.bos_token_id", int(bos.Int())})
	}
	return append(fields, endTokens(files, slices.Index(tokens, settings.Get("eos_token").Str))...), nil
}

// endTokens spreads the tokens that end a reply over the three keys at which
// llama.cpp stops.
func endTokens(files map[string]string, named int) []field {
	var ids []int
	if named >= 0 {
		ids = append(ids, named)
	}
	for _, name := range []string{"generation_config.json", "config.json"} {
		for _, id := range gjson.Get(files[name], "eos_token_id").Array() {
			if !slices.Contains(ids, int(id.Int())) {
				ids = append(ids, int(id.Int()))
			}
		}
	}
	var fields []field
	for i, key := range []string{"eos", "eot", "eom"}[:min(3, len(ids))] {
		fields = append(fields, field{"tokenizer.ggml." + key + "_token_id", ids[i]})
	}
	return fields
}

// splitPattern is the middle of how Qwen, Llama 3 and those that follow them split
// text. They differ in how many digits go together, which is the %s.
const splitPattern = `?\p{L}+|%s| ?[^\s\p{L}\p{N}]+[\r\n]*`

// splitterName returns llama.cpp's name for how text is split before merging.
func splitterName(tokenizer gjson.Result) string {
	split := tokenizer.Get("pre_tokenizer")
	first, second := split.Get("pretokenizers.0"), split.Get("pretokenizers.1")
	switch pattern := first.Get("pattern.Regex").Str; {
	case tokenizer.Get("model.type").Str != "BPE":
		return ""
	case split.Get("type").Str == "ByteLevel" && !split.Get("add_prefix_space").Bool():
		return "gpt-2"
	case second.Get("type").Str != "ByteLevel":
		return ""
	case first.Get("individual_digits").Bool():
		return "smollm"
	case strings.Contains(pattern, fmt.Sprintf(splitPattern, `\p{N}`)):
		return "qwen2"
	case !strings.Contains(pattern, fmt.Sprintf(splitPattern, `\p{N}{1,3}`)):
		return ""
	case tokenizer.Get("model.ignore_merges").Bool():
		return "llama-bpe"
	}
	return "dbrx"
}

func vocabulary(tokenizer gjson.Result, size int) (tokens []string, types []int32, err error) {
	tokens, types = make([]string, size), make([]int32, size)
	for id := range tokens {
		tokens[id], types[id] = fmt.Sprintf("[PAD%d]", id), unusedToken
	}
	set := func(id int64, text string, kind int32) {
		if id < 0 || id >= int64(size) {
			err = unsupported("a tokenizer with more tokens than vocab_size")
			return
		}
		tokens[id], types[id] = text, kind
	}
	for text, id := range tokenizer.Get("model.vocab").ForEach {
		set(id.Int(), text.Str, normalToken)
	}
	for _, added := range tokenizer.Get("added_tokens").Array() {
		kind := int32(userToken)
		if added.Get("special").Bool() {
			kind = controlToken
		}
		set(added.Get("id").Int(), added.Get("content").Str, kind)
	}
	return tokens, types, err
}
