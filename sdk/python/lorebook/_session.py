"""Memory for a message list that you own: Anthropic Messages, OpenAI Chat Completions or OpenAI Responses."""

from __future__ import annotations

import asyncio
import json
import uuid
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypedDict, TypeVar

from . import _native
from ._errors import LorebookError
from ._json import encode

if TYPE_CHECKING:
    from ._client import Lorebook
    from .types import Context

Message = TypeVar("Message")
Format = Literal["anthropic", "chat", "responses"]

# Keeps the tools apart from an application's own.
_PREFIX = "memory_"
_OUTLINE_KEYS = ("role", "type", "text", "id", "call_id", "tool_call_id", "tool_use_id", "approval_request_id")


class SessionOptions(TypedDict, total=False):
    """What stays with a session. See `types.GetContext`."""

    model: str
    mute: list[str]
    preload: list[str]
    budget: int


class Session:
    """One conversation. It keeps no copy of the messages, so they may be trimmed, rolled back or sent again."""

    def __init__(self, book: Lorebook, id: str | None, capture: bool, options: SessionOptions) -> None:
        require_scope(book)
        self._book, self._capture, self._options = book, capture, options
        self.id = str(uuid.uuid4()) if id is None else id
        self.last_context: Context | None = None
        """What the last `prepare` found: the memories sent, those left out and why, and warnings."""

    def prepare(self, messages: list[Message]) -> list[Message]:
        """Appends the block that is due, if any, and records the new turns. Call it before every model request.

        Returns the same list. Keep the block in it, since the prompt may only grow, and do not show it to the user.
        """
        self.last_context = self._book.context(session=self.id, messages=_outline(messages), **self._options)
        self.record(messages)
        if self.last_context["message"] is not None:
            messages.append(self.last_context["message"])
        return messages

    def record(self, messages: Sequence[object]) -> None:
        """Stores the prompts and final replies that are new. Call it once the model has answered."""
        if self._capture:
            self._book.capture(session=self.id, messages=_outline(messages))

    @staticmethod
    def tools(format: Format) -> list[Any]:
        """The definitions of the memory tools. They never change, so they do not disturb the prompt cache."""
        return [_define(tool, format) for tool in json.loads(_native.tool_definitions())]

    def answer(self, call: object) -> Any:
        """Runs a tool call of any of the three formats, and gives its result in that format.

        A refusal is a result too, for the model to act on. Anything but a call to one of `tools` gives None.
        """
        kind = _get(call, "type")
        function = _get(call, "function") if kind == "function" else call
        name = _get(function, "name")
        if kind not in ("tool_use", "function", "function_call") or name not in _TOOL_NAMES:
            return None
        text, is_error = self.call_tool(name, _get(function, "input" if kind == "tool_use" else "arguments"))
        if kind == "tool_use":
            return {"type": "tool_result", "tool_use_id": _get(call, "id"), "content": text, "is_error": is_error}
        if kind == "function":
            return {"role": "tool", "tool_call_id": _get(call, "id"), "content": text}
        return {"type": "function_call_output", "call_id": _get(call, "call_id"), "output": text}

    def call_tool(self, name: str, arguments: str | Mapping[str, object]) -> tuple[str, bool]:
        """Runs a tool on a mapping or on JSON. Gives the text for the model, and whether that is a refusal."""
        written = arguments if isinstance(arguments, str) else encode(arguments)
        with self._book._link.use() as connection:
            return connection.call_tool(self._book.scope, self.id, name.removeprefix(_PREFIX), written)


class AsyncSession:
    """`Session` for asyncio."""

    tools = staticmethod(Session.tools)

    def __init__(self, blocking: Session) -> None:
        self._blocking = blocking
        self.id = blocking.id

    @property
    def last_context(self) -> Context | None:
        return self._blocking.last_context

    async def prepare(self, messages: list[Message]) -> list[Message]:
        return await asyncio.to_thread(self._blocking.prepare, messages)

    async def record(self, messages: Sequence[object]) -> None:
        await asyncio.to_thread(self._blocking.record, messages)

    async def answer(self, call: object) -> Any:
        return await asyncio.to_thread(self._blocking.answer, call)

    async def call_tool(self, name: str, arguments: str | Mapping[str, object]) -> tuple[str, bool]:
        return await asyncio.to_thread(self._blocking.call_tool, name, arguments)


def require_scope(book: Lorebook) -> str:
    if book.scope is None:
        hint = 'Use `Lorebook().project("NAME")`, or `Lorebook(scope="global")`.'
        raise LorebookError("memory_scope_required", "No scope was given, and there is no default one.", hint)
    return book.scope


def _define(tool: dict[str, Any], format: Format) -> dict[str, Any]:
    named, schema = {"name": _PREFIX + tool["name"], "description": tool["description"]}, tool["inputSchema"]
    match format:
        case "anthropic":
            return {**named, "input_schema": schema}
        case "chat":
            return {"type": "function", "function": {**named, "parameters": schema}}
        case "responses":
            return {"type": "function", **named, "parameters": schema, "strict": False}
    raise LorebookError("invalid_input", f"There is no format {format!r}.", "Use anthropic, chat or responses.")


_TOOL_NAMES = tuple(tool["name"] for tool in Session.tools("anthropic"))


def _get(item: object, key: str) -> Any:
    """The providers' packages give objects, and take either those or dictionaries."""
    return item.get(key) if isinstance(item, Mapping) else getattr(item, key, None)


def _outline(messages: Sequence[object]) -> list[Any]:
    """Who said what, and which calls are answered. Images, files and tool results stay with the caller."""
    if not isinstance(messages, list | tuple):
        raise LorebookError("invalid_messages", "The messages are not a list.", "Pass them as they go to the model.")
    return [_outline_message(message) for message in messages]


def _outline_message(message: object) -> dict[str, Any]:
    outline = _outline_part(message)
    for key in ("content", "tool_calls") if outline.get("role") not in (None, "tool", "function") else ():
        value = _get(message, key)
        outline[key] = [_outline_part(part) for part in value] if isinstance(value, list | tuple) else value
    return outline


def _outline_part(part: object) -> dict[str, Any]:
    return {key: value for key in _OUTLINE_KEYS if isinstance(value := _get(part, key), str)}
