"""Reads labelled conversations, and asks a Lorebook binary about them in a throwaway home.

A set is a folder of NAME.turns.jsonl (memories to import, each with a `ref`) and NAME.questions.jsonl
(`question`, and `evidence` as a list of refs; with `"any": true`, one of them is enough).
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True)
class Question:
    text: str
    evidence: frozenset[str]
    any_will_do: bool

    def recall(self, refs: Sequence[str | None]) -> float:
        """The share of the evidence that is among `refs`."""
        found = len(self.evidence.intersection(refs))
        return min(found, 1) if self.any_will_do else found / len(self.evidence)


@dataclass(frozen=True)
class Conversation:
    set_name: str
    name: str
    turns: Path
    questions: list[Question]


def read_lines(path: Path) -> list[Json]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line.strip()]


def conversations(folder: Path) -> list[Conversation]:
    found = []
    for turns in sorted(folder.resolve().glob("*.turns.jsonl")):
        name = turns.name.removesuffix(".turns.jsonl")
        lines = read_lines(turns.with_name(f"{name}.questions.jsonl"))
        questions = [Question(line["question"], frozenset(line["evidence"]), line.get("any", False)) for line in lines]
        found.append(Conversation(folder.name, name, turns, questions))
    if not found:
        sys.exit(f"There is no NAME.turns.jsonl in {folder}.")
    return found


@dataclass(frozen=True)
class Project:
    """The one project of a throwaway home."""

    binary: Path
    home: str

    def run(self, *args: str, stdin: str = "") -> str:
        environment = {**os.environ, "LOREBOOK_HOME": self.home}
        command = [str(self.binary), *args, "--json"]
        done = subprocess.run(
            command, input=stdin, encoding="utf-8", capture_output=True, cwd=self.home, env=environment, check=False
        )
        if done.returncode:
            sys.exit(f"lorebook {args[0]} failed: {done.stdout}{done.stderr}")
        return done.stdout

    def load(self, memories: Path) -> None:
        self.run("import", str(memories.resolve()), "--project", "bench")

    def sent_with(self, prompt: str) -> list[Json]:
        """The memories that unprompted recall would add to a prompt."""
        included = json.loads(self.run("context", "--project", "bench", "--prompt", prompt))["included"]
        ids = [item["id"] for item in included if item["section"] == "recall"]
        return list(json.loads(self.run("show", "--project", "bench", *ids))["memories"]) if ids else []

    def recall(self, queries: Sequence[str], *flags: str) -> list[list[Json]]:
        """The results of each query."""
        batch = "".join(json.dumps({"query": query}) + "\n" for query in queries)
        answers = self.run("recall", "--batch", "--peek", "--project", "bench", *flags, stdin=batch)
        return [json.loads(answer)["results"] for answer in answers.strip().split("\n")]


@contextmanager
def project(binary: Path, *memories: Path) -> Iterator[Project]:
    """A new project that holds the memories of the given files."""
    with tempfile.TemporaryDirectory() as home:
        made = Project(binary.resolve(), home)
        made.run("project", "create", "bench")
        for path in memories:
            made.load(path)
        yield made
