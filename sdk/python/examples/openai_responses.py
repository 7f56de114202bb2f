"""A chat that remembers, on OpenAI's Responses API and asyncio. Type a line for each turn, then run it again."""

import asyncio
import sys
from typing import Any

from openai import AsyncOpenAI

from lorebook import AsyncLorebook


async def main() -> None:
    client = AsyncOpenAI()
    session = (await AsyncLorebook().project("assistant")).session()
    items: list[Any] = []

    for prompt in sys.stdin:
        items.append({"role": "user", "content": prompt})
        while True:
            response = await client.responses.create(
                model="gpt-5.1", tools=session.tools("responses"), input=await session.prepare(items)
            )
            results = [await session.answer(item) for item in response.output if item.type == "function_call"]
            items += [*response.output, *results]
            if not results:
                break
        await session.record(items)
        print(response.output_text)


asyncio.run(main())
