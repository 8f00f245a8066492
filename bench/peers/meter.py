"""A proxy before llama-server that counts each run's tokens and holds it to the budget.

A run's base URL is /METHOD/TASK/v1. The nth call of every method on a task gets the same seed, so two
methods that send the same request get the same reply. Replies are kept on disk, which makes the
benchmark resumable; a kept reply is charged like a new one.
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
    cut_off: list[str] = field(default_factory=list)

    def was_cut_off(self, answer: str) -> bool:
        """Compares endings, since a method may trim or recase a reply."""
        ending = answer.strip().lower()[-60:]
        return bool(ending) and any(reply.strip().lower().endswith(ending) for reply in self.cut_off)


class Meter(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, servers: list[str], replies: Path, budget: int, cap: int) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.servers, self.replies, self.budget, self.cap = servers, replies, budget, cap
        self.accounts: dict[tuple[str, str], Account] = defaultdict(Account)
        replies.mkdir(parents=True, exist_ok=True)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def url(self, method: str, task: str) -> str:
        return f"http://127.0.0.1:{self.server_port}/{method}/{task}/v1"

    def call(self, task: str, route: str, body: Json | None) -> Json:
        server = self.servers[zlib.crc32(task.encode()) % len(self.servers)]
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(f"{server}/{route}", data, {"Content-Type": "application/json"})
        with urllib.request.urlopen(request) as response:
            reply: Json = json.load(response)
        return reply

    def complete(self, method: str, task: str, asked: Json) -> tuple[int, Json]:
        account = self.accounts[method, task]
        body = {name: value for name, value in asked.items() if name not in OVERRULED and value is not None}
        prompt = self.call(task, "apply-template", {"messages": body["messages"]})["prompt"]
        size = len(self.call(task, "tokenize", {"content": prompt, "parse_special": True})["tokens"])
        room = self.budget - account.tokens - size
        if room < FEWEST_REPLY_TOKENS:
            return 402, {"error": {"message": "the task's token budget is spent"}}
        account.calls += 1
        body["max_tokens"] = min(room, self.cap, asked.get("max_tokens") or self.cap)
        body["seed"] = zlib.crc32(f"{task}/{account.calls}".encode())
        kept = self.replies / hashlib.sha256(json.dumps(body, sort_keys=True).encode()).hexdigest()
        if not kept.exists():
            draft = kept.with_suffix(f".{threading.get_ident()}")
            draft.write_text(json.dumps({"request": body, "reply": self.call(task, "v1/chat/completions", body)}))
            draft.replace(kept)
        reply = json.loads(kept.read_text())["reply"]
        account.tokens += reply["usage"]["total_tokens"]
        if reply["choices"][0]["finish_reason"] == "length":
            account.cut_off.append(reply["choices"][0]["message"]["content"])
        return 200, reply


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
                status, reply = 200, self.server.call(task, route, body)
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
