"""A back end for Anthropic's memory tool, whose files are memories. Needs the `anthropic` extra."""

import asyncio
from collections.abc import Mapping

from anthropic.tools import ToolError
from anthropic.tools.memory import BetaAbstractMemoryTool, BetaAsyncAbstractMemoryTool
from anthropic.types.beta import BetaCacheControlEphemeralParam, BetaMemoryTool20250818Command

from ._client import AsyncLorebook, Lorebook
from ._errors import LorebookError
from ._files import Files
from .types import Load

__all__ = ["AsyncMemoryTool", "MemoryTool"]


class MemoryTool(BetaAbstractMemoryTool):
    """Pass it to `client.beta.messages.tool_runner`. A refusal reaches the model as a tool error.

    Args:
        book: A `Lorebook` with a scope.
        load: The tier of new files, which sets their limits.
        session: The session that history should name.
    """

    def __init__(
        self,
        book: Lorebook,
        *,
        load: Load = "index",
        session: str | None = None,
        cache_control: BetaCacheControlEphemeralParam | None = None,
    ) -> None:
        super().__init__(cache_control=cache_control)
        self._files = Files(book, load, session)

    def call(self, input: object) -> str:
        return _run(self._files, input)

    def execute(self, command: BetaMemoryTool20250818Command) -> str:
        return self.call(command.model_dump())

    view = create = str_replace = insert = delete = rename = execute

    def clear_all_memory(self) -> str:
        """Moves every file to the trash. The scope's other memories stay."""
        return self._files.clear()


class AsyncMemoryTool(BetaAsyncAbstractMemoryTool):
    """`MemoryTool` for `AsyncAnthropic`."""

    def __init__(
        self,
        book: AsyncLorebook,
        *,
        load: Load = "index",
        session: str | None = None,
        cache_control: BetaCacheControlEphemeralParam | None = None,
    ) -> None:
        super().__init__(cache_control=cache_control)
        self._files = Files(book.blocking, load, session)

    async def call(self, input: object) -> str:
        return await asyncio.to_thread(_run, self._files, input)

    async def execute(self, command: BetaMemoryTool20250818Command) -> str:
        return await self.call(command.model_dump())

    view = create = str_replace = insert = delete = rename = execute

    async def clear_all_memory(self) -> str:
        return await asyncio.to_thread(self._files.clear)


def _run(files: Files, request: object) -> str:
    try:
        return files.run(request if isinstance(request, Mapping) else {})
    except LorebookError as error:
        raise ToolError(str(error)) from error
