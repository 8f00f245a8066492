"""Uses schemas, tools, images and stops through both official SDKs, with a writer of each protocol."""

import json
import sys

import anthropic
import openai
import pydantic

url = sys.argv[1]
gpt = openai.OpenAI(base_url=url + "/v1", api_key="none")
claude = anthropic.Anthropic(base_url=url, api_key="none")
question = [{"role": "user", "content": "Weather in Oslo?"}]
GIF, PDF, ANSWER = "R0lGODlh", "JVBERi0xLjQ=", "It is 7 degrees."


class Place(pydantic.BaseModel):
    city: str


def user(*parts):
    return [{"role": "user", "content": list(parts)}]


def chat_completions(model, streamed):
    def ask(**fields):
        if not streamed:
            return gpt.chat.completions.parse(model=model, **fields).choices[0]
        with gpt.chat.completions.stream(model=model, **fields) as stream:
            return stream.get_final_completion().choices[0]

    assert ask(messages=question, response_format=Place).message.parsed == Place(city="Oslo")
    tools = [openai.pydantic_function_tool(Place, name="weather")]
    called = ask(messages=question, tools=tools)
    (call,) = called.message.tool_calls
    assert (called.finish_reason, call.function.parsed_arguments) == ("tool_calls", Place(city="Oslo"))
    result = {"role": "tool", "tool_call_id": call.id, "content": "7 degrees"}
    assert ask(messages=[*question, called.message, result], tools=tools).message.content == ANSWER
    assert ask(messages=question, stop="END").message.content == "Hello there."
    image = {"type": "image_url", "image_url": {"url": "data:image/gif;base64," + GIF}}
    file = {"type": "file", "file": {"filename": "a.pdf", "file_data": "data:application/pdf;base64," + PDF}}
    assert ask(messages=user(image, file)).message.content == "I see a cat."


def responses(model, streamed):
    def ask(**fields):
        if not streamed:
            return gpt.responses.parse(model=model, **fields)
        with gpt.responses.stream(model=model, **fields) as stream:
            return stream.get_final_response()

    assert ask(input="Weather in Oslo?", text_format=Place).output_parsed == Place(city="Oslo")
    tools = [openai.pydantic_function_tool(Place, name="weather")]
    called = ask(input=question, tools=tools, instructions="Be brief.")
    (call,) = called.output
    assert call.parsed_arguments == Place(city="Oslo")
    result = {"type": "function_call_output", "call_id": call.call_id, "output": "7 degrees"}
    assert ask(input=[*question, call, result], tools=tools).output_text == ANSWER
    assert ask(input=[result], previous_response_id=called.id, tools=tools).output_text == ANSWER
    seen = ask(input=user({"type": "input_image", "image_url": "data:image/gif;base64," + GIF}))
    assert ask(input="And now?", previous_response_id=seen.id).output_text == "I see a cat."


def messages(model, streamed):
    def ask(**fields):
        if not streamed:
            return claude.messages.parse(model=model, max_tokens=100, **fields)
        with claude.messages.stream(model=model, max_tokens=100, **fields) as stream:
            return stream.get_final_message()

    assert ask(messages=question, output_format=Place).parsed_output == Place(city="Oslo")
    tools = [{"name": "weather", "input_schema": Place.model_json_schema()}]
    called = ask(messages=question, tools=tools)
    (call,) = called.content
    assert (called.stop_reason, json.dumps(call.input)) == ("tool_use", '{"city": "Oslo"}')
    result = user({"type": "tool_result", "tool_use_id": call.id, "content": "7 degrees"})
    turns = [*question, {"role": "assistant", "content": called.content}, *result]
    assert ask(messages=turns, tools=tools).content[0].text == ANSWER
    stopped = ask(messages=question, stop_sequences=["END"])
    assert (stopped.content[0].text, stopped.stop_sequence) == ("Hello there.", "END")
    image = {"type": "image", "source": {"type": "base64", "media_type": "image/gif", "data": GIF}}
    file = {"type": "document", "source": {"type": "base64", "media_type": "application/pdf", "data": PDF}}
    assert ask(messages=user(image, file)).content[0].text == "I see a cat."


for writer in ("gpt", "claude"):
    assert gpt.models.retrieve(writer).id == claude.models.retrieve(writer).display_name == writer
    for protocol in (chat_completions, responses, messages):
        protocol(writer, streamed=False)
        protocol(writer, streamed=True)
