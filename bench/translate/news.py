"""NTREX's articles into French, by hone and by one pass over the same passages with no loop and no notes."""

import json
import os
import re
import subprocess
from collections import defaultdict
from pathlib import Path

from common.meter import Json, Meter
from sacrebleu.metrics import CHRF

Article = list[dict[str, str]]
# A passage's paragraphs, and their translation.
Passage = tuple[list[str], str]


class _Meter(Meter):
    """Also notes the passages that hone cuts."""

    passages: list[str]

    def complete(self, method: str, task: str, asked: Json) -> tuple[int, Json]:
        shown = re.match(r"(?s).*<source>\n(.*)\n</source>", asked["messages"][-1]["content"])
        if shown and not any(shown[1] in passage for passage in self.passages) and not asked.get("logprobs"):
            self.passages.append(shown[1])
        return super().complete(
            method, task, asked | {"max_tokens": asked.get("max_tokens") or asked.get("max_completion_tokens")}
        )


def _by_hone(hone: str, meter: _Meter, article: Article, folder: Path, model: str) -> tuple[list[Passage], int]:
    name = article[0]["doc"]
    source, out = folder / f"{name}.txt", folder / f"{name}.fr.txt"
    source.write_text("\n\n".join(row["en"] for row in article) + "\n")
    (folder / f"{name}.fr.notes.yaml").unlink(missing_ok=True)
    served = {"model": f"openai/{Path(model).name}", "base_url": meter.url("hone", name), "timeout": "1h"}
    long = json.dumps(served | {"body": {"stream": False}})
    command = [hone, "translate", str(source), "--to", "fr", "-o", str(out), "--writer", long, "--judge", long]
    meter.passages = []
    done = subprocess.run(
        [*command, "--time", "2h", "--no-save", "--json"], stdout=subprocess.PIPE, env=os.environ, check=False
    )
    (folder / f"{name}.json").write_bytes(done.stdout)
    written = iter(out.read_text().strip().split("\n\n"))
    sources = [passage.split("\n\n") for passage in meter.passages]
    return [(each, "\n\n".join(next(written) for _ in each)) for each in sources], done.returncode


def _in_one_pass(meter: _Meter, name: str, sources: list[str]) -> Passage:
    asked = "Translate this into French. Reply with the translation alone.\n\n" + "\n\n".join(sources)
    _, reply = meter.complete("once", name, {"messages": [{"role": "user", "content": asked}]})
    return sources, reply["choices"][0]["message"]["content"].strip()


def _omissions(passage: Passage) -> int:
    """Counts the paragraphs that are missing, or still in English."""
    sources, text = passage
    return max(0, len(sources) - len(re.split(r"\n\s*\n", text))) + sum(source in text for source in sources)


def _names(article: Article, passages: list[Passage]) -> list[bool]:
    """Says of each name that recurs, and that the reference keeps, whether every passage with it keeps it too."""
    names = {word for row in article for word in re.findall(r"(?<=[a-z,] )[A-Z][a-z]{2,}", row["en"])}
    kept = []
    for name in names:
        rows = [row for row in article if re.search(rf"\b{name}\b", row["en"])]
        if len(rows) > 1 and all(name in row["fr"] for row in rows):
            kept.append(all(name in text for sources, text in passages if any(row["en"] in sources for row in rows)))
    return kept


def run(hone: str, data: Path, folder: Path, server: str, model: str, count: int) -> None:
    articles: dict[str, Article] = defaultdict(list)
    for line in (data / "ntrex/en_fr.jsonl").read_text().splitlines():
        row = json.loads(line)
        articles[row["doc"]].append(row | {"en": " ".join(row["en"].split())})
    chosen, meter = list(articles.values())[:count], _Meter(server, folder / "replies", cap=900)
    results: dict[str, list[list[Passage]]] = {"hone": [], "once": []}
    for article in chosen:
        passages, status = _by_hone(hone, meter, article, folder, model)
        results["hone"].append(passages)
        results["once"].append([_in_one_pass(meter, article[0]["doc"], sources) for sources, _ in passages])
        (folder / f"{article[0]['doc']}.once.txt").write_text("\n\n".join(text for _, text in results["once"][-1]))
        print(f"{article[0]['doc']}: {len(article)} paragraphs, status {status}", flush=True)
    references = [" ".join(row["fr"] for row in article) for article in chosen]
    print("| Method | chrF | By article | Omissions | Names kept throughout | Tokens |\n" + "|---" * 6 + "|")
    for method, translated in results.items():
        texts = [" ".join(text for _, text in passages) for passages in translated]
        each = [f"{CHRF().sentence_score(a, [b]).score:.0f}" for a, b in zip(texts, references, strict=True)]
        names = [kept for pair in zip(chosen, translated, strict=True) for kept in _names(*pair)]
        omissions = sum(_omissions(passage) for passages in translated for passage in passages)
        tokens = sum(account.tokens for (own, _), account in meter.accounts.items() if own == method)
        print(
            f"| {method} | {CHRF().corpus_score(texts, [references]).score:.1f} | {', '.join(each)} | {omissions} "
            f"| {sum(names)} of {len(names)} | {tokens:,} |"
        )
