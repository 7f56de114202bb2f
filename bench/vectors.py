"""Vectors from Lorebook's encoder, kept between runs because they are most of the cost of a large store."""

import json
import subprocess
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from measure import MODELS, RELEASE, WORK, note

TEXTS_PER_FILE = 1_000
# The length of the noise that is added to a copied vector, whose own length is 1.
NOISE = 0.5

Vectors = NDArray[np.float32]


def embed(texts: Sequence[str], *options: str) -> Any:
    """The report of the `embed` example, which fetches the model if need be."""
    lines = "".join(json.dumps(text) + "\n" for text in texts)
    return json.loads(subprocess.check_output([RELEASE / "examples/embed", MODELS, *options], input=lines, text=True))


def real_vectors(corpus_name: str, texts: list[str]) -> Vectors:
    """The vectors of a corpus's first texts."""
    return np.concatenate([_kept(corpus_name, texts, start) for start in range(0, len(texts), TEXTS_PER_FILE)])


def packed_vectors(real: Vectors) -> Iterator[bytes]:
    """The stored form of each vector, and after them perturbed copies without end."""
    chance, spread = np.random.default_rng(0), NOISE / real.shape[1] ** 0.5
    yield from _packed(real)
    while True:
        yield from _packed(real + chance.standard_normal(real.shape, dtype=np.float32) * spread)


def _kept(corpus_name: str, texts: list[str], start: int) -> Vectors:
    part = texts[start : start + TEXTS_PER_FILE]
    file = WORK / f"vectors-{corpus_name}" / f"{start}-{start + len(part)}.npy"
    if not file.exists():
        note(f"Embedding from text {start:,} of {len(texts):,}.")
        file.parent.mkdir(parents=True, exist_ok=True)
        unfinished = file.with_suffix(".part.npy")
        np.save(unfinished, np.array(embed(part)["vectors"], dtype=np.float32))
        unfinished.rename(file)
    return np.asarray(np.load(file))


def _packed(vectors: Vectors) -> Iterator[bytes]:
    """As `pack_vectors` in lorebook-core does it: the width, a scale, and a byte for each dimension."""
    width = vectors.shape[1].to_bytes(2, "little")
    codes = np.round(vectors * (127 / np.abs(vectors).max(axis=1, keepdims=True)))
    scales = (1 / np.linalg.norm(codes, axis=1)).astype("<f4")
    return (width + scale.tobytes() + row.tobytes() for scale, row in zip(scales, codes.astype(np.int8), strict=True))
