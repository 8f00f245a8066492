"""Starts llama-server for a benchmark."""

import contextlib
import json
import os
import socket
import subprocess
import time
import urllib.error
import urllib.request
from collections.abc import Iterator

SLOTS = 12


@contextlib.contextmanager
def serving(
    hone: str, model: str, running: str | None = None, slots: int = SLOTS, context: int = 2048
) -> Iterator[str]:
    """Yields the address of a server for a Hugging Face model: the running one if given, or else a new one.

    `hone models pull` gets the model and the engine.
    """
    if running:
        yield running
        return
    pulled = json.loads(subprocess.check_output([hone, "models", "pull", model, "--json"]))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = f"--port {port} --offline --parallel {slots} --ctx-size {context * slots}"
    command = [pulled["engine"], "--model", pulled["path"], *settings.split()]
    env = os.environ | dict(setting.split("=", 1) for setting in pulled["env"])
    with subprocess.Popen(command, env=env, stderr=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None:
                with contextlib.suppress(urllib.error.URLError):
                    urllib.request.urlopen(f"http://127.0.0.1:{port}/health").close()
                    break
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()
