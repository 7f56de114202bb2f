"""A LangGraph store whose items are memories. Needs the `langgraph` extra."""

import asyncio
import json
import operator
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from itertools import islice
from typing import Any

from langgraph.store.base import (
    BaseStore,
    GetOp,
    Item,
    ListNamespacesOp,
    MatchCondition,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
    get_text_at_path,
)

from ._client import Lorebook
from ._entries import digest, is_own, name_for, tagged
from ._errors import LorebookError
from ._json import encode
from ._session import require_scope
from .types import Memory

__all__ = ["LorebookStore"]

_TAG = "langgraph"
_INDEXED_TAG = "langgraph-indexed"
_UNINDEXED = "(not indexed)"
_MOST_RESULTS = 1_000
_PUT_ATTEMPTS = 8
_ORDERINGS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}

_Namespace = tuple[str, ...]


class LorebookStore(BaseStore):
    """A `BaseStore` in the scope of `book`, searched by keyword and meaning with no embedding model to set up.

    An item is a `search` memory. Its content is the text to search, and its metadata holds the value itself.
    """

    def __init__(self, book: Lorebook) -> None:
        require_scope(book)
        self._book = book

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        return [self._run(op) for op in ops]

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await asyncio.to_thread(self.batch, list(ops))

    def _run(self, op: Op) -> Result:
        match op:
            case GetOp():
                memory = self._find(op.namespace, op.key)
                return Item(**_fields(memory)) if memory else None
            case SearchOp():
                found = (item for item in self._candidates(op) if _matches(item.value, op.filter or {}))
                return list(islice(found, op.offset, op.offset + op.limit))
            case ListNamespacesOp():
                return self._namespaces(op)
            case PutOp():
                self._put(op)
                return None
        raise TypeError(f"{type(op).__name__} is not an operation of a store")

    def _find(self, namespace: _Namespace, key: str) -> Memory | None:
        try:
            memory = self._book.show([_name(namespace, key)], peek=True)["memories"][0]
        except LorebookError as error:
            if error.code == "memory_not_found":
                return None
            raise
        return memory if is_own(self._book, memory) else None

    def _put(self, op: PutOp) -> None:
        # Another writer may create or delete the item between our look and our write. The last one wins.
        for attempts_left in reversed(range(_PUT_ATTEMPTS)):
            try:
                return self._write(op, self._find(op.namespace, op.key))
            except LorebookError as error:
                if not attempts_left or error.code not in ("memory_name_taken", "memory_not_found"):
                    raise

    def _write(self, op: PutOp, memory: Memory | None) -> None:
        if op.value is None:
            if memory:
                self._book.forget(memory["id"])
            return
        value = json.loads(encode(op.value))
        text, metadata = _text(value, op.index), {"namespace": op.namespace, "key": op.key, "value": value}
        # A tag for every prefix lets the store narrow a search before it cuts the results.
        tags = [_tag(op.namespace[:depth]) for depth in range(len(op.namespace) + 1)] + [_INDEXED_TAG] * bool(text)
        if memory:
            self._book.edit(memory["id"], content=text or _UNINDEXED, metadata=metadata, tags=tags)
        else:
            name = _name(op.namespace, op.key)
            self._book.remember(text or _UNINDEXED, name=name, load="search", metadata=metadata, tags=tags)

    def _candidates(self, op: SearchOp) -> Iterator[SearchItem]:
        tag = _tag(op.namespace_prefix)
        if not op.query:
            return (SearchItem(**_fields(memory)) for memory in tagged(self._book, tag))
        count = _MOST_RESULTS if op.filter else min(max(op.offset + op.limit, 1), _MOST_RESULTS)
        found = self._book.recall(op.query, tags=[tag, _INDEXED_TAG], k=count)["results"]
        return (SearchItem(**_fields(match), score=match["score"]) for match in found if is_own(self._book, match))

    def _namespaces(self, op: ListNamespacesOp) -> list[_Namespace]:
        every = {tuple(memory["metadata"]["namespace"]) for memory in tagged(self._book, _TAG)}
        wanted = (each for each in every if all(_meets(each, rule) for rule in op.match_conditions or ()))
        return sorted({namespace[: op.max_depth] for namespace in wanted})[op.offset : op.offset + op.limit]


def _name(namespace: _Namespace, key: str) -> str:
    return name_for(str(key), [namespace, key])


def _tag(prefix: _Namespace) -> str:
    # Tags ignore letter case, and namespaces do not.
    return f"{_TAG}-{digest(prefix)}" if prefix else _TAG


def _fields(memory: Memory) -> dict[str, Any]:
    metadata = memory["metadata"]
    return {
        "namespace": tuple(metadata["namespace"]),
        "key": metadata["key"],
        "value": metadata["value"],
        "created_at": datetime.fromisoformat(memory["created_at"]),
        "updated_at": datetime.fromisoformat(memory["updated_at"]),
    }


def _text(value: dict[str, Any], index: list[str] | bool | None) -> str:
    if index is False:
        return ""
    if isinstance(index, list):
        return "\n".join(text for path in index for text in get_text_at_path(value, path)).strip()
    written = {
        key: part if isinstance(part, str) else json.dumps(part, ensure_ascii=False) for key, part in value.items()
    }
    return "\n".join(f"{key}: {part}" for key, part in written.items())


def _meets(namespace: _Namespace, rule: MatchCondition) -> bool:
    step = 1 if rule.match_type == "prefix" else -1
    pairs = zip(rule.path[::step], namespace[::step], strict=False)
    return len(rule.path) <= len(namespace) and all(wanted in ("*", label) for wanted, label in pairs)


def _matches(value: Any, wanted: Any) -> bool:
    if isinstance(wanted, list | tuple):
        return isinstance(value, list) and len(value) == len(wanted) and all(map(_matches, value, wanted))
    if not isinstance(wanted, Mapping):
        return bool(value == wanted)
    if any(key.startswith("$") for key in wanted):
        return all(_compares(value, name, operand) for name, operand in wanted.items())
    return isinstance(value, dict) and all(_matches(value.get(key), part) for key, part in wanted.items())


def _compares(value: Any, name: str, operand: Any) -> bool:
    if name in ("$eq", "$ne"):
        return bool(value == operand) == (name == "$eq")
    if name not in _ORDERINGS:
        raise LorebookError("invalid_input", f"A filter has no {name}.", f"Use $eq, $ne, {', '.join(_ORDERINGS)}.")
    # LangGraph's own store compares as floats, so "5" is above 3.
    with suppress(TypeError, ValueError):
        value, operand = float(value), float(operand)
    try:
        return bool(_ORDERINGS[name](value, operand))
    except TypeError:
        return False
