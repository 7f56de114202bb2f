"""The texts and questions that the benchmarks store and ask."""

import hashlib
import itertools
import json
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

TURNS_PER_SESSION = 20
# Longer turns are only a source of sentences. Every system splits them differently, which would blur a comparison.
MAX_TURN_CHARACTERS = 600
START = datetime(2024, 1, 1, tzinfo=UTC)

SUBJECTS = (
    "billing worker, search index, login page, export job, payment webhook, staging database, mobile client, "
    "release script, image cache, audit log, rate limiter, mail queue, admin console, backup task, metrics agent"
).split(", ")
EVENTS = (
    "timed out, ran out of memory, was rewritten, lost its connection, returned stale data, doubled in cost, "
    "moved to a new region, started retrying, dropped requests, passed its review, was rolled back, got faster"
).split(", ")
CAUSES = (
    "the certificate expired, a migration locked the table, we raised the pool size, the disk filled up, "
    "a dependency changed its default, traffic tripled, the clock drifted, two deploys overlapped, "
    "the token was rotated, a feature flag flipped, the schema gained a column, the proxy restarted"
).split(", ")


@dataclass(frozen=True)
class Corpus:
    """Real turns first, then as many as are wanted, recombined from their sentences."""

    name: str
    turns: list[str]
    # Each conversation's sentences, so that a recombined text keeps to one conversation's subjects.
    sentences: list[list[str]]
    questions: list[str]

    @staticmethod
    def load(folder: Path | None) -> "Corpus":
        """Reads the `*.turns.jsonl` and `*.questions.jsonl` files under `folder`, or generates text without one."""
        if folder is None:
            conversations, questions = _generate()
        else:
            conversations = [_column(path, "content") for path in sorted(folder.rglob("*.turns.jsonl"))]
            questions = [q for path in sorted(folder.rglob("*.questions.jsonl")) for q in _column(path, "question")]
        if not conversations or not questions:
            raise SystemExit(f"{folder} needs both *.turns.jsonl and *.questions.jsonl files.")
        random.Random(0).shuffle(questions)
        turns = [turn for turns in conversations for turn in turns if len(turn) <= MAX_TURN_CHARACTERS]
        name = hashlib.sha256(json.dumps(conversations).encode()).hexdigest()[:8]
        return Corpus(name, turns, [pool for pool in map(_sentences, conversations) if len(pool) > 1], questions)

    def texts(self, count: int) -> list[str]:
        """Distinct texts. A shorter list is the start of a longer one."""
        distinct: dict[str, None] = {}
        source = itertools.chain(self.turns, self._recombined())
        while len(distinct) < count:
            distinct[next(source)] = None
        return list(distinct)

    def queries(self, count: int) -> list[str]:
        return list(itertools.islice(itertools.cycle(self.questions), count))

    def _recombined(self) -> Iterator[str]:
        chance = random.Random(1)
        while True:
            pool = chance.choice(self.sentences)
            for _ in range(TURNS_PER_SESSION):
                yield " ".join(chance.choices(pool, k=chance.choice((2, 2, 3))))


def as_turns(texts: list[str], first: int) -> Iterator[dict[str, str]]:
    """Lorebook's import records for `texts`, as conversations a minute to a turn."""
    for number, text in enumerate(texts, first):
        yield {
            "kind": "turn",
            "ref": str(number),
            "session": f"session-{number // TURNS_PER_SESSION}",
            "at": (START + timedelta(minutes=number)).isoformat(),
            "role": ("user", "assistant")[number % 2],
            "content": text,
        }


def _column(path: Path, key: str) -> list[str]:
    with path.open(encoding="utf-8-sig") as lines:
        return [json.loads(line)[key] for line in lines if line.strip()]


def _sentences(turns: list[str]) -> list[str]:
    pieces = (piece.strip() for turn in turns for piece in re.split(r"(?<=[.!?])\s+|\n", turn))
    return [piece for piece in pieces if 20 <= len(piece) <= 120]


def _generate() -> tuple[list[list[str]], list[str]]:
    chance = random.Random(2)

    def sentence() -> str:
        subject, event, cause = map(chance.choice, (SUBJECTS, EVENTS, CAUSES))
        return f"The {subject} {event} in build {chance.randrange(10_000)} after {cause}."

    conversations = [[f"{sentence()} {sentence()}" for _ in range(200)] for _ in range(10)]
    return conversations, [f"What happened to the {subject} after {cause}?" for subject in SUBJECTS for cause in CAUSES]
