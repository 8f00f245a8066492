"""Has Aider do tasks with its own prompts and test loop, and prints a line of JSON for each.

It runs in a Python that has aider-chat, and starts a process for each task once that is imported.
"""

import json
import multiprocessing
import os
import shutil
import subprocess
import sys
from pathlib import Path

os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"

import litellm  # noqa: F401  (Aider would import it in each process.)
from aider import models
from aider.coders import Coder, base_coder
from aider.io import InputOutput

SANDBOX = "bwrap --ro-bind / / --dev /dev --unshare-all --die-with-parent timeout 60"


def solve(job: dict[str, str]) -> str:
    model_name, work = sys.argv[1], Path(sys.argv[2]) / job["n"]
    shutil.copytree(job["folder"], work / "task", dirs_exist_ok=True)
    (work / "tests").mkdir(exist_ok=True)
    shutil.copy(Path(job["folder"]).parent / f"tests/test_{job['n']}.py", work / "tests")
    os.chdir(work / "task")
    os.environ.update(OPENAI_API_BASE=job["url"], OPENAI_API_KEY="none", HOME=str(work))
    test = f"{SANDBOX} {job['test']}"
    with (work / "log").open("w") as sys.stdout:
        io = InputOutput(yes=True, pretty=False, fancy_input=False)
        coder = Coder.create(
            models.Model(f"openai/{model_name}"),
            io=io,
            fnames=["solution.py"],
            use_git=False,
            stream=False,
            auto_test=True,
            test_cmd=test,
            suggest_shell_commands=False,
            detect_urls=False,
        )
        coder.max_reflections = 12  # The tokens run out first.
        coder.run(with_message=job["task"])
    done = subprocess.run(test, shell=True, capture_output=True, text=True, check=False)
    return json.dumps({"n": job["n"], "passed": done.returncode == 0 and "Ran 1 test" in done.stderr})


if __name__ == "__main__":
    base_coder.RETRY_TIMEOUT = 0  # A spent budget is not worth a retry.
    models.model_info_manager.get_model_info = lambda _: {}  # It would fetch a table of prices.
    with multiprocessing.get_context("fork").Pool(8, maxtasksperchild=1) as pool:
        for line in pool.imap_unordered(solve, json.loads(sys.argv[3])):
            print(line, flush=True)
