// A chat that remembers, on Anthropic's Messages API. Type a line for each turn, then run it again.

import { createInterface } from "node:readline";

import Anthropic from "@anthropic-ai/sdk";
import { Lorebook } from "lorebook";

const client = new Anthropic();
const lorebook = new Lorebook({ url: process.env.LOREBOOK_SERVER ?? "", token: process.env.LOREBOOK_TOKEN ?? "" });
const session = (await lorebook.project("assistant")).session();
const tools = await session.tools("anthropic");
const messages: Anthropic.MessageParam[] = [];

for await (const prompt of createInterface(process.stdin)) {
  messages.push({ role: "user", content: prompt });
  for (;;) {
    await session.prepare(messages);
    const { content } = await client.messages.create({ model: "claude-sonnet-5", max_tokens: 1024, tools, messages });
    messages.push({ role: "assistant", content });
    for (const block of content) if (block.type === "text") console.log(block.text);
    const results = (await Promise.all(content.map((block) => session.answer(block)))).filter((result) => !!result);
    if (results.length === 0) break;
    messages.push({ role: "user", content: results });
  }
  await session.record(messages);
}
