"""A native connection that threads can share and that survives a fork.

An open SQLite database must not cross a fork. The child inherits the parent's belief that it holds the file's locks,
but not the locks, and then even a new connection can lose writes. Sockets cannot be shared either. So a fork waits for
the calls in progress and closes every connection, and both processes connect again when they next need to.
"""

import os
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ._errors import LorebookError
from ._native import Connection


class Link:
    def __init__(self, connect: Callable[[], Connection]) -> None:
        self._connect = connect
        self._connection: Connection | None = None
        self._changed = threading.Condition(threading.Lock())
        self._calls = 0
        # The threads that are waiting for the calls to end. No new call starts meanwhile.
        self._pausers = 0
        self._is_closed = False
        _links.add(self)

    @contextmanager
    def use(self) -> Iterator[Connection]:
        _links.check_process()
        with self._changed:
            self._changed.wait_for(lambda: not self._pausers)
            if self._is_closed:
                raise LorebookError("invalid_input", "This Lorebook has been closed.", "Open another.")
            connection = self._connection = self._connection or self._connect()
            self._calls += 1
        try:
            yield connection
        finally:
            with self._changed:
                self._calls -= 1
                self._changed.notify_all()

    def close(self) -> None:
        _links.check_process()
        with self._changed:
            self._is_closed = True
            self._disconnect()

    def _disconnect(self) -> None:
        self._pausers += 1
        try:
            self._changed.wait_for(lambda: not self._calls)
        finally:
            self._pausers -= 1
            self._changed.notify_all()
        if self._connection:
            self._connection.close()
            self._connection = None


class _Links:
    """Every link of this process."""

    def __init__(self) -> None:
        self._all: weakref.WeakSet[Link] = weakref.WeakSet()
        self._paused: list[Link] = []
        self._lock = threading.Lock()
        self._process = os.getpid()

    def add(self, link: Link) -> None:
        self.check_process()
        with self._lock:
            self._all.add(link)

    def check_process(self) -> None:
        """Catches a fork that did not run the hooks below, as one made in C need not."""
        if self._process == os.getpid():
            return
        if any(link._connection for link in self._all):
            message = "This process was forked, without Python's fork hooks, while a Lorebook was open."
            raise LorebookError("store_unavailable", message, "Open the first Lorebook after the fork.")
        self._process = os.getpid()

    def before_fork(self) -> None:
        self._lock.acquire()
        for link in list(self._all):
            link._changed.acquire()
            self._paused.append(link)
            link._disconnect()

    def in_parent(self) -> None:
        while self._paused:
            self._paused.pop()._changed.release()
        self._lock.release()

    def in_child(self) -> None:
        # The threads that were waiting on these locks do not exist here. If a signal cut `before_fork` short, a
        # connection is still open, and `check_process` will find it.
        for link in self._all:
            link._changed, link._pausers = threading.Condition(threading.Lock()), 0
        self._paused, self._lock = [], threading.Lock()
        if not any(link._connection for link in self._all):
            self._process = os.getpid()


_links = _Links()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_links.before_fork, after_in_parent=_links.in_parent, after_in_child=_links.in_child)
