"""A chat that remembers, on OpenAI's Chat Completions. Type a line for each turn, then run it again."""

import sys
from typing import Any

from openai import OpenAI

from lorebook import Lorebook

client = OpenAI()
session = Lorebook().project("assistant").session()
messages: list[Any] = []

for prompt in sys.stdin:
    messages.append({"role": "user", "content": prompt})
    while True:
        completion = client.chat.completions.create(
            model="gpt-5.1", tools=session.tools("chat"), messages=session.prepare(messages)
        )
        reply = completion.choices[0].message
        messages += [reply, *map(session.answer, reply.tool_calls or [])]
        if not reply.tool_calls:
            break
    session.record(messages)
    print(reply.content)
