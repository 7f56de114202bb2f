"""Regenerates the tokens, vectors and scores that the tests of lorebook-models compare with."""

import json
from collections.abc import Iterable
from pathlib import Path

from reference_models import ONNX_FLOAT, Bert, Floats, Onnx, load_tokenizer

FIXTURES = Path(__file__).resolve().parents[1] / "crates/lorebook-models/tests/fixtures"

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
# Each model's token limit and passage prefix.
MODELS = {
    DEFAULT_MODEL: (256, ""),
    "intfloat/e5-small-v2": (512, "passage: "),
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": (128, ""),
}
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"

INCIDENT = (
    "The nightly export stalled because two workers waited on the same advisory lock. We raised the pool size, "
    "which hid the problem for a week, then found that a retry reopened the transaction without releasing it. "
    "The fix takes the lock once, outside the loop, and a test now kills the worker halfway through. "
)
TEXTS = [
    "",
    "ok",
    "Which port does the staging database listen on?",
    "Run `cargo nextest run --workspace` before pushing; CI rejects unformatted code.",
    "error[E0502]: cannot borrow `self.items` as mutable at src/cart/mod.rs:118:9\r\n\tparseHTTPResponse_v2()",
    "Die Datenbank wird jeden Sonntag um 3 Uhr gesichert. Größere Änderungen müssen geprüft werden.",
    "部署前必须先运行数据库迁移。デプロイは金曜日に行いません。배포는 월요일에 합니다.",
    "Сервер перезапускается ночью. ΟΔΟΣ İstanbul مرحبا بالعالم नमस्ते दुनिया ภาษาไทย",
    "Cafe\u0301 naïve ﬁle Ｆｕｌｌ ½ x² “quoted” — dash… zero\u200bwidth no\u00a0break bell\u0007 🚀🦀 👩\u200d💻 €5",
    "sha256 " + "9f86d081884c7d65" * 8 + " antidisestablishmentarianism",
    INCIDENT,
    "".join(f"Week {week}. {INCIDENT}" for week in range(1, 10)),
]
QUESTION = "Why did the nightly export get stuck?"


def thousandths(vector: Floats) -> list[int]:
    return [round(float(value) * 1000) for value in vector]


def write(name: str, records: Iterable[object]) -> None:
    lines = (json.dumps(record, separators=(",", ":")) + "\n" for record in records)
    (FIXTURES / f"{name}.jsonl").write_text("".join(lines))


def write_vectors(repository: str, max_tokens: int, prefix: str) -> None:
    tokenizer = load_tokenizer(repository, max_tokens)
    inputs = [tokenizer.encode(prefix + text).ids for text in TEXTS]
    if repository == DEFAULT_MODEL:
        onnx = Onnx(ONNX_FLOAT)
        vectors = [onnx.embed([ids])[0] for ids in inputs]
    else:
        vectors = list(map(Bert(repository).embed, inputs))
    records = ({"tokens": ids, "vector": thousandths(vector)} for ids, vector in zip(inputs, vectors, strict=True))
    write(repository.split("/")[1], records)


def write_scores() -> None:
    tokenizer, model = load_tokenizer(RERANKER, 512), Bert(RERANKER)
    pairs = [tokenizer.encode(QUESTION, text) for text in TEXTS]
    scores = [round(model.score(pair.ids, pair.type_ids), 2) for pair in pairs]
    write(RERANKER.split("/")[1], ({"query": QUESTION, "score": score} for score in scores))


if __name__ == "__main__":
    FIXTURES.mkdir(exist_ok=True)
    write("texts", TEXTS)
    for model_repository, (limit, passage_prefix) in MODELS.items():
        write_vectors(model_repository, limit, passage_prefix)
    write_scores()
