"""What the adapters share: memories that stand for another system's files or items."""

import hashlib
import json
import re
from collections.abc import Iterator

from ._client import Lorebook
from ._session import require_scope
from .types import Memory


def digest(identity: object) -> str:
    return hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:20]


def name_for(label: str, identity: object) -> str:
    """A memory name that reads like `label`, and differs for every `identity`."""
    words = "-".join(re.findall("[a-z0-9]+", label.lower()))
    return f"{words[:40]}-{digest(identity)}".lstrip("-")


def is_own(book: Lorebook, memory: Memory) -> bool:
    """A project also sees global memories, which it cannot change."""
    return memory["state"] == "live" and (memory["scope"] != "global" or require_scope(book).lower() == "global")


def tagged(book: Lorebook, tag: str) -> Iterator[Memory]:
    """The scope's own memories with this tag, newest first."""
    cursor = None
    while True:
        page = book.list(tags=[tag], cursor=cursor)
        yield from (memory for memory in page["memories"] if is_own(book, memory))
        if (cursor := page["next"]) is None:
            return
