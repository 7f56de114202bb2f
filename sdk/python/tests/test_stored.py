"""The adapters still find what their first release stored. These memories must never be changed to suit them."""

from lorebook import Lorebook
from lorebook.anthropic import MemoryTool
from lorebook.langgraph import LorebookStore


def test_a_langgraph_item(book: Lorebook) -> None:
    book.remember(
        "cone: 10",
        name="kiln-f1ab18439587407120be",
        load="search",
        tags=["langgraph", "langgraph-ea4454264e268c19f19c", "langgraph-70f8bb4f7a68c40b085c", "langgraph-indexed"],
        metadata={"namespace": ["users", "Ann"], "key": "Kiln é", "value": {"cone": 10}},
    )
    store = LorebookStore(book)
    found = [store.get(("users", "Ann"), "Kiln é"), *store.search(("users",), query="cone")]
    assert [item and item.value for item in found] == [{"cone": 10}] * 2


def test_a_memory_tool_file(book: Lorebook) -> None:
    path = "/memories/kiln/Notes.md"
    name = "kiln-notes-md-bad41a51e578dccd4da3"
    book.remember("cone 10", name=name, description=path, tags=["memory-tool"], metadata={"path": path})
    assert "cone 10" in MemoryTool(book).call({"command": "view", "path": path})
    assert path in MemoryTool(book).call({"command": "view", "path": "/memories"})
