"""Times Lorebook and its peers on the same texts with the same model, each over stdin and stdout."""

import statistics
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

from corpus import Corpus
from measure import Session, figure, median_ms, parser, print_machine, print_table
from peers import AiMemory, Mem0, MemPalace
from stores import Stores, scratch_copy

COLD_SAMPLES = 7
WARM_SAMPLES = 50
SAVE = "Save with its vector, warm, ms"

Start = Callable[[], AbstractContextManager[Session]]


def first_result_ms(start: Start, query: str) -> float:
    started = time.perf_counter()
    with start() as session:
        session.recall(query)
        return (time.perf_counter() - started) * 1000


def measure(start: Start, home: Path, queries: list[str], new_texts: list[str]) -> dict[str, float]:
    cold = statistics.median(first_result_ms(start, query) for query in queries[:COLD_SAMPLES])
    with start() as session:
        session.recall(queries[0])
        return {
            "New process to first result, ms": cold,
            "Warm recall, ms": median_ms(session.recall, queries[1:]),
            SAVE: median_ms(session.save, new_texts),
            "Peak memory, MB": session.process.peak_mb(),
            "Disk, MB": sum(file.stat().st_size for file in (home / "store").rglob("*") if file.is_file()) / 1e6,
        }


def compare(corpus: Corpus, size: int) -> dict[str, dict[str, float]]:
    """Each tool's figures, Lorebook's first."""
    texts = corpus.texts(size + WARM_SAMPLES)
    stored, new_texts = texts[:size], texts[size:]
    queries = corpus.queries(WARM_SAMPLES + 1)
    peers = [(peer, peer.filled_home(corpus.name, stored)) for peer in (Mem0(), MemPalace(), AiMemory())]
    with Stores(corpus, size).home(size).copy() as home:
        figures = {"Lorebook": measure(home.mcp, home.path, queries, new_texts)}
    for peer, filled in peers:
        with scratch_copy(filled) as copy:
            figures[peer.name] = measure(partial(peer.start, copy), copy, queries, new_texts)
    return figures


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--size", type=int, default=6_000, help="how many memories")
    options = arguments.parse_args()
    print_machine()
    tools = compare(Corpus.load(options.data), options.size)
    rows: list[list[str | float]] = []
    for name in tools["Lorebook"]:
        ours, *others = (figures[name] for figures in tools.values())
        rows.append([name, ours, *others, f"{figure(min(others) / ours)}×"])
    print_table([f"{options.size:,} memories", *tools, "Best peer ÷ ours"], rows)


if __name__ == "__main__":
    main()
