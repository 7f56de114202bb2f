"""Independent implementations of the models, to compare Lorebook's encoder with."""

import json
import math
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors.numpy import load_file
from tokenizers import Tokenizer

Floats = NDArray[np.float32]

ONNX_REPOSITORY = "Xenova/all-MiniLM-L6-v2"
ONNX_FLOAT = "onnx/model.onnx"
ONNX_INT8 = "onnx/model_quantized.onnx"


def load_tokenizer(repository: str, max_tokens: int) -> Tokenizer:
    tokenizer: Tokenizer = Tokenizer.from_file(hf_hub_download(repository, "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(max_tokens)
    return tokenizer


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True), dtype=np.float32)


class Onnx:
    """all-MiniLM-L6-v2 in onnxruntime. With `threads` at 0 it uses every core."""

    def __init__(self, file: str, threads: int = 0) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        path = hf_hub_download(ONNX_REPOSITORY, file)
        started = time.perf_counter()
        self.session = onnxruntime.InferenceSession(path, options)
        self.load_ms = (time.perf_counter() - started) * 1000

    def embed(self, batch: Sequence[Sequence[int]]) -> Floats:
        ids = np.zeros((len(batch), max(map(len, batch))), dtype=np.int64)
        mask = np.zeros_like(ids)
        for row, tokens in enumerate(batch):
            ids[row, : len(tokens)] = tokens
            mask[row, : len(tokens)] = 1
        states = self.session.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": ids * 0})[0]
        return unit(np.einsum("btw,bt->bw", states, mask.astype(np.float32)))


class Bert:
    """BERT in plain NumPy, for the models that have no ONNX export."""

    def __init__(self, repository: str) -> None:
        config = json.loads(Path(hf_hub_download(repository, "config.json")).read_text())
        self.layers: int = config["num_hidden_layers"]
        self.heads: int = config["num_attention_heads"]
        tensors = load_file(hf_hub_download(repository, "model.safetensors"))
        self.tensors = {name.removeprefix("bert."): tensor for name, tensor in tensors.items()}

    def embed(self, ids: Sequence[int]) -> Floats:
        return unit(self._states(ids, [0] * len(ids)).mean(axis=0))

    def score(self, ids: Sequence[int], segments: Sequence[int]) -> float:
        pooled = np.tanh(self._linear("pooler.dense", self._states(ids, segments)[0]))
        return float(self._linear("classifier", pooled)[0])

    def _states(self, ids: Sequence[int], segments: Sequence[int]) -> Floats:
        rows = {"word": ids, "position": range(len(ids)), "token_type": segments}
        parts = [self.tensors[f"embeddings.{name}_embeddings.weight"][list(row)] for name, row in rows.items()]
        states = self._norm("embeddings.LayerNorm", np.sum(parts, axis=0))
        for number in range(self.layers):
            layer = f"encoder.layer.{number}"
            attended = self._linear(f"{layer}.attention.output.dense", self._attend(f"{layer}.attention.self", states))
            states = self._norm(f"{layer}.attention.output.LayerNorm", states + attended)
            wide = self._linear(f"{layer}.intermediate.dense", states)
            wide *= (1 + np.vectorize(math.erf)(wide / math.sqrt(2))) / 2
            states = self._norm(f"{layer}.output.LayerNorm", states + self._linear(f"{layer}.output.dense", wide))
        return states

    def _attend(self, module: str, states: Floats) -> Floats:
        query, key, value = (
            self._linear(f"{module}.{name}", states).reshape(len(states), self.heads, -1).swapaxes(0, 1)
            for name in ("query", "key", "value")
        )
        scores = query @ key.swapaxes(1, 2) / math.sqrt(query.shape[-1])
        weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
        mixed = weights / weights.sum(axis=-1, keepdims=True) @ value
        return np.asarray(mixed.swapaxes(0, 1).reshape(states.shape), dtype=np.float32)

    def _linear(self, module: str, rows: Floats) -> Floats:
        return np.asarray(rows @ self.tensors[f"{module}.weight"].T + self.tensors[f"{module}.bias"])

    def _norm(self, module: str, rows: Floats) -> Floats:
        scaled = (rows - rows.mean(axis=-1, keepdims=True)) / np.sqrt(rows.var(axis=-1, keepdims=True) + 1e-12)
        return np.asarray(scaled * self.tensors[f"{module}.weight"] + self.tensors[f"{module}.bias"])
