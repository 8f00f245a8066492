"""hone's LoRA trainer. It learns the last reply of each row, and stays near the base model on replay rows."""

import json
import os
import random
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import peft
import peft.helpers
import torch
import transformers

# These take any attention mask, so rows can share one pass and one copy of the tokens that they start with.
PACKABLE = ("llama", "qwen2", "qwen3", "qwen3_moe", "smollm3", "granite", "granitemoehybrid")
PACK_TOKENS = 384
# A CPU compiles a kernel for each new size of matrix, so sizes are rounded up to a multiple of this.
SIZE_STEP = 16
# A replay row is held to this many of the base's likeliest tokens at each place, and to the rest as one.
TOP_TOKENS = 32
# The weight of preferring a row's answer to the draft that failed, against that of learning the answer.
PREFERENCE_WEIGHT = 0.25


@dataclass
class Row:
    tokens: list[int]
    answer_start: int
    is_new: bool
    base_choices: Any = None
    rejected: "Row | None" = None


def encode(tokenizer: Any, record: dict[str, Any], most_tokens: int, template: dict[str, Any]) -> Row:
    messages = record["messages"]
    prompt = tokenizer.apply_chat_template(messages[:-1], add_generation_prompt=True, tokenize=False, **template)
    whole = tokenizer.apply_chat_template(messages, tokenize=False, **template)
    answer = whole[len(prompt) :].rstrip("\n") if whole.startswith(prompt) else messages[-1]["content"]
    asked, answered = (tokenizer.encode(text, add_special_tokens=False) for text in (prompt, answer))
    if not answered or answered[-1] not in {*tokenizer.added_tokens_decoder, tokenizer.eos_token_id}:
        answered.append(tokenizer.eos_token_id)
    if (size := len(asked) + len(answered)) > most_tokens:
        sys.exit(f"{record['parent']} has {size} tokens and the model takes {most_tokens}; shorten or remove it")
    row = Row(asked + answered, len(asked), record.get("new", False))
    if draft := record.get("rejected"):  # The start of a long one shows well enough what is wrong.
        tokens = asked + tokenizer.encode(draft, add_special_tokens=False) + answered[-1:]
        row.rejected = Row(tokens[: min(size + 2 * len(answered) + 64, most_tokens)], len(asked), False)
    return row


class Pack:
    """Rows as a tree of tokens, in which rows that start alike share those places."""

    def __init__(self) -> None:
        self.rows: list[Row] = []
        # Each place has a number, and is found by the place before it and its token.
        self.places: dict[tuple[int, int], int] = {}
        self.paths: list[list[int]] = []

    def size_with(self, row: Row) -> int:
        place, shared = -1, 0
        while shared < len(row.tokens) - 1 and (place, row.tokens[shared]) in self.places:
            place, shared = self.places[place, row.tokens[shared]], shared + 1
        return len(self.places) + len(row.tokens) - 1 - shared

    def add(self, row: Row) -> None:
        path = [-1]
        for token in row.tokens[:-1]:
            path.append(self.places.setdefault((path[-1], token), len(self.places)))
        self.rows.append(row)
        self.paths.append(path[1:])


def packs(rows: list[Row], most_tokens: int) -> Iterator[Pack]:
    pack = Pack()
    for row in rows:
        if pack.rows and pack.size_with(row) > most_tokens:
            yield pack
            pack = Pack()
        pack.add(row)
    if pack.rows:
        yield pack


def pack_size(config: Any) -> int:
    """Returns 0 for a model whose layers would not all obey the mask."""
    layers = set(getattr(config, "layer_types", None) or [])
    return PACK_TOKENS if config.model_type in PACKABLE and layers <= {"attention", "full_attention"} else 0


def padded(values: list[int]) -> list[int]:
    return values + [0] * (-len(values) % SIZE_STEP)


def answer_logits(model: Any, pack: Pack) -> list[Any]:
    """Returns, for each row, the logits that predict its answer's tokens."""
    tokens = [token for _, token in pack.places]
    wanted = [path[row.answer_start - 1 :] for row, path in zip(pack.rows, pack.paths, strict=True)]
    if len(pack.rows) == 1:
        inputs = torch.tensor([tokens], device=model.device)
        # A model that does not know logits_to_keep returns them all.
        logits = model(input_ids=inputs, logits_to_keep=len(wanted[0]), use_cache=False).logits
        return [logits[0, -len(wanted[0]) :].float()]
    inputs = torch.tensor([padded(tokens)], device=model.device)
    positions = torch.zeros_like(inputs)
    visible = torch.eye(inputs.shape[1], dtype=torch.bool, device=model.device)
    for path in pack.paths:
        places = torch.tensor(path, device=model.device)
        positions[0, places] = torch.arange(len(path), device=model.device)
        visible[places[:, None], places] = True
    mask = torch.zeros_like(visible, dtype=model.dtype).masked_fill(~visible.tril(), torch.finfo(model.dtype).min)
    kept = torch.tensor(padded([place for places in wanted for place in places]), device=model.device)
    logits = model(
        input_ids=inputs, position_ids=positions, attention_mask=mask[None, None], logits_to_keep=kept, use_cache=False
    ).logits.squeeze(0)
    sizes = [len(places) for places in wanted]
    return [part.float() for part in logits.split([*sizes, len(kept) - sum(sizes)])[:-1]]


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
    if base.config.model_type == "qwen3_moe":  # hone repacks no adapter for experts, or for the layer that picks them.
        config.target_modules = {"q_proj", "k_proj", "v_proj", "o_proj"}
    return peft.get_peft_model(base, config)


def preference_loss(chosen: Any, rejected: Any) -> Any:
    """ORPO's odds ratio, from the mean losses of two replies. It needs no reference model."""
    ours, theirs = (-loss - torch.log1p(-torch.exp(-loss).clamp(max=1 - 1e-6)) for loss in (chosen, rejected))
    return -torch.nn.functional.logsigmoid(ours - theirs)


def losses(model: Any, rows: list[Row], pack_tokens: int) -> list[Any]:
    """The adapter's weights stay in float32, and its products are in the base's type."""
    is_half = model.dtype == torch.bfloat16
    both = rows + [row.rejected for row in rows if row.rejected]
    with (
        torch.autocast(model.device.type, torch.bfloat16, enabled=is_half),
        peft.helpers.disable_input_dtype_casting(model, is_half),
    ):
        logits = [each for pack in packs(both, 2 * pack_tokens) for each in answer_logits(model, pack)]
    plain = [row_loss(*pair) for pair in zip(both, logits, strict=True)]
    rejected = iter(plain[len(rows) :])
    return [
        loss + PREFERENCE_WEIGHT * preference_loss(loss, next(rejected)) if row.rejected else loss
        for row, loss in zip(rows, plain, strict=False)
    ]


def fit(base: Any, lessons: list[Row], replay: list[Row], settings: dict[str, Any]) -> Any:
    steps, batch, pack_tokens = settings["steps"], settings["batch"], pack_size(base.config)
    replayed = max(2, batch // 4)
    replay = random.sample(replay, min(len(replay), steps * replayed))
    # On a CPU plain attention is the faster, but its memory grows with the square of a row.
    if base.device.type == "cpu" and max(len(row.tokens) for row in lessons + replay) <= pack_tokens:
        base.set_attn_implementation("eager")
    with torch.no_grad():
        for pack in packs(replay, pack_tokens):
            for row, logits in zip(pack.rows, answer_logits(base, pack), strict=True):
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
            for row, loss in zip(pack.rows, losses(model, pack.rows, pack_tokens), strict=True):
                if row.base_choices is None:
                    total = total + loss / batch
                    lesson_loss += loss.item() / batch
                else:
                    total = total + loss * settings["replay_weight"] / replayed
            if not total.isfinite():
                sys.exit(f"the loss is not a number at step {step}; lower the trainer's rate")
            total.backward()
        torch.nn.utils.clip_grad_norm_(weights, 1.0, foreach=True)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        print(f"step {step}/{steps} loss {lesson_loss:.4f}", flush=True)
    return model


def main() -> None:
    settings, name = json.loads(os.environ["HONE_TRAINER_SETTINGS"]), os.environ["HONE_BASE"]
    transformers.utils.logging.disable_progress_bar()
    transformers.set_seed(settings.get("seed", 0))
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, revision=settings["revision"])
    if not tokenizer.chat_template:
        sys.exit(f"{name} has no chat template; name its instruction-tuned version")
    base = load_base(name, settings)
    most_tokens = getattr(base.config, "max_position_embeddings", sys.maxsize)
    lessons: list[Row] = []
    replay: list[Row] = []
    with open(os.environ["HONE_TRAIN_DATA"], encoding="utf-8") as file:
        for record in map(json.loads, file):
            row = encode(tokenizer, record, most_tokens, settings.get("template", {}))
            (replay if record["kind"] == "replay" else lessons).append(row)
    fit(base, lessons, replay, settings).save_pretrained(os.environ["HONE_ADAPTER"], save_embedding_layers=False)


if __name__ == "__main__":
    main()
