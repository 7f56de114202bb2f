import asyncio
from typing import Any

import pytest
from anthropic.tools import ToolError
from anthropic.types.beta import BetaMemoryTool20250818ViewCommand

from lorebook import AsyncLorebook, Lorebook
from lorebook.anthropic import AsyncMemoryTool, MemoryTool

from conftest import contents

NOTES = "/memories/kiln/Notes.md"
TEXT = "one\ntwo\ntwo\n"


def run(book: Lorebook, command: str, **arguments: Any) -> str:
    return MemoryTool(book).call({"command": command, **arguments})


def listed(book: Lorebook, path: str = "/memories") -> list[str]:
    return run(book, "view", path=path).splitlines()[1:]


def test_a_file_is_a_memory_with_its_history(book: Lorebook) -> None:
    assert listed(book) == ["0B\t/memories"]
    run(book, "create", path=NOTES, file_text="cone 6\nglaze\n")
    assert "     1\tcone 10" in run(book, "str_replace", path=NOTES, old_str="6", new_str="10")
    run(book, "insert", path=NOTES, insert_line=0, insert_text="# Kiln\n")
    run(book, "insert", path=NOTES, insert_line=3, insert_text="cool slowly")
    run(book, "str_replace", path=NOTES, old_str="glaze\n")
    run(book, "rename", old_path="/memories/kiln", new_path="/memories/studio")
    viewed = run(book, "view", path="/memories/studio/Notes.md", view_range=[2, 3])
    assert viewed.splitlines()[1:] == ["     2\tcone 10", "     3\tcool slowly"]

    [memory] = book.recall("cone")["results"]
    assert (memory["content"], memory["version"]) == ("# Kiln\ncone 10\ncool slowly\n", 6)
    assert "/memories/studio/Notes.md" in book.context()["text"]
    run(book, "delete", path="/memories/studio/")
    assert listed(book) == ["0B\t/memories"]
    book.undo()
    assert listed(book, "/memories/studio") == ["27B\t/memories/studio", "27B\t/memories/studio/Notes.md"]


def test_a_listing_is_two_levels_deep_and_holds_only_this_projects_files() -> None:
    book = Lorebook().project("shop")
    run(Lorebook(scope="global"), "create", path="/memories/global.md", file_text="x")
    book.remember("Not a file")
    for path in ["a.md", "A.md", "a/b/c.md", ".hidden", "node_modules/x", "笔记"]:
        run(book, "create", path=f"/memories/{path}", file_text="x" * 512)
    assert listed(book) == ["3.0K\t/memories"] + [
        f"512B\t/memories/{path}" for path in ["A.md", "a.md", "a/", "a/b/", "笔记"]
    ]
    MemoryTool(book).clear_all_memory()
    assert contents(book) == ["x", "Not a file"]


@pytest.mark.parametrize(
    "path",
    [
        "/etc/notes",
        "memories/a",
        "/memoriesX/a",
        "/memories/../a",
        "/memories/%2e%2e/a",
        "/memories/a%2f%252E%252E",
        "/memories/..\\a",
        "/memories/a\nb",
        "/memories/" + "a" * 200,
    ],
)
def test_a_path_outside_the_root_is_refused(path: str) -> None:
    book = Lorebook(scope="global")
    run(book, "create", path=NOTES, file_text=TEXT)
    with pytest.raises(ToolError):
        run(book, "create", path=path, file_text="x")
    with pytest.raises(ToolError):
        run(book, "rename", old_path=NOTES, new_path=path)
    assert [memory["description"] for memory in book.list()["memories"]] == [NOTES]


@pytest.mark.parametrize(
    ("command", "arguments", "words"),
    [
        ("view", {"path": "/memories/other"}, "does not exist"),
        ("view", {"path": NOTES, "view_range": [9, 10]}, "no lines 9 to 10"),
        ("view", {"path": NOTES, "view_range": ["1", 2]}, "not two line numbers"),
        ("create", {"path": "/memories/kiln", "file_text": "x"}, "already exists"),
        ("create", {"path": NOTES + "/inside", "file_text": "x"}, "is a file"),
        ("create", {"path": NOTES, "file_text": "x" * 9000}, "split it into several files"),
        ("create", {"path": NOTES, "file_text": "export DB_PASSWORD=made-up-9931"}, "Leave the secret out"),
        ("create", {"path": NOTES}, "file_text"),
        ("str_replace", {"path": NOTES, "old_str": "three"}, "is not in"),
        ("str_replace", {"path": NOTES, "old_str": "two"}, "lines 2, 3"),
        ("str_replace", {"path": "/memories/kiln", "old_str": "one"}, "is a directory"),
        ("insert", {"path": NOTES, "insert_line": 4, "insert_text": "x"}, "no line 4"),
        ("insert", {"path": NOTES, "insert_line": "1", "insert_text": "x"}, "insert_line"),
        ("delete", {"path": "/memories/"}, "itself"),
        ("rename", {"old_path": NOTES, "new_path": "/memories/kiln"}, "already exists"),
        ("rename", {"old_path": "/memories/kiln", "new_path": "/memories/kiln/in"}, "into itself"),
        ("clear", {}, "no such command"),
    ],
)
def test_a_refusal_is_a_tool_error_and_changes_nothing(command: str, arguments: dict[str, Any], words: str) -> None:
    book = Lorebook(scope="global")
    run(book, "create", path=NOTES, file_text=TEXT)
    with pytest.raises(ToolError, match=words):
        run(book, command, **arguments)
    assert [(memory["content"], memory["version"]) for memory in book.list()["memories"]] == [(TEXT, 1)]


def test_a_long_view_is_cut() -> None:
    async def scenario() -> str:
        tool = AsyncMemoryTool(AsyncLorebook(scope="global"), load="search")
        await tool.call({"command": "create", "path": NOTES, "file_text": "a line\n" * 5000})
        return await tool.view(BetaMemoryTool20250818ViewCommand(command="view", path=NOTES))

    assert asyncio.run(scenario()).endswith("[Cut in line 1143 of 5001. Read on with view_range.]")
