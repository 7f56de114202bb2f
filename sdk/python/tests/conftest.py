import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

import pytest

from lorebook import Lorebook, LorebookError

from fixtures import loopback as loopback
from fixtures import model as model

SDK = Path(__file__).resolve().parents[2]
BINARY = os.environ["SDK_BINARY"]


@pytest.fixture(autouse=True)
def home(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("LOREBOOK_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[dict[str, str]]:
    """The variables that name a running server."""
    command = [BINARY, "--json", "--home", str(tmp_path_factory.mktemp("server"))]
    token = json.loads(subprocess.check_output([*command, "token", "create", "tests", "--role", "admin"]))["token"]
    with subprocess.Popen(
        [*command, "serve", "--port", "0"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as serve:
        assert serve.stdout
        yield {"LOREBOOK_SERVER": json.loads(serve.stdout.readline())["url"], "LOREBOOK_TOKEN": token}
        serve.terminate()


@pytest.fixture(params=["embedded", "remote"])
def book(request: pytest.FixtureRequest) -> Iterator[Lorebook]:
    """A new project, in each of the two kinds of store."""
    with Lorebook(environment=request.getfixturevalue("server") if request.param == "remote" else {}) as book:
        yield book.project(key=str(uuid4()))


@contextmanager
def refused(code: str) -> Iterator[None]:
    with pytest.raises(LorebookError) as caught:
        yield
    assert caught.value.code == code
    assert caught.value.hint


def contents(book: Lorebook, **request: Any) -> list[str]:
    """Oldest first."""
    return [memory["content"] for memory in reversed(book.list(**request)["memories"])]
