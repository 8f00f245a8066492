"""Writes tiny random models and adapters here, with the log-probabilities that transformers gives them.

Needs torch, transformers and peft.
"""

import json
from pathlib import Path
from typing import Any

import peft
import tokenizers
import torch
import transformers

HERE = Path(__file__).parent
PROMPT = list(range(40, 64))


def expect(model: Any, folder: Path) -> None:
    with torch.no_grad():
        top = model.float().eval()(torch.tensor([PROMPT])).logits[0, -1].log_softmax(-1).topk(5)
    logprobs = dict(zip(top.indices.tolist(), top.values.tolist(), strict=True))
    (folder / "expected.json").write_text(json.dumps({"prompt": PROMPT, "logprobs": logprobs}) + "\n")


def save_tokenizer(folder: Path) -> None:
    split = tokenizers.pre_tokenizers
    vocabulary = {token: i for i, token in enumerate([*sorted(split.ByteLevel.alphabet()), "ab"])}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE(vocabulary, [("a", "b")]))
    tokenizer.pre_tokenizer = split.Sequence([split.Digits(individual_digits=True), split.ByteLevel()])
    tokenizer.add_special_tokens(["<|im_end|>"])
    (folder / "tokenizer.json").write_text(tokenizer.to_str())
    (folder / "chat_template.jinja").write_text("{% for m in messages %}{{ m.content }}{% endfor %}")


for architecture in ("llama", "qwen2", "qwen3"):
    torch.manual_seed(1)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "vocab_size": 258, "head_dim": 8}
    heads = {"num_attention_heads": 4, "num_key_value_heads": 2, "max_position_embeddings": 256}
    config = transformers.AutoConfig.for_model(
        architecture, **sizes, **heads, rope_theta=500.0, eos_token_id=257, tie_word_embeddings=True
    )
    base = transformers.AutoModelForCausalLM.from_config(config, dtype=torch.float32)
    for weights in base.parameters():
        weights.data = (weights.data + 0.25 * torch.randn_like(weights)).bfloat16()
    base.save_pretrained(HERE / architecture)
    save_tokenizer(HERE / architecture)
    expect(base, HERE / architecture)

    lora = peft.LoraConfig(r=2, lora_alpha=4, target_modules="all-linear", init_lora_weights=False)
    adapted = peft.get_peft_model(base, lora)
    adapted.save_pretrained(HERE / architecture / "adapter")
    (HERE / architecture / "adapter" / "README.md").unlink()
    expect(adapted, HERE / architecture / "adapter")
