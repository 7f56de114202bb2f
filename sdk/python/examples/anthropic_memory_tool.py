"""Anthropic's memory tool, with Lorebook behind it. Type a line for each turn, then run it again."""

import sys

from anthropic import Anthropic
from anthropic.types.beta import BetaMessageParam

from lorebook import Lorebook
from lorebook.anthropic import MemoryTool

client = Anthropic()
tool = MemoryTool(Lorebook().project("assistant"))
messages: list[BetaMessageParam] = []

for prompt in sys.stdin:
    messages.append({"role": "user", "content": prompt})
    runner = client.beta.messages.tool_runner(model="claude-sonnet-5", max_tokens=1024, tools=[tool], messages=messages)
    for reply in runner:
        messages.append({"role": "assistant", "content": reply.content})
        if results := runner.generate_tool_call_response():
            messages.append(results)
    print(*(block.text for block in reply.content if block.type == "text"))
