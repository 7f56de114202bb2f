"""Serves mem0 over stdin and stdout, a line of JSON each way. Runs in mem0's own virtual environment."""

import json
import sys
from pathlib import Path

from mem0 import Memory

USER = "bench"


def main() -> None:
    store = Path.home() / "store"
    store.mkdir(exist_ok=True)
    vectors = {"path": str(store / "qdrant"), "on_disk": True, "embedding_model_dims": 384}
    memory = Memory.from_config(
        {
            "embedder": {"provider": "fastembed", "config": {"model": "sentence-transformers/all-MiniLM-L6-v2"}},
            "vector_store": {"provider": "qdrant", "config": vectors},
            "llm": {"provider": "openai", "config": {"api_key": "unused"}},
            "history_db_path": str(store / "history.db"),
        }
    )
    for line in sys.stdin:
        request = json.loads(line)
        if "query" in request:
            answer = memory.search(request["query"], filters={"user_id": USER}, top_k=10, threshold=0.0)
        else:
            answer = memory.add(request["content"], user_id=USER, infer=False)
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
