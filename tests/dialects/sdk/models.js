// Asks the server `model` through each vendor's own client, with and without a stream: for a tool call, for the text
// that follows its result, and for an answer that is refused.
import assert from "node:assert/strict";
import Anthropic from "@anthropic-ai/sdk";
import { GoogleGenAI } from "@google/genai";
import OpenAI from "openai";

const url = process.env.MODEL_URL;
const openai = new OpenAI({ baseURL: `${url}/v1`, apiKey: "fake", maxRetries: 0 });
const anthropic = new Anthropic({ baseURL: url, apiKey: "fake", maxRetries: 0 });
const google = new GoogleGenAI({ apiKey: "fake", vertexai: false, httpOptions: { baseUrl: url } });
const model = "small";

/** @type {Record<string, (prompt: string, streams: boolean) => Promise<{name: string, input: unknown, text: string}>>} */
const apis = {
  async responses(prompt, streams) {
    const input = [{ role: "user", content: prompt }];
    const ask = () =>
      streams ? openai.responses.stream({ model, input }).finalResponse() : openai.responses.create({ model, input });
    const [call] = (await ask()).output;
    input.push(call, { type: "function_call_output", call_id: call.call_id, output: "sun" });
    return { name: call.name, input: JSON.parse(call.arguments), text: (await ask()).output[0].content[0].text };
  },

  async chat(prompt, streams) {
    const messages = [{ role: "user", content: prompt }];
    const { completions } = openai.chat;
    const ask = async () => {
      const request = { model, messages };
      return (await (streams ? completions.stream(request).finalChatCompletion() : completions.create(request))).choices;
    };
    const [{ message }] = await ask();
    const [{ id, function: call }] = message.tool_calls;
    messages.push(message, { role: "tool", tool_call_id: id, content: "sun" });
    return { name: call.name, input: JSON.parse(call.arguments), text: (await ask())[0].message.content };
  },

  async messages(prompt, streams) {
    const request = { model, max_tokens: 10, messages: [{ role: "user", content: prompt }] };
    const ask = () => (streams ? anthropic.messages.stream(request).finalMessage() : anthropic.messages.create(request));
    const [call] = (await ask()).content;
    const result = { type: "tool_result", tool_use_id: call.id, content: "sun" };
    request.messages.push({ role: "assistant", content: [call] }, { role: "user", content: [result] });
    return { name: call.name, input: call.input, text: (await ask()).content[0].text };
  },

  async gemini(prompt, streams) {
    const chat = google.chats.create({ model });
    /** @param {unknown} message */
    const ask = async (message) => {
      if (!streams) return chat.sendMessage({ message });
      const chunks = [];
      for await (const chunk of await chat.sendMessageStream({ message })) chunks.push(chunk);
      return chunks[0];
    };
    const [{ name, args }] = (await ask(prompt)).functionCalls;
    return { name, input: args, text: (await ask({ functionResponse: { name, response: {} } })).text };
  },
};

for (const [api, converse] of Object.entries(apis)) {
  for (const streams of [true, false]) {
    console.log(api, streams);
    assert.deepEqual(await converse("Weather?", streams), { name: "weather", input: { city: "Orléans" }, text: "Sun." });
    await assert.rejects(converse("Too much.", streams), { status: 429, message: /scripted 429/ });
  }
}
