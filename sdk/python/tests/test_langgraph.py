import asyncio
import random
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from langgraph.store.base import BaseStore
from langgraph.store.memory import InMemoryStore

from lorebook import Lorebook
from lorebook.langgraph import LorebookStore

from conftest import refused

NAMESPACES = [("users", "ann"), ("users", "Ann"), ("users", "ann", "notes"), ("teams", "notes"), ("users",)]
KEYS = ["a", "A", "", "键 / ?"]
FILTERS: list[Any] = [None, {"n": 1}, {"n": {"$gte": 2, "$ne": 3}}, {"in": {"list": [1, "x"]}}, {"absent": 1}]
FILTERS += [{"n": {"$gt": "2"}}]


def observe(store: BaseStore, seed: int) -> object:
    pick = random.Random(seed).choice
    namespaces = store.list_namespaces(
        prefix=pick([None, ("users",), ("*", "ann")]), suffix=pick([None, ("notes",)]), max_depth=pick([None, 2])
    )
    item = store.get(pick(NAMESPACES), pick(KEYS))
    found = store.search(pick(NAMESPACES)[: pick([0, 1, 2, 3])], filter=pick(FILTERS), limit=100)
    return item and item.value, {(item.namespace, item.key): item.value for item in found}, namespaces


def test_it_agrees_with_langgraphs_own_store(book: Lorebook) -> None:
    store, pick = LorebookStore(book), random.Random(1).choice
    expected: dict[tuple[tuple[str, ...], str], dict[str, Any]] = {}
    for step in range(60):
        place = pick(NAMESPACES), pick(KEYS)
        if pick([True, True, False]):
            expected[place] = {"n": pick(range(5)), "in": {"list": [pick([1, 1.5, None]), "x"]}}
            store.put(*place, expected[place])
        else:
            expected.pop(place, None)
            store.delete(*place)
        # Built afresh, because it goes on listing a namespace that it has emptied or only looked in.
        reference = InMemoryStore()
        for place, value in expected.items():
            reference.put(*place, value)
        assert observe(store, step) == observe(reference, step), step


def test_a_query_searches_the_indexed_fields_of_one_namespace(book: Lorebook) -> None:
    store = LorebookStore(book)
    for number in range(12):
        store.put(("users", "bo"), str(number), {"text": f"kiln kiln {number}"})
    store.put(("users", "ann"), "found", {"text": "The kiln code is 71"})
    store.put(("users", "ann"), "other field", {"text": "kiln", "title": "Glaze"}, index=["title"])
    store.put(("users", "ann"), "unindexed", {"text": "kiln"}, index=False)
    store.put(("users", "ann"), "empty", {})
    [item] = asyncio.run(store.asearch(("users", "ann"), query="kiln", limit=2))
    assert (item.key, item.value) == ("found", {"text": "The kiln code is 71"}) and item.score
    assert [item.key for item in store.search(("users", "bo"), offset=1, limit=2)] == ["10", "9"]
    assert len(store.search(("users", "ann"))) == 4


def test_racing_puts_leave_one_item(book: Lorebook) -> None:
    store = LorebookStore(book)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda number: store.put(("race",), "key", {"n": number}), range(8)))
    assert len(store.search(("race",))) == 1


def test_a_value_that_cannot_be_kept_is_refused(book: Lorebook) -> None:
    store = LorebookStore(book)
    for value in (object(), "x " * 40_000):
        with refused("invalid_input"):
            store.put(("a",), "key", {"value": value})
    assert store.get(("a",), "key") is None
