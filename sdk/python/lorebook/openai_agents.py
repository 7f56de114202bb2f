"""Long-term memory for the OpenAI Agents SDK. Needs the `openai-agents` extra."""

import warnings
from functools import partial
from typing import Any, Unpack

from agents import FunctionTool, RunConfig, SQLiteSession, Tool, TResponseInputItem
from agents.memory import Session

from ._client import AsyncLorebook
from ._session import SessionOptions

__all__ = ["LorebookSession"]


class LorebookSession:
    """A `Session` that appends what is due to each turn's input, and records the turns.

        await Runner.run(agent, prompt, session=session, run_config=session.run_config())

    Args:
        book: An `AsyncLorebook` with a scope.
        history: Where the conversation itself is kept, word for word. By default, in this process's memory.
        capture: Whether to record the turns.
    """

    def __init__(
        self,
        book: AsyncLorebook,
        history: Session | None = None,
        *,
        capture: bool = True,
        **options: Unpack[SessionOptions],
    ) -> None:
        self.memory = book.session(None if history is None else history.session_id, capture=capture, **options)
        self._history = SQLiteSession(self.memory.id) if history is None else history
        self._is_configured = False
        self.session_id = self.memory.id
        self.session_settings = self._history.session_settings

    def run_config(self, **settings: Any) -> RunConfig:
        """A `RunConfig` with these settings, through which memory reaches the model."""
        self._is_configured = True
        return RunConfig(session_input_callback=self._prepare, **settings)

    def tools(self) -> list[Tool]:
        """The memory tools, for an `Agent`."""
        return [
            FunctionTool(
                name=tool["name"],
                description=tool["description"],
                params_json_schema=tool["parameters"],
                on_invoke_tool=partial(self._invoke, tool["name"]),
                strict_json_schema=False,
            )
            for tool in self.memory.tools("responses")
        ]

    async def get_items(self, limit: int | None = None) -> list[TResponseInputItem]:
        return await self._history.get_items(limit)

    async def add_items(self, items: list[TResponseInputItem]) -> None:
        if not self._is_configured:
            warnings.warn("No memory reaches the model without run_config=session.run_config().", stacklevel=2)
        await self._history.add_items(items)
        await self.memory.record(items)

    async def pop_item(self) -> TResponseInputItem | None:
        """Takes the last item off the conversation. Long-term memory keeps what it has recorded."""
        return await self._history.pop_item()

    async def clear_session(self) -> None:
        """Empties the conversation. Long-term memory keeps what it has recorded."""
        await self._history.clear_session()

    async def _prepare(
        self, history: list[TResponseInputItem], new: list[TResponseInputItem]
    ) -> list[TResponseInputItem]:
        # The runner saves whatever is not from the history, so the block is there, in its place, on later turns.
        return await self.memory.prepare(_without_orphans(history) + new)

    async def _invoke(self, name: str, _: object, arguments: str) -> str:
        text, _ = await self.memory.call_tool(name, arguments)
        return text


def _without_orphans(history: list[TResponseInputItem]) -> list[TResponseInputItem]:
    """Drops the outputs whose calls a history limit has cut off. The runner does so only when it has no callback."""
    items: list[Any] = history
    calls = {item.get("call_id") for item in items if not str(item.get("type")).endswith("_output")} | {None}
    return [item for item in items if item.get("call_id") in calls]
