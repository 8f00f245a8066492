// Uses the proxy through Vercel's AI SDK, changing only the address and the key.
import assert from "node:assert/strict";
import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAI } from "@ai-sdk/openai";
import { generateObject, generateText, stepCountIs, streamText, tool } from "ai";
import { z } from "zod";

const settings = { baseURL: process.argv[2] + "/v1", apiKey: "none" };
const openai = createOpenAI(settings);
const place = z.object({ city: z.string() });
const prompt = "Weather in Oslo?";

for (const writer of ["gpt", "claude"]) {
  for (const model of [openai(writer), openai.chat(writer), createAnthropic(settings)(writer)]) {
    assert.deepEqual((await generateObject({ model, prompt, schema: place })).object, { city: "Oslo" });

    const asked = [];
    const weather = tool({ inputSchema: place, execute: async ({ city }) => (asked.push(city), "7 degrees") });
    const turn = { model, prompt, tools: { weather }, stopWhen: stepCountIs(3) };
    const whole = await generateText(turn);
    assert.equal(whole.text, "It is 7 degrees.");
    assert.equal(await streamText(turn).text, "It is 7 degrees.");
    assert.deepEqual(asked, ["Oslo", "Oslo"]);

    // The SDK names the items of an earlier response, and does not send them again.
    const messages = [{ role: "user", content: prompt }, ...whole.response.messages, { role: "user", content: "Sure?" }];
    assert.equal((await generateText({ model, messages, tools: { weather } })).text, "It is 7 degrees.");
  }
}
