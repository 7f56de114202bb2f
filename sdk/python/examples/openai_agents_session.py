"""An agent that remembers, on the OpenAI Agents SDK. Type a line for each turn, then run it again."""

import asyncio
import sys

from agents import Agent, Runner

from lorebook import AsyncLorebook
from lorebook.openai_agents import LorebookSession


async def main() -> None:
    session = LorebookSession(await AsyncLorebook().project("assistant"))
    agent = Agent(name="Assistant", model="gpt-5.1", tools=session.tools())
    for prompt in sys.stdin:
        result = await Runner.run(agent, prompt, session=session, run_config=session.run_config())
        print(result.final_output)


asyncio.run(main())
