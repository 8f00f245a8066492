"""Uses `hone serve` and `hone mcp` through unmodified SDKs."""

import asyncio
import os
import sys

import anthropic
import openai
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.shared._httpx_utils import create_mcp_http_client

url, specs = sys.argv[1:]
turns = [
    {"role": "user", "content": "Hi"},
    {"role": "assistant", "content": "Yes?"},
    {"role": "user", "content": [{"type": "text", "text": "Ada"}]},
]
ask = {"model": "greet", "max_tokens": 50, "messages": turns}
image = [{"role": "user", "content": [{"type": "image", "source": {}}]}]

client = openai.OpenAI(base_url=url + "/v1", api_key="secret")
chat = client.chat.completions
raw = chat.with_raw_response.create(**ask | {"messages": [{"role": "system", "content": "Be brief."}, *turns]}, seed=1)
assert [raw.headers[f"Hone-{name}"] for name in ("Passed", "Stop", "Ignored")] == ["true", "passed", "seed"]
assert (raw.parse().choices[0].message.content, raw.parse().usage.total_tokens) == ("Hello, friend.", 220)
with chat.stream(**ask, stream_options={"include_usage": True}) as stream:
    final = stream.get_final_completion()
assert (final.choices[0].message.content, final.usage.total_tokens) == ("Hello, friend.", 220)
assert [model.id for model in client.models.list()] == ["greet", "strict"]

claude = anthropic.Anthropic(base_url=url, api_key="secret")
message = claude.messages.create(**ask, system="Be brief.", extra_body={"hone": {"vars": {"order": 1}}})
assert (message.content[0].text, message.usage.output_tokens) == ("Hello, friend.", 20)
with claude.messages.stream(**ask) as stream:
    assert stream.get_final_text() == "Hello, friend."
assert [model.id for model in claude.models.list()] == ["greet", "strict"]

for sdk, create in ((openai, chat.create), (anthropic, claude.messages.create)):
    for error, words, change in (
        (sdk.NotFoundError, "the specs are", {"model": "nothing"}),
        (sdk.BadRequestError, "web_search", {"tools": [{"type": "web_search"}]}),
        (sdk.BadRequestError, "has no data", {"messages": image}),
        (sdk.BadRequestError, "only variables", {"extra_body": {"hone": {"rounds": 99}}}),
        (sdk.UnprocessableEntityError, "no draft met", {"model": "strict"}),
    ):
        with pytest.raises(error, match=words):
            create(**ask | change)
with pytest.raises(anthropic.AuthenticationError, match="authentication_error"):
    claude.with_options(api_key="wrong").messages.create(**ask)


async def use_tools(server):
    progress = []

    async def note(_done, _total, message):
        progress.append(message)

    async with Client(server) as session:

        async def call(tool, **arguments):
            return await session.call_tool(tool, arguments, progress_callback=note)

        tools = (await session.list_tools()).tools
        assert {tool.name for tool in tools} == {"evaluate", "refine", "lint", "recall_lessons"}
        assert not (await call("evaluate", spec="greet", draft="Hi")).structured_content["passed"]
        refined = await call("refine", prompt="Greet Ada.", rubric=[{"contains": "Hello"}])
        assert refined.structured_content["output"] == "Hello, friend."
        assert "round 2: writing" in progress
        linted = await call("lint", rubric=[{"words": 1}, {"contains": "two words"}])
        assert linted.structured_content["findings"][0]["level"] == "error"
        recalled = await call("recall_lessons", spec="greet", query="a greeting")
        assert recalled.structured_content["lessons"] == ["Greetings start with Hello."]
        assert (await call("evaluate", rubric=[{"command": "true"}], draft="x")).is_error

        progress.clear()
        held = asyncio.create_task(call("refine", spec="greet", prompt="hold"))
        while "round 2: writing" not in progress:
            await asyncio.sleep(0.05)
        held.cancel()
        while client.get("/runs?limit=1", cast_to=object)["runs"][0]["stop"] != "interrupted":
            await asyncio.sleep(0.05)


async def over_both_transports():
    await use_tools(StdioServerParameters(command="hone", args=["mcp", specs], env=dict(os.environ)))
    async with create_mcp_http_client(headers={"Authorization": "Bearer secret"}) as http:
        await use_tools(streamable_http_client(url + "/mcp", http_client=http))


asyncio.run(asyncio.wait_for(over_both_transports(), 120))
