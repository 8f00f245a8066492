"""The ways of getting one tool call. Each returns the call's arguments, or None if it gives no call."""

import contextlib
import json
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import instructor
import openai
import pydantic
from instructor.core import IncompleteOutputException, InstructorRetryException

from .cases import Case, Json

# Only the budget limits the tries.
MOST_TRIES = 20
SCALARS = {"string": str, "integer": int, "number": float, "boolean": bool}


@dataclass
class Trial:
    case: Case
    # The metered address of the model, for this method and case.
    url: str
    model: str
    hone: str


def _call(url: str, model: str, case: Case) -> Any:
    client: Any = openai.OpenAI(base_url=url, api_key="none", max_retries=0)
    reply = client.chat.completions.create(
        model=model, messages=case.messages, tools=case.tools, tool_choice=case.tool_choice, temperature=0
    )
    calls = [call.function.arguments for call in reply.choices[0].message.tool_calls or []]
    with contextlib.suppress(ValueError):
        calls = [json.loads(arguments) for arguments in calls]
    return calls[0] if len(calls) == 1 else calls or None  # several calls are never right here


def direct(trial: Trial) -> Any:
    return _call(trial.url, trial.model, trial.case)


def _annotation(name: str, schema: Json) -> Any:
    """Returns the type that a user of Instructor would write for a schema."""
    if "enum" in schema and schema["type"] != "array":
        return Literal[tuple(schema["enum"])]
    if schema["type"] == "array":
        return list[_annotation(name, schema["items"])]  # type: ignore[misc]
    if "properties" not in schema:
        return SCALARS.get(schema["type"], dict)
    fields: Json = {}
    for key, inner in schema["properties"].items():
        default = ... if key in schema.get("required", []) else None
        fields[key.lstrip("_")] = (_annotation(key, inner), pydantic.Field(default, alias=key))
    return pydantic.create_model(name, **fields)


def through_instructor(trial: Trial) -> Any:
    function = trial.case.function
    client: Any = instructor.from_openai(openai.OpenAI(base_url=trial.url, api_key="none", max_retries=0))
    try:
        parsed = client.chat.completions.create(
            model=trial.model,
            messages=list(trial.case.messages),
            response_model=_annotation(function["name"], function["parameters"]),
            max_retries=MOST_TRIES,
            temperature=0,
        )
    except (InstructorRetryException, IncompleteOutputException):
        return None
    return parsed.model_dump(exclude_unset=True, by_alias=True)


def _through_hone(settings: Json) -> Callable[[Trial], Any]:
    def method(trial: Trial) -> Any:
        writer = {"model": f"openai/{trial.model}", "base_url": trial.url, "body": {"stream": False}, "timeout": "30m"}
        with tempfile.TemporaryDirectory() as folder:
            spec = settings | {"writer": writer, "limits": {"rounds": MOST_TRIES, "time": "2h"}}
            Path(folder, "calls.yaml").write_text(json.dumps(spec))
            command = [trial.hone, "serve", folder, "--addr", "127.0.0.1:0"]
            with subprocess.Popen(command, env={"HONE_HOME": folder}, stderr=subprocess.PIPE) as server:
                try:
                    assert server.stderr
                    return _call(json.loads(server.stderr.readline())["url"] + "/v1", "calls", trial.case)
                except (openai.UnprocessableEntityError, openai.InternalServerError):  # withheld, or no usable draft
                    return None
                finally:
                    server.terminate()

    return method


GROUNDED = {"rubric": [{"grounded": "arguments"}]}
METHODS: dict[str, Callable[[Trial], Any]] = {
    "direct": direct,
    "instructor": through_instructor,
    "hone": _through_hone({"rubric": []}),
    "hone-grounded": _through_hone(GROUNDED),
    "hone-withholding": _through_hone(GROUNDED | {"not_passed": "error"}),
}
