"""A throwaway home, a cleared environment and a fixed clock."""

import copy
import functools
import http.client
import json
import os
import shlex
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from build import BINARY

# A few days after the sample history ends.
NOW = "2026-03-23T09:00:00Z"


class Sandbox:
    """It works on keywords alone, outside any repository. `using` and `inside` give other views of the same home."""

    def __init__(self, root: Path) -> None:
        self.root = self.folder = root
        self.home = root / "home"
        self.variables = {
            "HOME": str(root / "user"),
            "LOREBOOK_HOME": str(self.home),
            "LOREBOOK_NOW": NOW,
            "LOREBOOK_EMBEDDING_MODEL": "none",
            "LOREBOOK_EMBEDDING_DOWNLOAD": "false",
            "LOREBOOK_JOBS_BACKGROUND": "false",
            "LOREBOOK_HOOK_DEADLINE_MS": "60000",
        }

    def using(self, **variables: str) -> Self:
        view = copy.copy(self)
        view.variables = self.variables | variables
        return view

    def with_model(self) -> Self:
        return self.using(LOREBOOK_EMBEDDING_MODEL="", LOREBOOK_MODELS=_models())

    def inside(self, repository: str) -> Self:
        view = copy.copy(self)
        view.folder = self.root / repository
        (view.folder / ".git").mkdir(parents=True, exist_ok=True)
        return view

    def run(self, command: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
        words = [BINARY, *shlex.split(command)]
        return subprocess.run(words, input=stdin, env=self.variables, cwd=self.folder, capture_output=True, text=True)

    def text(self, command: str, stdin: str = "") -> str:
        done = self.run(command, stdin)
        assert done.returncode == 0, f"lorebook {command}: {done.stdout}{done.stderr}"
        return done.stdout

    def json(self, command: str, stdin: str = "") -> Any:
        return json.loads(self.text(f"--json {command}", stdin))

    def hook(self, session: str, event: str, **payload: object) -> None:
        self.text("hook claude-code", json.dumps({"session_id": session, "hook_event_name": event, **payload}))

    @contextmanager
    def start(self, command: str) -> Iterator[subprocess.Popen[str]]:
        words, pipe = [BINARY, *shlex.split(command)], subprocess.PIPE
        with subprocess.Popen(
            words, env=self.variables, cwd=self.folder, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True
        ) as process:
            try:
                yield process
            finally:
                process.terminate()

    @contextmanager
    def serve(self) -> Iterator["Server"]:
        with self.start("serve --json --port 0") as process:
            assert process.stdout
            yield Server(json.loads(process.stdout.readline()))


class Server:
    def __init__(self, announced: dict[str, str]) -> None:
        self.announced = announced
        self.url = announced["url"]

    def send(self, token: str, path: str, body: object = None, key: str | None = None) -> str:
        """A POST of `body`, or without one a GET."""
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        headers |= {"Accept": "application/json, text/event-stream"} | ({"Idempotency-Key": key} if key else {})
        connection = http.client.HTTPConnection(self.url.removeprefix("http://"))
        method, sent = ("GET", None) if body is None else ("POST", json.dumps(body))
        connection.request(method, path, sent, headers)
        response = connection.getresponse()
        answer = response.read().decode()
        connection.close()
        assert response.status == 200, f"{path}: {answer}"
        return answer


@contextmanager
def sandbox() -> Iterator[Sandbox]:
    with tempfile.TemporaryDirectory(prefix="lorebook-") as root:
        yield Sandbox(Path(root).resolve())


@functools.cache
def _models() -> str:
    """The real cache, with the default model in it. Only this step has the caller's network settings."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    models = os.environ.get("LOREBOOK_MODELS") or str(cache / "lorebook/models")
    network = {name: value for name, value in os.environ.items() if not name.startswith("LOREBOOK_")}
    with sandbox() as fetcher:
        fetcher.variables = network | {"LOREBOOK_HOME": str(fetcher.home), "LOREBOOK_MODELS": models}
        assert fetcher.json("remember --global 'The model is here'")["warnings"] == []
    return models
