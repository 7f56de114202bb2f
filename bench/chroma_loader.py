"""Adds drawers to a palace in bulk, like the one that it has. Runs in MemPalace's own virtual environment.

Usage: chroma_loader.py PALACE, with {"texts": [...], "vectors": [...]} on stdin.
"""

import json
import sys

import chromadb

BATCH = 500


def main() -> None:
    given = json.load(sys.stdin)
    drawers = chromadb.PersistentClient(sys.argv[1]).get_collection("mempalace_drawers")
    (metadata,) = drawers.get()["metadatas"]
    for start in range(0, len(given["texts"]), BATCH):
        texts = given["texts"][start : start + BATCH]
        ids = [f"drawer_bench_talk_{start + offset:024x}" for offset in range(len(texts))]
        drawers.add(ids, given["vectors"][start : start + BATCH], [metadata] * len(texts), texts)


if __name__ == "__main__":
    main()
