"""Measures how Lorebook's recall, saves, import, prompt hook and memory grow with the size of a scope."""

import sqlite3
import statistics
import uuid
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial

from corpus import Corpus
from encoder import query_ms
from measure import interleaved_ms, median_ms, print_machine, print_table, require
from stores import Home, Stores

SIZES = [6_000, 100_000, 1_000_000]
COLD_SAMPLES = 60
WARM_SAMPLES = 400
# The first queries of a process, which are reported apart because they fill its caches.
EARLY = 20
IMPORTED = 500
SMALL_PROJECT = 1_000


def warm_recall(home: Home, queries: list[str]) -> dict[str, float]:
    """One process answers `queries`, each for the first time."""
    with home.batch() as batch:
        batch.recall(queries[0])
        first_mb = batch.peak_mb()
        early, late = (median_ms(batch.recall, part) for part in (queries[1:EARLY], queries[EARLY:]))
        last_mb = batch.peak_mb()
    embedding = query_ms(queries[EARLY:])
    return {
        f"Recall, queries 2 to {EARLY} of a process, ms": early,
        "Warm recall, ms": late,
        "The query's embedding alone, ms": embedding,
        "Warm recall ÷ embedding": late / embedding,
        "Peak memory of one recall, MB": first_mb,
        f"Peak memory after {len(queries)} recalls, MB": last_mb,
    }


def prompt_hook_ms(homes: list[Home], prompts: list[str]) -> list[float]:
    """The whole process for a prompt in a running session: recall, delivery and capture."""

    def prompt(home: Home, text: str) -> None:
        output = home.hook("UserPromptSubmit", "bench", prompt=text, prompt_id=str(uuid.uuid4()))
        require("systemMessage" not in output, output)

    for home in homes:
        home.hook("SessionStart", "bench", source="startup")
    times = interleaved_ms([partial(prompt, home) for home in homes], prompts)
    for home in homes:
        require(home.hook_failure() is None, home.hook_failure())
        captured = home.json("list", "--kind", "turn", "--limit", "1")["memories"][0]
        require(captured["content"] == prompts[-1], captured)
    return times


def warm_save_ms(home: Home, texts: list[str]) -> float:
    with home.mcp() as session:
        return median_ms(session.save, texts)


def kept_of_exact(original: Home, queries: list[str]) -> float:
    """The share of recall's top 10 that stays when there are no sketches, and every vector is compared in full."""

    def answers(home: Home) -> list[set[str]]:
        with home.batch() as batch:
            return [set(batch.recall(query)) for query in queries]

    with original.copy() as home:
        approximate = answers(home)
        with closing(sqlite3.connect(home.database)) as database, database:
            require(database.execute("DELETE FROM sketches").rowcount, "The store has no sketches.")
        return 100 * statistics.mean(len(a & b) / len(b) for a, b in zip(approximate, answers(home), strict=True))


def print_sizes(stores: Stores, sizes: list[int]) -> None:
    originals = [stores.home(size) for size in sizes]
    queries = stores.corpus.queries(WARM_SAMPLES)
    turns = stores.corpus.texts(10 * IMPORTED)[::10]
    notes = [f"Note {number}: {text}" for number, text in enumerate(turns[: 2 * COLD_SAMPLES])]
    rows: list[list[str | float]] = []
    with ExitStack() as stack:
        homes = [stack.enter_context(home.copy()) for home in originals]
        warm = [warm_recall(home, queries) for home in homes]
        cold = interleaved_ms([home.recall_cold for home in homes], queries[:COLD_SAMPLES])
        hook = prompt_hook_ms(homes, queries[:COLD_SAMPLES])
        rows.append(["New process to first result, ms", *cold])
        rows.extend([name, *(figures[name] for figures in warm)] for name in warm[0])
        rows.append(["Whole prompt hook, ms", *hook])
        rows.append([f"Whole prompt hook ÷ that at {sizes[0]:,}", *(ms / hook[0] for ms in hook)])
        rows.append(["Durable save, new process, ms", *interleaved_ms([home.save_cold for home in homes], notes[::2])])
        rows.append(["Durable save, warm, ms", *(warm_save_ms(home, notes[1::2]) for home in homes)])
        rates = (IMPORTED / home.add(turns, first=size) for home, size in zip(homes, sizes, strict=True))
        rows.append(["Import with vectors, memories a second", *rates])
    rows.append(["Disk, MB", *(home.database.stat().st_size / 1e6 for home in originals)])
    print_table(["Memories in one scope", *(f"{size:,}" for size in sizes)], rows)


def print_agreement(stores: Stores, sizes: list[int]) -> None:
    """On real vectors alone, so no larger than the number embedded."""
    real = sorted({min(size, stores.embedded) for size in sizes})
    kept = (f"{kept_of_exact(stores.home(size), stores.corpus.queries(WARM_SAMPLES)):.1f}" for size in real)
    print_table(["Real vectors", *(f"{size:,}" for size in real)], [["Share of the exact top 10 kept, %", *kept]])


def print_neighbours(stores: Stores, others: int) -> None:
    queries = stores.corpus.queries(WARM_SAMPLES)
    with stores.home(SMALL_PROJECT).copy() as alone, stores.home(others).copy() as crowded:
        beside = replace(crowded, project="small")
        beside.add(stores.corpus.texts(SMALL_PROJECT))
        with alone.batch() as first, beside.batch() as second:
            warm = interleaved_ms([first.recall, second.recall], queries)
        cold = interleaved_ms([alone.recall_cold, beside.recall_cold], queries[: 2 * COLD_SAMPLES])
        hook = prompt_hook_ms([alone, beside], queries[: 2 * COLD_SAMPLES])
    rows = {"New process to first result, ms": cold, "Warm recall, ms": warm, "Whole prompt hook, ms": hook}
    head = [f"A project of {SMALL_PROJECT:,}", "Alone", f"Beside {others:,} of another", "Ratio"]
    print_table(head, ([name, *pair, pair[1] / pair[0]] for name, pair in rows.items()))


def main() -> None:
    arguments = Stores.parser(__doc__)
    arguments.add_argument("--sizes", type=int, nargs="+", default=SIZES, help="how many memories")
    options = arguments.parse_args()
    print_machine()
    stores = Stores(Corpus.load(options.data), options.embedded)
    print_sizes(stores, options.sizes)
    print_neighbours(stores, min(max(options.sizes), 100_000))
    print_agreement(stores, options.sizes)


if __name__ == "__main__":
    main()
