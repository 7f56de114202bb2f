"""The official MCP SDK's client against `lorebook mcp`."""

from typing import Any

import anyio
import pytest
from mcp import Client, StdioServerParameters
from mcp.types import CallToolResult, TextContent

from agents import BINARY, Desk

CALLS: list[tuple[str, dict[str, Any], str]] = [
    ("save", {"content": "Fire the kiln at 1240 C", "name": "kiln"}, "Saved kiln in shop"),
    ("context", {}, "Fire the kiln at 1240 C"),
    ("update", {"name": "kiln", "content": "Fire the kiln at 1260 C", "if_version": 1}, "version 2"),
    ("recall", {"query": "how hot is the kiln?"}, "1260 C"),
    ("consolidate", {"delete": [{"name": "kiln"}], "save": [{"content": "Cone 9", "name": "firing"}]}, "Saved firing"),
    ("read", {"names": ["firing"]}, "Cone 9"),
    ("sessions", {"branch": "glaze"}, "No session matches"),
    ("forget", {"name": "firing"}, "to the trash"),
]


def text_of(result: CallToolResult) -> str:
    [content] = result.content
    assert isinstance(content, TextContent)
    return content.text


@pytest.mark.parametrize(("mode", "revision"), [("legacy", "2025-11-25"), ("auto", "2026-07-28")])
def test_every_tool_is_listed_and_answers(desk: Desk, mode: str, revision: str) -> None:
    async def converse() -> None:
        server = StdioServerParameters(command=BINARY, args=["mcp"], env=desk.env, cwd=desk.repo)
        async with Client(server, mode=mode) as client:
            assert client.protocol_version == revision
            assert "Do not save" in (client.instructions or "")
            assert {tool.name for tool in (await client.list_tools()).tools} == {name for name, _, _ in CALLS}
            for name, arguments, expected in CALLS:
                result = await client.call_tool(name, arguments)
                assert not result.is_error and expected in text_of(result), result
            refused = await client.call_tool("save", {"content": " "})
            assert refused.is_error and "memory_empty" in text_of(refused)

    anyio.run(converse)
