"""Fills Lorebook stores of any size and prints their homes. They are kept between runs."""

import argparse
import hashlib
import json
import os
import shutil
import sqlite3
import subprocess
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from corpus import Corpus, as_turns
from measure import MODELS, RELEASE, WORK, McpServer, Process, Session, note, parser, require
from vectors import packed_vectors, real_vectors

BINARY = Path(os.environ.get("LOREBOOK_BENCH_BINARY", RELEASE / "lorebook")).resolve()
SLOTS_PER_SKETCH = 1024


@dataclass(frozen=True)
class Home:
    """A store, used from the git repository of one of its projects."""

    path: Path
    project: str = "main"

    @property
    def folder(self) -> Path:
        return WORK / "repositories" / self.project

    @property
    def environment(self) -> dict[str, str]:
        return {
            "HOME": str(self.path),
            "LOREBOOK_HOME": str(self.path / "store"),
            "LOREBOOK_MODELS": str(MODELS),
            # Tidying would change the store, and compete for the processor with whatever is timed next.
            "LOREBOOK_JOBS_BACKGROUND": "false",
            # A slow hook would otherwise give up on the model, and look fast.
            "LOREBOOK_HOOK_DEADLINE_MS": "60000",
        }

    @property
    def database(self) -> Path:
        return next((self.path / "store").glob("*.db"))

    def run(self, *arguments: str, stdin: str = "") -> str:
        command = [str(BINARY), *arguments]
        done = subprocess.run(
            command, input=stdin, env=self.environment, cwd=self.folder, capture_output=True, text=True
        )
        require(done.returncode == 0, done)
        return done.stdout

    def json(self, *arguments: str, stdin: str = "") -> Any:
        return json.loads(self.run("--json", *arguments, stdin=stdin))

    def recall_cold(self, query: str) -> None:
        _found(self.json("recall", "--", query))

    def save_cold(self, text: str) -> None:
        answer = self.json("remember", "--load", "search", "--allow-secret", "-", stdin=text)
        require(answer["created"] and not answer["warnings"], answer)

    def hook(self, event: str, session: str, **fields: object) -> str:
        payload = {"hook_event_name": event, "session_id": session, "cwd": str(self.folder), **fields}
        return self.run("hook", "claude-code", stdin=json.dumps(payload))

    def hook_failure(self) -> object:
        """A hook exits 0 whatever happens, and leaves any failure here."""
        return json.loads((self.database.parent / "hooks/claude-code.json").read_text())["failure"]

    def batch(self) -> "Batch":
        return Batch([BINARY, "recall", "--batch", "--peek"], self.environment, self.folder)

    @contextmanager
    def mcp(self) -> Iterator[Session]:
        with McpServer([BINARY, "mcp"], self.environment, self.folder) as server:

            def recall(query: str) -> None:
                answer = server.call("recall", query=query, k=10)
                require(len(answer) > 500, answer)

            def save(text: str) -> None:
                server.call("save", content=text, load="search")

            yield Session(server, recall, save)

    def add(self, texts: list[str], *flags: str, first: int = 0) -> float:
        """Imports `texts` as turns numbered from `first`, and returns the seconds that it took."""
        (self.folder / ".git").mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as file:
            file.writelines(json.dumps(turn) + "\n" for turn in as_turns(texts, first))
            file.flush()
            started = time.perf_counter()
            answer = self.json("import", file.name, *flags)
            seconds = time.perf_counter() - started
        require(answer["imported"] == len(texts) and not (texts and answer["warnings"]), answer)
        return seconds

    @contextmanager
    def copy(self) -> Iterator["Home"]:
        """The same store on the same disk, to change freely."""
        with scratch_copy(self.path) as path:
            yield replace(self, path=path)


class Batch(Process):
    """`lorebook recall --batch`."""

    def recall(self, query: str) -> list[str]:
        return _found(self.ask({"query": query}))


def _found(answer: Any) -> list[str]:
    require(answer.get("results") and not answer["keywords_only"] and not answer["warnings"], answer)
    return [result["id"] for result in answer["results"]]


@contextmanager
def scratch_copy(path: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(dir=WORK) as scratch:
        copy = shutil.copytree(path, Path(scratch) / "home", symlinks=True)
        # Otherwise the first durable save would wait for the copy to reach the disk.
        os.sync()
        yield Path(copy)


@dataclass(frozen=True)
class Stores:
    """Stores of one corpus. Past its first `embedded` texts, a store repeats them with perturbed vectors."""

    corpus: Corpus
    embedded: int

    @staticmethod
    def parser(description: str | None) -> argparse.ArgumentParser:
        arguments = parser(description)
        arguments.add_argument("--embedded", type=int, default=100_000, help="the most texts to run the model on")
        return arguments

    def home(self, size: int) -> Home:
        real = min(size, self.embedded)
        home = Home(WORK / f"lorebook-{_schema_digest()}-{self.corpus.name}-{real}-{size}")
        if not home.path.exists():
            texts = self.corpus.texts(real)
            vectors = packed_vectors(real_vectors(self.corpus.name, texts))
            note(f"Importing {size:,} turns.")
            with tempfile.TemporaryDirectory(dir=WORK) as scratch:
                unfinished = Home(Path(scratch) / "home")
                unfinished.path.mkdir()
                unfinished.add(list(islice(cycle(texts), size)), "--no-wait")
                put_vectors(unfinished, vectors)
                # Another run may have made the same store meanwhile.
                if not home.path.exists():
                    unfinished.path.rename(home.path)
        return home


def _schema_digest() -> str:
    """Keeps apart the stores of binaries that lay them out differently."""
    WORK.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=WORK) as scratch:
        empty = Home(Path(scratch))
        empty.add([])
        with closing(sqlite3.connect(empty.database)) as database:
            schema = database.execute("SELECT sql FROM sqlite_schema").fetchall()
    return hashlib.sha256(json.dumps(schema).encode()).hexdigest()[:6]


def put_vectors(home: Home, vectors: Iterable[bytes]) -> None:
    """Writes vectors straight into the database. Lorebook embeds one in each block, and so sketches the block."""
    # A recall labels the shelf with its model.
    home.run("recall", "--peek", "anything")
    with closing(sqlite3.connect(home.database)) as database, database:
        org, shelf, slots = database.execute("SELECT org, id, slots FROM shelves WHERE slots > 0").fetchone()
        rows = ((org, shelf, slot, packed) for slot, packed in enumerate(islice(vectors, slots)))
        database.execute("DELETE FROM vectors")
        database.executemany("INSERT INTO vectors VALUES (?, ?, ?, ?)", rows)
        database.execute(f"DELETE FROM unembedded WHERE slot % {SLOTS_PER_SKETCH} > 0")
    home.add([])


def main() -> None:
    arguments = Stores.parser(__doc__)
    arguments.add_argument("--sizes", type=int, nargs="+", default=[6_000, 100_000], help="how many memories")
    options = arguments.parse_args()
    stores = Stores(Corpus.load(options.data), options.embedded)
    for home in map(stores.home, options.sizes):
        print(f"lorebook --home {home.database.parent} --project {home.project}")


if __name__ == "__main__":
    main()
