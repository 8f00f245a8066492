"""Serves the simulated models by OpenAI's protocol, and bills each text at Claude Sonnet's prices."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from .models import Job, Rates

DOLLARS_IN, DOLLARS_OUT = 2 / 1e6, 10 / 1e6
CHARACTERS_TO_A_TOKEN = 4


class Simulation(ThreadingHTTPServer):
    """One method's texts in one setting."""

    request_queue_size = 64

    def __init__(self, rates: Rates, words: int, texts: int, seed: str) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.jobs = [Job(f"{seed}/{n}", words, rates) for n in range(texts)]
        self.dollars = [0.0] * texts
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def task(self, n: int) -> str:
        return f"Write text number {n}, of about {self.jobs[n].words} words."

    def answer(self, body: dict[str, Any]) -> dict[str, Any]:
        request = "\n".join(message["content"] for message in body["messages"])
        n = int(re.findall(r"text number (\d+)", request)[0])
        job = self.jobs[n]
        reply = {"writer": job.write, "judge": job.judge, "dspy": job.answer_dspy}[body["model"]](request)
        schema = body.get("response_format", {}).get("json_schema", {}).get("schema")
        billed = request + (json.dumps(schema, separators=(",", ":")) if schema else "")
        read, written = len(billed) // CHARACTERS_TO_A_TOKEN, len(reply) // CHARACTERS_TO_A_TOKEN
        self.dollars[n] += read * DOLLARS_IN + written * DOLLARS_OUT
        return {
            "id": "simulated",
            "object": "chat.completion",
            "created": 0,
            "model": body["model"],
            "choices": [{"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": reply}}],
            "usage": {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written},
        }


class _Handler(BaseHTTPRequestHandler):
    server: Simulation

    def do_GET(self) -> None:
        self.send_error(404)

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        data = json.dumps(self.server.answer(body)).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, format: str, *args: Any) -> None:
        pass
