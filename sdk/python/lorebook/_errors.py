"""The one exception, with the same codes as the command line and the HTTP API."""

from .types import Code


class LorebookError(Exception):
    """A refusal or a failure. `code` is stable, `message` says what happened, and `hint` what to do next."""

    # The name that a traceback shows and a pickle stores.
    __module__ = "lorebook"

    def __init__(self, code: Code, message: str, hint: str) -> None:
        super().__init__(code, message, hint)
        self.code = code
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.message} {self.hint} [{self.code}]"
