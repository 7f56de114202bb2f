"""Replays a conversation with three ways of giving a model memory, and counts the input tokens that miss the cache.

A provider's cache serves the longest prefix that a request shares with the one before it.
"""

import argparse
import json
import os
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from measure import MODELS, RELEASE, ROOT, print_table, require

Message = dict[str, str]
SAMPLE = ROOT / "examples/shop.jsonl"
WRITE_EVERY = 5


class Store:
    def __init__(self, binary: Path, home: str) -> None:
        self.binary = binary
        self.environment = {**os.environ, "LOREBOOK_HOME": home, "LOREBOOK_MODELS": str(MODELS)}
        self.run("import", str(SAMPLE))

    def run(self, *arguments: str, stdin: str = "") -> Any:
        command = [str(self.binary), "--json", "--global", *arguments]
        done = subprocess.run(command, input=stdin, text=True, capture_output=True, env=self.environment)
        require(done.returncode == 0, done.stdout + done.stderr)
        return json.loads(done.stdout)


def message(role: str, content: str) -> Message:
    return {"role": role, "content": content}


def appended(store: Store, history: list[Message]) -> list[Message]:
    """Lorebook: whatever is due joins the history."""
    due = store.run("context", "--session", "replay", "--messages", "-", stdin=json.dumps(history))["message"]
    history.extend([due] if due else [])
    return history


def in_system_prompt(store: Store, history: list[Message]) -> list[Message]:
    """Today's index stands before the history."""
    return [history[0], message("system", store.run("context")["text"]), *history[1:]]


def recall_prepended(store: Store, history: list[Message]) -> list[Message]:
    """The best matches for the latest prompt stand before the history."""
    results = store.run("recall", "--peek", "-k", "5", history[-1]["content"])["results"]
    return [history[0], message("system", "\n".join(result["content"] for result in results)), *history[1:]]


@dataclass
class Way:
    name: str
    request: Callable[[Store, list[Message]], list[Message]]
    history: list[Message]
    cached: list[int] = field(default_factory=list)
    sent: int = 0
    missed: int = 0
    invalidated: int = 0

    def send(self, tokens: list[int]) -> None:
        shared = shared_prefix(self.cached, tokens)
        self.sent += len(tokens)
        self.missed += len(tokens) - shared
        self.invalidated += len(self.cached) - shared
        self.cached = tokens


def shared_prefix(one: Sequence[int], other: Sequence[int]) -> int:
    return next((at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=100)
    parser.add_argument("--binary", type=Path, default=RELEASE / "lorebook")
    arguments = parser.parse_args()
    tokenizer = Tokenizer.from_file(hf_hub_download("openai-community/gpt2", "tokenizer.json"))
    records = [json.loads(line) for line in SAMPLE.read_text().splitlines()]
    prompts, replies = ([r["content"] for r in records if r.get("role") == role] for role in ("user", "assistant"))

    system = message("system", "You are a coding agent working on a small web shop. " * 150)
    ways = [
        Way("Lorebook", appended, [system]),
        Way("Index in the system prompt", in_system_prompt, [system]),
        Way("Recall prepended on every turn", recall_prepended, [system]),
    ]
    with tempfile.TemporaryDirectory() as home:
        store = Store(arguments.binary, home)
        for turn in range(arguments.turns):
            if turn % WRITE_EVERY == WRITE_EVERY - 1:
                store.run("remember", f"What step {turn} changed.", "--description", f"The outcome of step {turn}")
            for way in ways:
                way.history.append(message("user", prompts[turn % len(prompts)]))
                parts = (f"{part['role']}: {part['content']}\n" for part in way.request(store, way.history))
                way.send([token for part in parts for token in tokenizer.encode(part).ids])
                way.history.append(message("assistant", " ".join(replies[(turn + n) % len(replies)] for n in range(8))))

    print(f"{arguments.turns} turns, a memory written on every {WRITE_EVERY}th; GPT-2 tokens")
    rows = [[way.name, f"{way.sent:,}", f"{way.missed:,}", f"{way.invalidated:,}"] for way in ways]
    print_table(["", "Input tokens", "Missed the cache", "Were cached, and invalidated"], rows)
    require(ways[0].invalidated == 0, "Lorebook changed something that it had sent")


if __name__ == "__main__":
    main()
