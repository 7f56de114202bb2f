"""Compares Lorebook's encoder with onnxruntime: agreement, one query, and bulk throughput on every core."""

import os
import statistics
import time
from collections.abc import Sequence

import numpy as np

from corpus import Corpus
from measure import median_ms, parser, print_machine, print_table
from reference_models import ONNX_FLOAT, ONNX_INT8, ONNX_REPOSITORY, Floats, Onnx, load_tokenizer
from vectors import embed

MODEL = "all-MiniLM-L6-v2"
MAX_TOKENS = 256
ROUNDS = 3
# onnxruntime gets the best of these.
BATCH_SIZES = (1, 8, 32)
TURNS_PER_LONG_TEXT = 10


def query_ms(queries: Sequence[str], *options: str) -> float:
    return float(statistics.median(embed(queries, *options)["query_ms"]))


def onnx_rate(model: Onnx, inputs: Sequence[Sequence[int]]) -> float:
    """Texts a second, at the best batch size, sorted by length to spare it padding, and not counting tokenising."""
    ordered = sorted(inputs, key=len)

    def rate(size: int) -> float:
        started = time.perf_counter()
        for start in range(0, len(ordered), size):
            model.embed(ordered[start : start + size])
        return len(ordered) / (time.perf_counter() - started)

    return max(rate(size) for size in BATCH_SIZES)


def agreement(vectors: Floats, reference: Floats) -> str:
    cosines = (vectors * reference).sum(axis=1)
    return f"{cosines.mean():.4f} ({cosines.min():.4f})"


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--texts", type=int, default=600, help="how many short texts")
    arguments.add_argument("--instruction-set", help='such as "AVX2", instead of the fastest')
    options = arguments.parse_args()
    print_machine()

    corpus = Corpus.load(options.data)
    short = corpus.texts(options.texts * 10)[::10]
    long = [" ".join(short[start : start + TURNS_PER_LONG_TEXT]) for start in range(0, len(short), TURNS_PER_LONG_TEXT)]
    queries = corpus.queries(200)
    tokenizer = load_tokenizer(ONNX_REPOSITORY, MAX_TOKENS)
    inputs = [[encoding.ids for encoding in tokenizer.encode_batch(texts)] for texts in (short, long)]
    query_inputs = [[tokenizer.encode(query).ids] for query in queries]

    ours = [MODEL, options.instruction_set] if options.instruction_set else []
    reports = [min((embed(texts, *ours) for _ in range(ROUNDS)), key=lambda r: r["bulk_ms"]) for texts in (short, long)]
    loads = [reports[0]["load_ms"]]
    latencies = [query_ms(queries, *ours)]
    rates = [[len(report["vectors"]) / report["bulk_ms"] * 1000 for report in reports]]
    vectors = [[np.array(report["vectors"], dtype=np.float32) for report in reports]]
    for file in (ONNX_INT8, ONNX_FLOAT):
        model = Onnx(file, threads=len(os.sched_getaffinity(0)))
        loads.append(model.load_ms)
        latencies.append(median_ms(model.embed, query_inputs))
        rates.append([onnx_rate(model, batch) for batch in inputs])
        vectors.append([np.concatenate([model.embed([ids]) for ids in batch]) for batch in inputs])

    rows: list[list[str | float]] = [["Load, ms", *loads]]
    rows.append([f"One query of {statistics.median(len(ids) for (ids,) in query_inputs):.0f} tokens, ms", *latencies])
    for kind, batch in enumerate(inputs):
        label = f"{statistics.mean(map(len, batch)):.0f}-token texts"
        rows.append([f"{label} a second", *(rate[kind] for rate in rates)])
        agreements = (agreement(found[kind], vectors[-1][kind]) for found in vectors[:-1])
        rows.append([f"{label}: mean (least) cosine to float", *agreements, ""])
    print_table(["", f"Lorebook, {reports[0]['instruction_set']}", "onnxruntime int8", "onnxruntime float"], rows)
    same = sum(
        a == b for r, batch in zip(reports, inputs, strict=True) for a, b in zip(r["tokens"], batch, strict=True)
    )
    print(f"\nTokens equal the reference tokeniser's for {same} of {len(short) + len(long)} texts.")


if __name__ == "__main__":
    main()
