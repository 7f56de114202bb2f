"""The way in: an embedded store or a server, with the same methods."""

import asyncio
import copy
import json
import os
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Self, Unpack

from ._errors import LorebookError
from ._json import encode
from ._link import Link
from ._native import Connection
from ._operations import SCOPED, AsyncOperations, Operations
from ._session import AsyncSession, Session, SessionOptions

_LONGEST_TIMEOUT = 86_400
_MOST_RETRIES = 100


class Lorebook(Operations):
    """A store on this machine or, given a `url`, on a server. Threads may share it, and it survives a fork.

    With neither `home` nor `url`, it uses the server in `LOREBOOK_SERVER`, else the home that the command line uses.

    Args:
        home: The folder of the database and `config.toml`. It is created if need be.
        environment: Variables to act as if they were set, such as `{"LOREBOOK_EMBEDDING_MODEL": "none"}`.
        url: The address of `lorebook serve`.
        token: The server's token; `LOREBOOK_TOKEN` by default.
        timeout: The seconds to wait for one attempt at a request to the server.
        retries: How often such a request is sent again. It takes effect at most once.
        scope: The scope of every request that names none: `global`, or a project's name or id. See also `project`.
    """

    def __init__(
        self,
        home: str | os.PathLike[str] | None = None,
        *,
        environment: Mapping[str, str] | None = None,
        url: str | None = None,
        token: str | None = None,
        timeout: float = 60,
        retries: int = 3,
        scope: str | None = None,
    ) -> None:
        # Fixed now, so that connecting again after a fork reaches the same store.
        variables = {name: value for name, value in os.environ.items() if name.startswith("LOREBOOK_")}
        variables.update(environment or {})
        if home is None and url is None:
            url = variables.get("LOREBOOK_SERVER") or None
        if (home is not None and url is not None) or (url is None and token is not None):
            hint = "Pass `home` for a store on this machine, or `url` and `token` for a server."
            raise LorebookError("invalid_input", "It is not clear which store is meant.", hint)
        if url is None:
            self._link = Link(_embedded(home, variables))
        else:
            self._link = Link(_remote(url, token or variables.get("LOREBOOK_TOKEN", ""), timeout, retries))
        self.scope = scope
        # A bad home or address is reported here rather than by the first request.
        with self._link.use():
            pass

    def project(self, name: str | None = None, *, key: str | None = None, create: bool = True) -> Self:
        """The same connection, with a project as its scope. The project is created if need be.

        Give a `name`, or a `key`: your own id for it, such as an end user's, which is compared byte for byte.
        With `create=False`, a project that does not exist is refused with `memory_scope_unknown`.
        """
        view = copy.copy(self)
        if not create:
            found = self.get_project(scope=f"key:{key}" if key is not None else name or "")["project"]
            view.scope = name if found is None else found["id"]
            return view
        if name is None or key is not None:
            view.scope = self.create_project(name=name, key=key)["project"]["id"]
            return view
        view.scope = name
        try:
            # Looking first lets a token that may not create projects use one that exists.
            view.list(limit=1)
        except LorebookError as error:
            if error.code != "memory_scope_unknown":
                raise
            self._create_unless_beaten(name)
        return view

    def _create_unless_beaten(self, name: str) -> None:
        try:
            self.create_project(name=name)
        except LorebookError as error:
            if error.code != "project_name_taken":
                raise

    def session(self, id: str | None = None, *, capture: bool = True, **options: Unpack[SessionOptions]) -> Session:
        """One conversation in this scope. Pass the `id` of an earlier one to resume it."""
        return Session(self, id, capture, options)

    def close(self) -> None:
        """Waits for the calls in progress, and closes the connection, which `project` views share."""
        self._link.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _call(self, operation: str, request: Mapping[str, Any], **first: Any) -> Any:
        fields = dict(request)
        for name, value in first.items():
            if value is not None and fields.setdefault(name, value) is not value:
                raise TypeError(f"{operation}() got multiple values for argument {name!r}")
        if operation in SCOPED and fields.get("scope") is None:
            fields["scope"] = self.scope
        body = encode({name: value for name, value in fields.items() if value is not None})
        with self._link.use() as connection:
            return json.loads(connection.call(operation, body))


class AsyncLorebook(AsyncOperations):
    """`Lorebook` for asyncio, with the same arguments. A call runs on a worker thread, and ends even if cancelled."""

    def __init__(
        self,
        home: str | os.PathLike[str] | None = None,
        *,
        environment: Mapping[str, str] | None = None,
        url: str | None = None,
        token: str | None = None,
        timeout: float = 60,
        retries: int = 3,
        scope: str | None = None,
    ) -> None:
        self.blocking = Lorebook(
            home, environment=environment, url=url, token=token, timeout=timeout, retries=retries, scope=scope
        )
        """The same connection and scope, without `await`."""

    @property
    def scope(self) -> str | None:
        """The scope of every request that names none."""
        return self.blocking.scope

    async def project(self, name: str | None = None, *, key: str | None = None, create: bool = True) -> Self:
        """As `Lorebook.project`."""
        view = copy.copy(self)
        view.blocking = await asyncio.to_thread(self.blocking.project, name, key=key, create=create)
        return view

    def session(
        self, id: str | None = None, *, capture: bool = True, **options: Unpack[SessionOptions]
    ) -> AsyncSession:
        """As `Lorebook.session`."""
        return AsyncSession(self.blocking.session(id, capture=capture, **options))

    async def close(self) -> None:
        """As `Lorebook.close`."""
        await asyncio.to_thread(self.blocking.close)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _call(self, operation: str, request: Mapping[str, Any], **first: Any) -> Any:
        return await asyncio.to_thread(self.blocking._call, operation, request, **first)


def _embedded(home: str | os.PathLike[str] | None, variables: dict[str, str]) -> Callable[[], Connection]:
    if isinstance(home, str) and "://" in home:
        hint = "Pass a server as `url=`, and a PostgreSQL database as LOREBOOK_DATABASE in `environment=`."
        raise LorebookError("invalid_input", "The home is an address, not a folder.", hint)
    folder = variables.get("LOREBOOK_HOME") or None if home is None else home
    return partial(
        Connection.embedded, None if folder is None else os.path.abspath(os.path.expanduser(folder)), variables
    )


def _remote(url: str, token: str, timeout: float, retries: int) -> Callable[[], Connection]:
    if not (0 < timeout <= _LONGEST_TIMEOUT and 0 <= retries <= _MOST_RETRIES):
        hint = f"Use a timeout above 0 and up to {_LONGEST_TIMEOUT:,} seconds, and 0 to {_MOST_RETRIES} retries."
        raise LorebookError("invalid_setting", "The timeout or the number of retries is out of range.", hint)
    return partial(Connection.remote, url, token, max(1, round(timeout * 1000)), retries)
