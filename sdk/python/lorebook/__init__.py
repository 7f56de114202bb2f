"""Long-term memory for AI agents.

>>> memory = Lorebook().project("shop")
>>> memory.remember("We install with pnpm")
>>> memory.recall("which package manager?")["results"][0]["content"]
'We install with pnpm'
"""

from ._native import VERSION as __version__

__all__ = ["AsyncLorebook", "AsyncSession", "Lorebook", "LorebookError", "Session", "__version__"]

# The `lorebook` command starts through this package on every hook, so it imports nothing unasked, not even `typing`.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from .client import AsyncLorebook, Lorebook
    from .errors import LorebookError
    from .session import AsyncSession, Session
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'lorebook' has no attribute {name!r}")
        from . import client, errors, session

        return (vars(client) | vars(errors) | vars(session))[name]

    def __dir__() -> list[str]:
        return __all__
