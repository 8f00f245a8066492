"""A proxy before llama-server that counts each run's tokens and time, and holds it to the budget.

A run's base URL is /METHOD/TASK/v1. The nth call of every method on a task gets the same seed, so two
methods that send the same request get the same reply. Replies are kept on disk, which makes a
benchmark resumable; a kept reply is charged like a new one.

A call's time is the tokens that the server read and wrote for it, at the speeds of one call alone. So it
does not depend on what else was running.
"""

import hashlib
import json
import threading
import urllib.error
import urllib.request
import zlib
from collections import defaultdict
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]
FEWEST_REPLY_TOKENS = 16
# Every other field of a request reaches the server.
OVERRULED = {"model", "stream", "stream_options", "seed", "max_tokens", "max_completion_tokens"}


@dataclass
class Account:
    calls: int = 0
    tokens: int = 0
    seconds: float = 0
    cut_off: list[str] = field(default_factory=list)

    def was_cut_off(self, answer: str) -> bool:
        """Compares endings, since a method may trim or recase a reply."""
        ending = answer.strip().lower()[-60:]
        return bool(ending) and any(reply.strip().lower().endswith(ending) for reply in self.cut_off)


class Meter(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, server: str, replies: Path, cap: int, budget: int | None = None) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.upstream, self.replies, self.cap, self.budget = server, replies, cap, budget
        self.accounts: dict[tuple[str, str], Account] = defaultdict(Account)
        self._in_flight: dict[str, threading.Lock] = defaultdict(threading.Lock)
        replies.mkdir(parents=True, exist_ok=True)
        self._speeds = self._measure_speeds()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def url(self, method: str, task: str) -> str:
        return f"http://127.0.0.1:{self.server_port}/{method}/{task}/v1"

    def call(self, route: str, body: Json | None) -> Json:
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(f"{self.upstream}/{route}", data, {"Content-Type": "application/json"})
        with urllib.request.urlopen(request) as response:
            reply: Json = json.load(response)
        return reply

    def complete(self, method: str, task: str, asked: Json) -> tuple[int, Json]:
        account = self.accounts[method, task]
        body = {name: value for name, value in asked.items() if name not in OVERRULED and value is not None}
        body["max_tokens"] = min(self.cap, asked.get("max_tokens") or self.cap)
        if self.budget is not None:
            room = self.budget - account.tokens - self._size(body["messages"])
            if room < FEWEST_REPLY_TOKENS:
                return 402, {"error": {"message": "the task's token budget is spent"}}
            body["max_tokens"] = min(room, body["max_tokens"])
        account.calls += 1
        if body.get("temperature") != 0:
            body["seed"] = zlib.crc32(f"{task}/{account.calls}".encode())
        reply = self._record(body)["reply"]
        account.tokens += reply["usage"]["total_tokens"]
        account.seconds += sum(reply["timings"][f"{kind}_n"] / speed for kind, speed in self._speeds.items())
        if reply["choices"][0]["finish_reason"] == "length":
            account.cut_off.append(reply["choices"][0]["message"]["content"])
        return 200, reply

    def _size(self, messages: list[Json]) -> int:
        prompt = self.call("apply-template", {"messages": messages})["prompt"]
        return len(self.call("tokenize", {"content": prompt, "parse_special": True})["tokens"])

    def _record(self, body: Json) -> Json:
        kept = self.replies / hashlib.sha256(json.dumps(body, sort_keys=True).encode()).hexdigest()
        with self._in_flight[kept.name]:
            if not kept.exists():
                reply = self.call("v1/chat/completions", body)
                unfinished = kept.with_suffix(".part")
                unfinished.write_text(json.dumps({"request": body, "reply": reply}))
                unfinished.replace(kept)
            record: Json = json.loads(kept.read_text())
        return record

    def _measure_speeds(self) -> Json:
        """Returns the tokens a second that one call alone reads and writes: the best of three tries, kept on disk."""
        kept = self.replies / "speeds.json"
        if not kept.exists():
            probe = {"prompt": "One, two. " * 32, "n_predict": 16, "ignore_eos": True, "cache_prompt": False}
            tries = [self.call("completion", probe)["timings"] for _ in range(3)]
            kept.write_text(json.dumps({k: max(t[f"{k}_per_second"] for t in tries) for k in ("prompt", "predicted")}))
        speeds: Json = json.loads(kept.read_text())
        return speeds


class _Handler(BaseHTTPRequestHandler):
    server: Meter

    def do_POST(self) -> None:
        _, method, task, route = self.path.split("/", 3)
        size = int(self.headers.get("Content-Length", 0))
        body = json.loads(self.rfile.read(size)) if size else None
        try:
            if body and route == "v1/chat/completions":
                status, reply = self.server.complete(method, task, body)
            else:
                status, reply = 200, self.server.call(route, body)
        except urllib.error.HTTPError as error:
            status, reply = error.code, json.load(error)
        data = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST

    def log_message(self, format: str, *args: Any) -> None:
        pass
