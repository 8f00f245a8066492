"""A simulation: a scripted writer drops, merges and leaves paragraphs, and hone is killed midway."""

import json
import os
import re
import subprocess
import threading
import time
import zipfile
import zlib
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from xml.etree import ElementTree


def _kana(text: str) -> str:
    return "".join(chr(ord("か") + ord(letter.lower()) % 26) if letter.isalpha() else letter for letter in text)


def _reply(model: str, asked: str) -> str:
    if model == "judge":
        names = re.findall(r"(?m)^- (\S+): ", asked.split("Criteria:\n")[1].split("The draft:")[0])
        return json.dumps({"criteria": [{"id": name, "reason": "r", "verdict": "pass"} for name in names]})
    if "<section>" in asked:
        return json.dumps({"terms": [{"term": "Alice", "rendering": _kana("Alice")}], "summary": "So it goes. " * 30})
    if "<source>" not in asked:
        return "answer"
    sources = asked.split("<source>\n")[1].split("\n</source>")[0].split("\n\n")
    drafts = [_kana(source) for source in sources]
    match zlib.crc32(asked.encode()) % 6 if len(drafts) > 1 else None:
        case 0:
            del drafts[0]
        case 1:
            drafts[:2] = [" ".join(drafts[:2])]
        case 2:
            drafts[-1] = sources[-1]
    return "\n\n".join(drafts)


class _Server(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.asked: list[int] = []
        self.tokens = 0
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, *_: Any) -> None:
        """A client that is killed breaks its connection."""


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def do_POST(self) -> None:
        sent = self.rfile.read(int(self.headers["Content-Length"]))
        body = json.loads(sent)
        text = _reply(body["model"], body["messages"][-1]["content"])
        self.server.asked.append(hash(sent))
        self.server.tokens += (len(sent) + len(text.encode())) // 4
        choice = {"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [choice]}).encode())

    def log_message(self, format: str, *args: Any) -> None:
        pass


def _repeat(source: Path, times: int, to: Path) -> None:
    """Writes the book with further copies of its chapters, whose paragraphs differ by a word."""
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(to, "w", zipfile.ZIP_DEFLATED) as new:
        items = spine = ""
        for name in filter(re.compile(r".*/chapter-\d+\.xhtml").match, old.namelist()):
            for n in range(1, times):
                copy = f"{n}-{Path(name).name}"
                new.writestr(str(Path(name).with_name(copy)), old.read(name).decode().replace("<p>", f"<p>Again{n} "))
                items += f'<item href="text/{copy}" id="c{copy}" media-type="application/xhtml+xml"/>'
                spine += f'<itemref idref="c{copy}"/>'
        for name in old.namelist():
            data = old.read(name).replace(b"</manifest>", items.encode() + b"</manifest>")
            new.writestr(name, data.replace(b"</spine>", spine.encode() + b"</spine>"))


def _paragraphs(path: Path) -> list[str]:
    with zipfile.ZipFile(path) as archive:
        roots = [ElementTree.fromstring(archive.read(name)) for name in sorted(archive.namelist()) if ".xhtml" in name]
    return ["".join("".join(p.itertext()).split()) for root in roots for p in root.findall(".//{*}p")]


def run(hone: str, data: Path, folder: Path) -> None:
    print("| Size | Paragraphs | Wrong | Calls | Made twice | Tokens | CPU seconds | Memory, MB |\n" + "|---" * 8 + "|")
    for times in (1, 10):
        server, source, out = _Server(), folder / f"{times}.epub", folder / f"{times}.ja.epub"
        _repeat(data / "alice/alice.epub", times, source)
        home = folder / f"home-{time.time_ns()}"
        command = [hone, "translate", str(source), "--to", "ja", "-o", str(out), "--notes", f"{home}.yaml", "-q"]
        for role in ("writer", "judge"):
            model = {"model": f"openai/{role}", "base_url": f"http://127.0.0.1:{server.server_port}/v1"}
            command += [f"--{role}", json.dumps(model | {"body": {"stream": False}})]
        seconds, memory = 0.0, 0
        for is_killed in (True, False):
            process = subprocess.Popen(command, env=os.environ | {"HONE_HOME": str(home)}, stdout=subprocess.DEVNULL)
            while is_killed and len(server.asked) < 100 * times:
                time.sleep(0.01)
            if is_killed:
                os.kill(process.pid, 9)
            _, _, used = os.wait4(process.pid, 0)
            seconds, memory = seconds + used.ru_utime + used.ru_stime, max(memory, used.ru_maxrss >> 10)
        before, after = _paragraphs(source), _paragraphs(out)
        wrong = sum(_kana(old) != new for old, new in zip(before, after, strict=True))
        twice = sum(count - 1 for count in Counter(server.asked).values())
        cells = (f"{times}x", len(before), wrong, len(server.asked), twice, server.tokens, f"{seconds:.1f}", memory)
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)
