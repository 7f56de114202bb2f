"""Python values as JSON."""

import json
import os
from collections.abc import Mapping
from datetime import datetime

from ._errors import LorebookError


def encode(value: object) -> str:
    try:
        return json.dumps(value, allow_nan=False, default=_plain)
    except (TypeError, ValueError, RecursionError) as cause:
        hint = "Use text, finite numbers, booleans, datetimes, lists and dictionaries."
        raise LorebookError("invalid_input", f"The request cannot be written as JSON: {cause}.", hint) from cause


def _plain(value: object) -> object:
    if isinstance(value, datetime):
        return (value if value.tzinfo else value.astimezone()).isoformat()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset):
        return sorted(value)
    raise TypeError(f"it holds a value of type {type(value).__name__}")
