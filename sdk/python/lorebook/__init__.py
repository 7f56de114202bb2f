"""Long-term memory for AI agents.

>>> memory = Lorebook().project("shop")
>>> memory.remember("We install with pnpm")
>>> memory.recall("which package manager?")["results"][0]["content"]
'We install with pnpm'
"""

from ._native import VERSION as __version__

__all__ = [
    "AsyncLorebook",
    "AsyncSession",
    "Format",
    "Lorebook",
    "LorebookError",
    "Session",
    "SessionOptions",
    "__version__",
]

# The `lorebook` command starts through this package on every hook, so it imports nothing unasked, not even `typing`.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._client import AsyncLorebook, Lorebook
    from ._errors import LorebookError
    from ._session import AsyncSession, Format, Session, SessionOptions
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'lorebook' has no attribute {name!r}")
        from . import _client, _errors, _session

        return (vars(_client) | vars(_errors) | vars(_session))[name]

    def __dir__() -> list[str]:
        return __all__
