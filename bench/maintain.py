"""Measures how the cost of `maintain` grows with a scope, and what a run does to a hook."""

import json
import os
import statistics
import subprocess
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import timedelta
from itertools import cycle
from pathlib import Path

from corpus import START, Corpus
from measure import WORK, elapsed_ms, note, parser, print_machine, print_table, require
from stores import BINARY, Home, put_vectors
from vectors import packed_vectors, real_vectors

NEW = 100
AFTER_NEW = f"Run after {NEW} new memories, CPU ms"
# One memory in this many has its vector computed. The rest have perturbed copies, so each has close neighbours.
SHARE_EMBEDDED = 25
# By now an unused fact is unimportant enough to be consolidated.
FIRST_RUN = timedelta(days=12)
IDLE_HOOKS = 100


@dataclass(frozen=True)
class DatedHome(Home):
    """A store whose clock stands at `age` after it was filled."""

    age: timedelta = timedelta()

    @property
    def environment(self) -> dict[str, str]:
        return {**super().environment, "LOREBOOK_NOW": (START + self.age).isoformat()}

    def load(self, records: Iterator[dict[str, object]], *flags: str) -> None:
        (self.folder / ".git").mkdir(parents=True, exist_ok=True)
        self.run("import", "-", *flags, stdin="".join(json.dumps(record) + "\n" for record in records))


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_mb: float
    counts: dict[str, dict[str, int]]


def memories(texts: list[str]) -> Iterator[dict[str, object]]:
    """In each hundred: an error, 9 turns, 2 facts on a common subject, 5 each on a subject of its own, and 83 plain."""
    for number, text in enumerate(texts):
        hundred, place = divmod(number, 100)
        record: dict[str, object] = {"content": text, "load": "search", "session": f"session-{hundred}"}
        if place == 0:
            record |= {"kind": "error", "content": f"error: {texts[hundred % 50]}\n  at src/{hundred}.rs:{hundred}"}
        elif place < 10:
            record["kind"] = "turn"
        elif place < 17:
            record["tags"] = ["work", f"area-{hundred % 20}" if place < 12 else f"ticket-{number}"]
        yield record


def repeats(texts: list[str]) -> Iterator[dict[str, object]]:
    return ({"content": opening + text, "load": "search"} for text in texts for opening in ("", "Note: "))


def fill(home: DatedHome, corpus: Corpus, size: int) -> None:
    """Stores `size` memories with vectors, of which one in a hundred is half of a repeat."""
    texts, pairs = corpus.texts(size), size // 200
    vectors = packed_vectors(real_vectors(corpus.name, texts[: size // SHARE_EMBEDDED]))
    note(f"Importing {size:,} memories.")
    home.load(memories(texts[: size - 2 * pairs]), "--no-wait")
    put_vectors(home, vectors)
    home.load(repeats(texts[-pairs:]))


def maintain(home: Home, meanwhile: Callable[[], object] = lambda: time.sleep(0.005)) -> Cost:
    """Runs every job. The peak is read from /proc, because a child's own count starts at its parent's size."""
    started, peak_kb = time.perf_counter(), 0
    with (home.path / "maintained.json").open("w+") as output:
        child = subprocess.Popen([BINARY, "maintain", "--json"], env=home.environment, cwd=home.folder, stdout=output)
        while not (ended := os.wait4(child.pid, os.WNOHANG))[0]:
            status = Path(f"/proc/{child.pid}/status").read_text().splitlines()
            peak_kb = next((int(line.split()[1]) for line in status if line.startswith("VmHWM")), peak_kb)
            meanwhile()
        seconds, usage = time.perf_counter() - started, ended[2]
        output.seek(0)
        runs = json.load(output)["jobs"]
    require(all(run["finished"] and not run["note"] for run in runs), runs)
    counts = {run["job"]: run["counts"] for run in runs}
    return Cost(seconds, usage.ru_utime + usage.ru_stime, peak_kb * 1024 / 1e6, counts)


def run_figures(home: DatedHome, new_texts: list[str]) -> dict[str, str | float]:
    first = maintain(home)
    # The first run's own changes are work for the second.
    maintain(home)
    later = replace(home, age=home.age + timedelta(hours=12))
    later.load(memories(new_texts))
    after_new, idle = maintain(later), maintain(later)
    return {
        "First run, s": first.seconds,
        "First run, CPU s": first.cpu_seconds,
        "First run, peak memory, MB": first.peak_mb,
        "Memories that it merged": f"{first.counts['dedup'].get('merged', 0):,}",
        "Memories that it consolidated": f"{first.counts['consolidate'].get('consolidated', 0):,}",
        AFTER_NEW: 1000 * after_new.cpu_seconds,
        "Memories that its dedup examined": f"{after_new.counts['dedup']['examined']:,}",
        "Run with nothing new, CPU ms": 1000 * idle.cpu_seconds,
    }


def hook_figures(home: Home, prompts: Iterator[str]) -> dict[str, str | float]:
    def prompt(text: str) -> None:
        output = home.hook("UserPromptSubmit", "bench", prompt=text, prompt_id=str(uuid.uuid4()))
        require("systemMessage" not in output, output)

    home.hook("SessionStart", "bench", source="startup")
    alone = [elapsed_ms(prompt, next(prompts)) for _ in range(IDLE_HOOKS)]
    during: list[float] = []
    maintain(home, lambda: during.append(elapsed_ms(prompt, next(prompts))))
    require(home.hook_failure() is None, home.hook_failure())
    return {
        "Prompt hook alone, median ms": statistics.median(alone),
        "Prompt hook alone, worst ms": max(alone),
        "Prompt hook during a first run, median ms": statistics.median(during),
        "Prompt hook during a first run, worst ms": max(during),
    }


def figures(corpus: Corpus, size: int) -> dict[str, str | float]:
    WORK.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=WORK) as scratch:
        fill(DatedHome(Path(scratch)), corpus, size)
        home = DatedHome(Path(scratch), age=FIRST_RUN)
        with home.copy() as copy:
            hooks = hook_figures(copy, cycle(corpus.questions))
        return run_figures(home, corpus.texts(size + NEW)[size:]) | hooks


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000], help="memories in the scope")
    options = arguments.parse_args()
    print_machine()
    corpus = Corpus.load(options.data)
    columns = [figures(corpus, size) for size in options.sizes]
    rows = ([name, *(column[name] for column in columns)] for name in columns[0])
    print_table(["Memories in one scope", *(f"{size:,}" for size in options.sizes)], rows)


if __name__ == "__main__":
    main()
