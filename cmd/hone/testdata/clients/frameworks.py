"""Uses the proxy through Instructor, LangChain and the OpenAI Agents SDK, changing only the address and the key."""

import asyncio
import sys

import agents
import anthropic
import instructor
import openai
import pydantic
from langchain_anthropic import ChatAnthropic
from langchain_openai import ChatOpenAI

url = sys.argv[1]
QUESTION, ANSWER = "Weather in Oslo?", "It is 7 degrees."
as_openai, as_anthropic = {"base_url": url + "/v1", "api_key": "none"}, {"base_url": url, "api_key": "none"}


class Place(pydantic.BaseModel):
    city: str


asked_about = []


@agents.function_tool
def weather(city: str) -> str:
    """Says how warm a city is."""
    asked_about.append(city)
    return "7 degrees"


async def use_agents(model):
    agents.set_default_openai_client(openai.AsyncOpenAI(**as_openai), use_for_tracing=False)
    agents.set_tracing_disabled(True)  # traces would go to OpenAI
    asked_about.clear()
    agent = agents.Agent(name="forecaster", instructions="Be brief.", model=model, tools=[weather])
    assert (await agents.Runner.run(agent, QUESTION)).final_output == ANSWER
    streamed = agents.Runner.run_streamed(agent.clone(output_type=Place), QUESTION)
    async for _ in streamed.stream_events():
        pass
    assert (streamed.final_output, asked_about) == (Place(city="Oslo"), ["Oslo", "Oslo"])


for writer in ("gpt", "claude"):
    for client in (
        instructor.from_openai(openai.OpenAI(**as_openai)),
        instructor.from_anthropic(anthropic.Anthropic(**as_anthropic)),
    ):
        messages = [{"role": "user", "content": QUESTION}]
        assert client.create(model=writer, messages=messages, response_model=Place, max_tokens=100).city == "Oslo"
    for chat in (ChatOpenAI(model=writer, **as_openai), ChatAnthropic(model=writer, **as_anthropic)):
        assert chat.with_structured_output(Place).invoke(QUESTION) == Place(city="Oslo")
        assert list(chat.with_structured_output(Place).stream(QUESTION))[-1] == Place(city="Oslo")
        assert chat.bind_tools([Place]).invoke(QUESTION).tool_calls[0]["args"] == {"city": "Oslo"}
    asyncio.run(use_agents(writer))
