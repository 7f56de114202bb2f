"""A chat that remembers, on Anthropic's Messages API. Type a line for each turn, then run it again."""

import sys

from anthropic import Anthropic
from anthropic.types import MessageParam

from lorebook import Lorebook

client = Anthropic()
session = Lorebook().project("assistant").session()
messages: list[MessageParam] = []

for prompt in sys.stdin:
    messages.append({"role": "user", "content": prompt})
    while True:
        reply = client.messages.create(
            model="claude-sonnet-5",
            max_tokens=1024,
            tools=session.tools("anthropic"),
            messages=session.prepare(messages),
        )
        messages.append({"role": "assistant", "content": reply.content})
        results = [session.answer(block) for block in reply.content if block.type == "tool_use"]
        if not results:
            break
        messages.append({"role": "user", "content": results})
    session.record(messages)
    print(*(block.text for block in reply.content if block.type == "text"))
