"""hone's LoRA trainer. It learns the last reply of each row, and stays near the base model on replay rows."""

import json
import os
import random
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, takewhile
from typing import Any

import peft
import torch
import transformers

# These take any attention mask, so rows can share one pass and one copy of the system prompt.
PACKABLE = ("llama", "qwen2", "qwen3")
PACK_TOKENS = 400
# A replay row is held to this many of the base's likeliest tokens at each place, and to the rest as one.
TOP_TOKENS = 32


@dataclass
class Row:
    tokens: list[int]
    answer_start: int
    is_new: bool
    base_choices: Any = None


def encode(tokenizer: Any, record: dict[str, Any], most_tokens: int) -> Row:
    messages = record["messages"]
    prompt = tokenizer.apply_chat_template(messages[:-1], add_generation_prompt=True, tokenize=False)
    whole = tokenizer.apply_chat_template(messages, tokenize=False)
    answer = whole[len(prompt) :].rstrip("\n") if whole.startswith(prompt) else messages[-1]["content"]
    asked, answered = (tokenizer.encode(text, add_special_tokens=False) for text in (prompt, answer))
    if not answered or answered[-1] not in {*tokenizer.added_tokens_decoder, tokenizer.eos_token_id}:
        answered.append(tokenizer.eos_token_id)
    if (size := len(asked) + len(answered)) > most_tokens:
        sys.exit(f"{record['parent']} has {size} tokens and the model takes {most_tokens}; shorten or remove it")
    return Row(asked + answered, len(asked), record.get("new", False))


def packs(rows: list[Row], most_tokens: int) -> Iterator[list[Row]]:
    pack: list[Row] = []
    for row in rows:
        if pack and sum(len(each.tokens) for each in [*pack, row]) > most_tokens:
            yield pack
            pack = []
        pack.append(row)
    yield pack


def answer_logits(model: Any, pack: list[Row]) -> Any:
    """Returns the logits that predict each answer's tokens, row after row."""
    if len(pack) == 1:
        tokens = torch.tensor([pack[0].tokens[:-1]], device=model.device)
        return model(input_ids=tokens, use_cache=False).logits[0, pack[0].answer_start - 1 :].float()
    prompts = zip(*(row.tokens[: row.answer_start - 1] for row in pack), strict=False)
    shared = len(list(takewhile(lambda column: len(set(column)) == 1, prompts)))
    places = [(token, at, 0, False) for at, token in enumerate(pack[0].tokens[:shared])]
    for n, row in enumerate(pack, 1):
        places += [(row.tokens[at], at, n, at >= row.answer_start - 1) for at in range(shared, len(row.tokens) - 1)]
    tokens, positions, owners, wanted = torch.tensor(places, device=model.device).T
    visible = ((owners[:, None] == owners) | (owners == 0)).tril()
    mask = torch.zeros_like(visible, dtype=model.dtype).masked_fill(~visible, torch.finfo(model.dtype).min)
    inputs = {"input_ids": tokens[None], "position_ids": positions[None], "attention_mask": mask[None, None]}
    return model(**inputs, logits_to_keep=wanted.nonzero()[:, 0], use_cache=False).logits[0].float()


def answer_sizes(pack: list[Row]) -> list[int]:
    return [len(row.tokens) - row.answer_start for row in pack]


def row_loss(row: Row, logits: Any) -> Any:
    if row.base_choices is None:
        answer = torch.tensor(row.tokens[row.answer_start :], device=logits.device)
        return torch.nn.functional.cross_entropy(logits, answer)
    base, choices = row.base_choices
    own = logits.log_softmax(-1).gather(-1, choices)
    base_rest, own_rest = ((1 - each.exp().sum(-1)).clamp(min=1e-6) for each in (base, own))
    return ((base.exp() * (base - own)).sum(-1) + base_rest * (base_rest / own_rest).log()).mean()


def shuffled_for_ever(rows: list[Row]) -> Iterator[Row]:
    while rows:
        yield from random.sample(rows, len(rows))


def has_fast_bfloat16(device: str) -> bool:
    if device == "cpu" and hasattr(torch.cpu, "get_capabilities"):  # a user's own PyTorch may be older
        return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return device == "cuda" and bool(torch.cuda.is_bf16_supported())


def load_base(name: str, settings: dict[str, Any]) -> Any:
    device = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    dtype = torch.bfloat16 if has_fast_bfloat16(device) else torch.float32
    options = {"revision": settings["revision"], "dtype": dtype, "device_map": device}
    if settings["four_bit"]:
        if device != "cuda":
            sys.exit("four_bit needs an NVIDIA GPU, and PyTorch finds none; remove it")
        options["quantization_config"] = transformers.BitsAndBytesConfig(
            load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_compute_dtype=dtype
        )
    model = transformers.AutoModelForCausalLM.from_pretrained(name, **options)
    if settings["four_bit"]:
        model.gradient_checkpointing_enable({"use_reentrant": False})
    return model


def with_adapter(base: Any, rank: int) -> Any:
    if previous := os.environ.get("HONE_PREVIOUS_ADAPTER"):
        return peft.PeftModel.from_pretrained(base, previous, is_trainable=True)
    config = peft.LoraConfig(r=rank, lora_alpha=2 * rank, target_modules="all-linear", task_type="CAUSAL_LM")
    return peft.get_peft_model(base, config)


def main() -> None:
    settings, name = json.loads(os.environ["HONE_TRAINER_SETTINGS"]), os.environ["HONE_BASE"]
    steps, batch = settings["steps"], settings["batch"]
    transformers.utils.logging.disable_progress_bar()
    transformers.set_seed(0)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, revision=settings["revision"])
    if not tokenizer.chat_template:
        sys.exit(f"{name} has no chat template; name its instruction-tuned version")
    base = load_base(name, settings)
    with open(os.environ["HONE_TRAIN_DATA"], encoding="utf-8") as file:
        records = [json.loads(line) for line in file]
    most_tokens = getattr(base.config, "max_position_embeddings", sys.maxsize)
    lessons = [encode(tokenizer, record, most_tokens) for record in records if record["kind"] != "replay"]
    replay = [encode(tokenizer, record, most_tokens) for record in records if record["kind"] == "replay"]
    pack_tokens = PACK_TOKENS if base.config.model_type in PACKABLE else 0

    replayed = max(1, batch // 4)
    replay = random.sample(replay, min(len(replay), steps * replayed))
    with torch.no_grad():
        for pack in packs(replay, pack_tokens) if replay else []:
            for row, logits in zip(pack, answer_logits(base, pack).split(answer_sizes(pack)), strict=True):
                row.base_choices = logits.log_softmax(-1).topk(TOP_TOKENS)

    model = with_adapter(base, settings["rank"]).train()
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    optimizer = torch.optim.AdamW(weights, lr=settings["rate"], weight_decay=0, fused=True)
    schedule = transformers.get_linear_schedule_with_warmup(optimizer, steps // 20, steps)
    to_learn = shuffled_for_ever(lessons + [row for row in lessons if row.is_new])
    to_keep = shuffled_for_ever(replay)
    for step in range(1, steps + 1):
        lesson_loss = 0.0
        for pack in packs([*islice(to_learn, batch), *islice(to_keep, replayed)], pack_tokens):
            total = torch.zeros((), device=model.device)
            for row, logits in zip(pack, answer_logits(model, pack).split(answer_sizes(pack)), strict=True):
                if row.base_choices is None:
                    total = total + (loss := row_loss(row, logits) / batch)
                    lesson_loss += loss.item()
                else:
                    total = total + row_loss(row, logits) * settings["replay_weight"] / replayed
            if not total.isfinite():
                sys.exit(f"the loss is not a number at step {step}; lower the trainer's rate")
            total.backward()
        torch.nn.utils.clip_grad_norm_(weights, 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        print(f"step {step}/{steps} loss {lesson_loss:.4f}", flush=True)
    model.save_pretrained(os.environ["HONE_ADAPTER"], save_embedding_layers=False)


if __name__ == "__main__":
    main()
