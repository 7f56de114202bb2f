import asyncio
import json
import pickle
import socket
import subprocess
import sys
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread
from typing import Any

import pytest

from lorebook import AsyncLorebook, Lorebook, LorebookError

from conftest import BINARY, contents, refused


def test_a_memory_is_saved_changed_and_forgotten(book: Lorebook) -> None:
    saved = book.remember("The kiln code is 71", name="kiln", at=datetime(2026, 3, 1, 9, tzinfo=UTC))["memory"]
    assert saved["at"] == "2026-03-01T09:00:00Z"
    book.edit("kiln", content="The kiln code is 72", if_version=1)
    assert [match["content"] for match in book.recall(query="kiln")["results"]] == ["The kiln code is 72"]
    assert book.project(key="somebody else").recall("kiln")["results"] == []
    book.forget("kiln")
    assert contents(book) == []
    assert [(change["action"], change["surface"]) for change in book.history()["changes"]] == [
        (action, "library") for action in ("forget", "edit", "remember")
    ]


def nested(depth: int) -> dict[str, Any]:
    value: dict[str, Any] = {}
    for _ in range(depth):
        value = {"in": value}
    return value


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"content": " "}, "memory_empty"),
        ({"content": "x" * 3000}, "memory_too_long"),
        ({"content": 7}, "invalid_input"),
        ({"content": b"bytes"}, "invalid_input"),
        ({"content": "half a pair \ud800"}, "invalid_input"),
        ({"importance": float("nan")}, "invalid_input"),
        ({"importance": 10**400}, "invalid_input"),
        ({"tags": "one"}, "invalid_input"),
        ({"kind": "rumour"}, "invalid_input"),
        ({"contnet": "misspelt"}, "invalid_input"),
        ({"metadata": nested(100)}, "invalid_input"),
        ({"metadata": nested(5_000)}, "invalid_input"),
        ({"scope": "nowhere"}, "memory_scope_unknown"),
    ],
)
def test_bad_input_raises_and_stores_nothing(book: Lorebook, fields: Any, code: str) -> None:
    with refused(code):
        book.remember(**{"content": "text", **fields})
    assert contents(book) == []


def test_bad_arguments_to_the_constructor(tmp_path: Path, server: dict[str, str]) -> None:
    url = server["LOREBOOK_SERVER"]
    (tmp_path / "file").touch()
    cases: list[tuple[dict[str, Any], str]] = [
        ({"home": tmp_path / "file"}, "store_unavailable"),
        ({"home": url}, "invalid_input"),
        ({"home": tmp_path, "url": url}, "invalid_input"),
        ({"environment": {"LOREBOOK_CONTEXT_BUDGET": "-1"}}, "invalid_setting"),
        ({"url": url}, "unauthorized"),
        ({"url": url, "token": "lbk_wrong"}, "unauthorized"),
        ({"url": url, "token": "t", "timeout": float("nan")}, "invalid_setting"),
    ]
    for arguments, code in cases:
        with refused(code):
            Lorebook(**arguments).list()
    with pytest.raises(TypeError):
        Lorebook(7)  # type: ignore[arg-type]


def test_a_write_needs_a_scope_and_an_open_store() -> None:
    with Lorebook() as book, refused("memory_scope_required"):
        book.remember("Use tabs")
    with refused("invalid_input"):
        book.list()


def test_a_silent_server_times_out() -> None:
    with socket.create_server(("127.0.0.1", 0)) as silent, refused("server_unreachable"):
        Lorebook(url=f"http://127.0.0.1:{silent.getsockname()[1]}", token="t", timeout=0.05, retries=1).list()


def test_an_error_can_be_passed_between_processes() -> None:
    error = pickle.loads(pickle.dumps(LorebookError("memory_empty", "No text.", "Add some.")))
    assert (error.code, str(error)) == ("memory_empty", "No text. Add some. [memory_empty]")


def test_the_async_client_has_the_same_methods() -> None:
    async def scenario() -> None:
        async with AsyncLorebook() as book:
            views = await asyncio.gather(*(book.project("shop") for _ in range(8)))
            await asyncio.gather(*(view.remember(f"Note {number}") for number, view in enumerate(views)))
            assert len((await book.list(scope="shop"))["memories"]) == 8
            with refused("memory_not_found"):
                await views[0].forget("nothing")

    asyncio.run(scenario())


def test_the_command_line_sees_the_same_store() -> None:
    Lorebook().project("shop").remember("The kiln code is 71")
    assert b"code is 71" in subprocess.check_output([BINARY, "recall", "kiln", "--project", "shop"])


def test_the_packaged_command_starts_itself_again_and_gives_its_status(tmp_path: Path) -> None:
    script = tmp_path / "lorebook"
    script.write_text(f"#!{sys.executable}\nfrom lorebook._command import main\nraise SystemExit(main())\n")
    script.chmod(0o755)
    # The demo runs each of its steps in a new process.
    assert b"<lorebook" in subprocess.check_output([script, "demo"])
    failed = subprocess.run([script, "show", "nothing", "--global", "--json"], capture_output=True)
    assert (failed.returncode, json.loads(failed.stdout)["code"]) == (1, "memory_not_found")


def test_the_frameworks_are_optional() -> None:
    check = "import sys; from lorebook import *; assert not {'anthropic', 'openai', 'langgraph'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)


def test_a_word_that_only_a_newer_server_knows_does_not_fail_the_call() -> None:
    class Newer(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            self.rfile.read(int(self.headers["content-length"]))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b'{"memories": [{"content": "a", "kind": "dream"}]}')

    with HTTPServer(("127.0.0.1", 0), Newer) as newer:
        Thread(target=newer.handle_request, daemon=True).start()
        assert contents(Lorebook(url=f"http://127.0.0.1:{newer.server_port}", token="t")) == ["a"]
