"""An interface as a set of facts, one to a line. A fact that stops holding is a break.

One kind of line may change and still hold: `X requires A B`, if X now requires less.
"""

from collections.abc import Iterable

REQUIRES = " requires "


def requires(subject: str, names: Iterable[str]) -> str:
    """One line for them all, so that a new one changes it."""
    return subject + REQUIRES + (" ".join(sorted(names)) or "nothing")


def type_of(value: object) -> str:
    names = {dict: "object", list: "list", str: "string", bool: "boolean", int: "number", float: "number"}
    return names.get(type(value), "?")


def broken(released: set[str], current: set[str]) -> list[str]:
    return sorted(old for old in released - current if not any(_implies(new, old) for new in current - released))


def _implies(new: str, old: str) -> bool:
    (subject, found, before), (new_subject, _, now) = old.partition(REQUIRES), new.partition(REQUIRES)
    return bool(found) and subject == new_subject and set(now.split()) <= {*before.split(), "nothing"}
