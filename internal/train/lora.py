"""hone's LoRA trainer. It learns the last reply of each row, and stays near the base model on replay rows."""

import json
import os
import random
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any
from unittest.mock import patch

import peft
import peft.helpers
import torch
import torch.utils.checkpoint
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
# Up to this product of tokens, layers and width, a CPU keeps each layer's values and computes none twice.
KEPT_VALUES = 28_000_000
# Logits are held for this many places at a time. estimate.go counts on this, the last, PACK_TOKENS and REJECTED_EXTRA.
CHUNK_TOKENS = 512
# A rejected draft may be this much longer than its row. The start of a long one shows well enough what is wrong.
REJECTED_EXTRA = 512
SECONDS_BETWEEN_SAVES = 240


@dataclass(eq=False)
class Row:
    tokens: list[int]
    answer_start: int
    is_new: bool
    base_choices: Any = None
    rejected: "Row | None" = None


def encode(tokenizer: Any, record: dict[str, Any], most_tokens: int, template: dict[str, Any]) -> Row:
    def lay_out(messages: list[Any], **options: Any) -> Any:
        return tokenizer.apply_chat_template(messages, tools=record.get("tools"), tokenize=False, **options, **template)

    *earlier, reply = record["messages"]
    prompt, whole = lay_out(earlier, add_generation_prompt=True), lay_out([*earlier, reply])
    if reply.get("tool_calls") and whole == lay_out([*earlier, {"role": "assistant", "content": reply["content"]}]):
        sys.exit(f"{record['parent']} calls a tool, which the base's chat template leaves out; remove the row")
    shared = len(os.path.commonprefix([prompt, whole]))  # noqa: RUF071
    answer = whole[shared:].rstrip("\n") if shared == len(prompt) or reply.get("tool_calls") else reply["content"]
    asked, answered = (tokenizer.encode(text, add_special_tokens=False) for text in (prompt, answer))
    if not answered or answered[-1] not in {*tokenizer.added_tokens_decoder, tokenizer.eos_token_id}:
        answered.append(tokenizer.eos_token_id)
    if (size := len(asked) + len(answered)) > most_tokens:
        sys.exit(f"{record['parent']} has {size} tokens and the model takes {most_tokens}; shorten or remove it")
    row = Row(asked + answered, len(asked), record.get("new", False))
    if draft := record.get("rejected"):
        tokens = asked + tokenizer.encode(draft, add_special_tokens=False) + answered[-1:]
        longest = min(size + min(2 * len(answered) + 64, REJECTED_EXTRA), most_tokens)
        row.rejected = Row(tokens[:longest], len(asked), False)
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


def inputs_of(model: Any, pack: Pack) -> dict[str, Any]:
    tokens = [token for _, token in pack.places]
    if len(pack.rows) == 1:  # Without a mask, attention needs no memory for pairs of tokens.
        return {"input_ids": torch.tensor([tokens], device=model.device)}
    inputs = torch.tensor([padded(tokens)], device=model.device)
    positions = torch.zeros_like(inputs)
    visible = torch.eye(inputs.shape[1], dtype=torch.bool, device=model.device)
    for path in pack.paths:
        places = torch.tensor(path, device=model.device)
        positions[0, places] = torch.arange(len(path), device=model.device)
        visible[places[:, None], places] = True
    mask = torch.zeros_like(visible, dtype=model.dtype).masked_fill(~visible.tril(), torch.finfo(model.dtype).min)
    return {"input_ids": inputs, "position_ids": positions, "attention_mask": mask[None, None]}


def predictions(model: Any, pack: Pack, keep: Callable[[Any, slice], Any]) -> list[Any]:
    """Returns, for each row, what keep takes from the log-probabilities that predict its answer's tokens.

    keep is given a chunk of them, and its range among the answer tokens of the pack.
    """
    wanted = [path[row.answer_start - 1 :] for row, path in zip(pack.rows, pack.paths, strict=True)]
    places = torch.tensor(padded([place for each in wanted for place in each]), device=model.device)
    decoder, inputs = model.get_decoder(), inputs_of(model, pack)

    def head(chunk: slice) -> Any:
        # The model's own forward makes the logits, since many scale or cap them. Only its decoder is skipped.
        decoded_chunk = replace(decoded, last_hidden_state=decoded.last_hidden_state[:, places[chunk]])
        with patch.object(decoder, "forward", lambda *_, **__: decoded_chunk):
            logits = model(input_ids=inputs["input_ids"][:, :1], use_cache=False).logits
        return keep(logits[0].log_softmax(-1, dtype=torch.float32), chunk)

    # The adapter's weights stay in float32, and its products are in the base's type.
    with torch.autocast(model.device.type, torch.bfloat16, enabled=model.dtype == torch.bfloat16):
        decoded = decoder(**inputs, use_cache=False)
        first, *later = (slice(at, at + CHUNK_TOKENS) for at in range(0, len(places), CHUNK_TOKENS))
        # The backward pass starts with what was computed last, so that chunk need not be computed again.
        kept = [torch.utils.checkpoint.checkpoint(head, chunk, use_reentrant=False) for chunk in later]
        kept.insert(0, head(first))
    sizes = [len(each) for each in wanted]
    return list(torch.cat(kept)[: sum(sizes)].split(sizes))


def note_base_choices(base: Any, pack: Pack) -> None:
    def top(logprobs: Any, _: slice) -> Any:  # float32 holds any token's number exactly.
        values, tokens = logprobs.topk(TOP_TOKENS)
        return torch.stack([values, tokens.float()], 1)

    with torch.no_grad():
        for row, found in zip(pack.rows, predictions(base, pack, top), strict=True):
            row.base_choices = found[:, 0], found[:, 1].long()


def losses(model: Any, pack: Pack) -> dict[Row, Any]:
    """Returns each row's mean loss on its answer, or for a replay row its divergence from the base."""

    def targets(row: Row) -> Any:
        answer = torch.tensor(row.tokens[row.answer_start :], device=model.device)
        return row.base_choices[1] if row.base_choices else answer[:, None].expand(-1, TOP_TOKENS)

    def loss(row: Row, own: Any) -> Any:
        if not row.base_choices:
            return -own[:, 0].mean()
        base = row.base_choices[0]
        base_rest, own_rest = ((1 - each.exp().sum(-1)).clamp(min=1e-6) for each in (base, own))
        return ((base.exp() * (base - own)).sum(-1) + base_rest * (base_rest / own_rest).log()).mean()

    tokens = torch.nn.functional.pad(torch.cat([targets(row) for row in pack.rows]), (0, 0, 0, SIZE_STEP))
    found = predictions(model, pack, lambda logprobs, chunk: logprobs.gather(-1, tokens[chunk][: len(logprobs)]))
    return {row: loss(row, own) for row, own in zip(pack.rows, found, strict=True)}


def preference_loss(chosen: Any, rejected: Any) -> Any:
    """ORPO's odds ratio, from the mean losses of two replies. It needs no reference model."""
    ours, theirs = (-loss - torch.log1p(-torch.exp(-loss).clamp(max=1 - 1e-6)) for loss in (chosen, rejected))
    return -torch.nn.functional.logsigmoid(ours - theirs)


def add_gradients(model: Any, rows: list[Row], lesson_weight: float, replay_weight: float) -> Any:
    """Adds the gradients of the rows' weighted losses, and returns the lessons' part of their sum.

    Only one pack is in memory at a time: each gets a backward pass with the others' losses held constant.
    """
    parts = list(packs(rows + [row.rejected for row in rows if row.rejected], 2 * pack_size(model.config)))
    known: dict[Row, Any] = {}
    # This must also cover the backward pass, which computes the layers again.
    with peft.helpers.disable_input_dtype_casting(model, model.dtype == torch.bfloat16):
        with torch.no_grad():
            for part in parts[1:]:
                known |= losses(model, part)
        for part in parts:
            known |= losses(model, part)
            learning = keeping = torch.zeros((), device=model.device)
            for row in rows:
                if row.base_choices:
                    keeping = keeping + replay_weight * known[row]
                else:
                    preferring = preference_loss(known[row], known[row.rejected]) if row.rejected else 0
                    learning = learning + lesson_weight * (known[row] + PREFERENCE_WEIGHT * preferring)
            (learning + keeping).backward()
            known = {row: loss.detach() for row, loss in known.items()}
    return learning.detach()


def shuffled_for_ever(rows: list[Row]) -> Iterator[Row]:
    while rows:
        yield from random.sample(rows, len(rows))


def has_fast_bfloat16(device: str) -> bool:
    if device == "cpu" and hasattr(torch.cpu, "get_capabilities"):  # a user's own PyTorch may be older
        return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return device == "cuda" and bool(torch.cuda.is_bf16_supported())


def load_base(name: str, settings: dict[str, Any]) -> Any:
    device = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    if settings.get("gpu") and device != "cuda":
        sys.exit(
            f"PyTorch {torch.__version__} cannot use the {settings['gpu']}; give the trainer a `python` whose PyTorch "
            "fits the driver, or set CUDA_VISIBLE_DEVICES=-1 to train on the CPU"
        )
    dtype = torch.bfloat16 if has_fast_bfloat16(device) else torch.float32
    options = {"revision": settings["revision"], "dtype": dtype, "device_map": device}
    if settings["four_bit"]:
        if device != "cuda":
            sys.exit("four_bit needs an NVIDIA GPU, and PyTorch finds none; remove it")
        options["quantization_config"] = transformers.BitsAndBytesConfig(
            load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_compute_dtype=dtype
        )
    return transformers.AutoModelForCausalLM.from_pretrained(name, **options)


def with_adapter(base: Any, rank: int) -> Any:
    if previous := os.environ.get("HONE_PREVIOUS_ADAPTER"):
        return peft.PeftModel.from_pretrained(base, previous, is_trainable=True)
    config = peft.LoraConfig(r=rank, lora_alpha=2 * rank, target_modules="all-linear", task_type="CAUSAL_LM")
    if base.config.model_type == "qwen3_moe":  # hone repacks no adapter for experts, or for the layer that picks them.
        config.target_modules = {"q_proj", "k_proj", "v_proj", "o_proj"}
    return peft.get_peft_model(base, config)


class Checkpoint:
    """Keeps a training's state in a file, with the gradients of a step that is under way."""

    def __init__(self, path: str | None, weights: list[Any], optimizer: Any, schedule: Any) -> None:
        self.path, self.weights, self.optimizer, self.schedule = path, weights, optimizer, schedule
        self.saved_at = time.monotonic()

    def load(self) -> tuple[int, int, float]:
        """Returns the step to go on with, how many of its packs are done, and their loss."""
        if not self.path or not Path(self.path).exists():
            return 1, 0, 0.0
        state = torch.load(self.path, map_location="cpu")
        for weight, (value, gradient) in zip(self.weights, state["weights"], strict=True):
            weight.data.copy_(value)
            weight.grad = None if gradient is None else gradient.to(weight.device)
        self.optimizer.load_state_dict(state["optimizer"])
        self.schedule.load_state_dict(state["schedule"])
        return state["step"], state["done"], state["loss"]

    def save_if_due(self, step: int, done: int, loss: float) -> None:
        if not self.path or time.monotonic() - self.saved_at < SECONDS_BETWEEN_SAVES:
            return
        state = {"optimizer": self.optimizer.state_dict(), "schedule": self.schedule.state_dict()}
        weights = [(weight.data, weight.grad) for weight in self.weights]
        with open(self.path + ".part", "wb") as file:
            torch.save(state | {"weights": weights, "step": step, "done": done, "loss": loss}, file)
            file.flush()
            os.fsync(file.fileno())
        os.replace(file.name, self.path)
        self.saved_at = time.monotonic()


def fit(base: Any, lessons: list[Row], replay: list[Row], settings: dict[str, Any]) -> Any:
    steps, batch, pack_tokens = settings["steps"], settings["batch"], pack_size(base.config)
    replayed = max(2, batch // 4)
    replay = random.sample(replay, min(len(replay), steps * replayed))
    longest = max(lessons + replay, key=size_of)
    # On a CPU, short rows are fastest with plain attention.
    if base.device.type == "cpu" and max(len(row.tokens) for row in lessons + replay) <= pack_tokens:
        base.set_attn_implementation("eager")
    elif base.supports_gradient_checkpointing:
        base.gradient_checkpointing_enable({"use_reentrant": False})
    for pack in packs(list(dict.fromkeys(replay)), pack_tokens):
        note_base_choices(base, pack)

    model = with_adapter(base, settings["rank"]).train()
    if model.device.type == "cuda":  # A row that does not fit is found now, and not hours later.
        add_gradients(model, [longest], 1, 1)
        model.zero_grad()
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    optimizer = torch.optim.AdamW(weights, lr=settings["rate"], weight_decay=0, fused=True)
    schedule = transformers.get_linear_schedule_with_warmup(optimizer, steps // 20, steps)
    checkpoint = Checkpoint(settings.get("checkpoint"), weights, optimizer, schedule)
    first_step, done, loss = checkpoint.load()
    new = [row for row in lessons if row.is_new]
    to_learn = shuffled_for_ever(lessons + new)
    if steps * batch < len(lessons + new):  # There is no time for every row, so the new ones come first.
        to_learn = chain(random.sample(new, len(new)), shuffled_for_ever(lessons))
    recomputing = [module for module in model.modules() if getattr(module, "gradient_checkpointing", False)]
    shape = base.config.get_text_config()
    most_kept = pack_tokens and max(pack_tokens, KEPT_VALUES // (shape.num_hidden_layers * shape.hidden_size))
    to_keep = shuffled_for_ever(replay)
    for step in range(1, steps + 1):
        rows = [*islice(to_learn, batch), *islice(to_keep, replayed)]  # Finished steps draw theirs too.
        if step < first_step:
            continue
        for pack in islice(packs(rows, pack_tokens), done, None):
            for module in recomputing:
                module.gradient_checkpointing = model.device.type != "cpu" or len(pack.places) > most_kept
            loss += add_gradients(model, pack.rows, 1 / batch, settings["replay_weight"] / replayed).item()
            done += 1
            checkpoint.save_if_due(step, done, loss)
        if not torch.nn.utils.clip_grad_norm_(weights, 1.0, foreach=True).isfinite():
            sys.exit(f"the loss is not a number at step {step}; lower the trainer's rate")
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        print(f"step {step}/{steps} loss {loss:.4f}", flush=True)
        done, loss = 0, 0.0
    return model


def size_of(row: Row) -> int:
    return max(len(row.tokens), len(row.rejected.tokens) if row.rejected else 0)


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
    copies: dict[str, Row] = {}  # The base is asked once about a replay row, however often it comes.
    with open(os.environ["HONE_TRAIN_DATA"], encoding="utf-8") as file:
        for line in file:
            record = json.loads(line)
            row = encode(
                tokenizer, record, sys.maxsize if "room" in settings else most_tokens, settings.get("template", {})
            )
            if record["kind"] == "replay":
                replay.append(copies.setdefault(line, row))
            elif len(row.tokens) <= settings.get("room", most_tokens):
                lessons.append(row)
    if not lessons:
        sys.exit("no row fits the device's memory; shorten the prompt or its context")
    fit(base, lessons, replay, settings).save_pretrained(os.environ["HONE_ADAPTER"], save_embedding_layers=False)


if __name__ == "__main__":
    main()
