import ctypes
import multiprocessing
import os
import socket
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from lorebook import Lorebook

from conftest import contents, refused

FORK = multiprocessing.get_context("fork")


def save_notes(book: Lorebook, writer: str) -> None:
    for number in range(10):
        book.remember(f"Note {number} from {writer}", load="search")


def test_threads_and_forks_lose_nothing(book: Lorebook) -> None:
    children = [FORK.Process(target=save_notes, args=(book, f"child {number}")) for number in range(3)]
    with ThreadPoolExecutor() as pool:
        threads = [pool.submit(save_notes, book, f"thread {number}") for number in range(3)]
        for child in children:
            child.start()
        for thread in threads:
            thread.result()
    for child in children:
        child.join(120)
    assert [child.exitcode for child in children] == [0, 0, 0]
    assert len(set(contents(book))) == 60


def test_a_child_may_outlast_its_parents_connection(home: Path) -> None:
    """With an inherited connection, the parent's close would delete the log that the child goes on writing to."""
    book, meeting = Lorebook().project("shop"), FORK.Barrier(2, timeout=120)

    def write_before_and_after() -> None:
        book.remember("Before the parent closed")
        meeting.wait()
        meeting.wait()
        book.remember("After the parent closed")

    child = FORK.Process(target=write_before_and_after)
    child.start()
    meeting.wait()
    assert contents(book) == ["Before the parent closed"]
    book.close()
    meeting.wait()
    child.join(120)
    with Lorebook(scope="shop") as reopened:
        assert contents(reopened) == ["Before the parent closed", "After the parent closed"]
    with closing(sqlite3.connect(home / "lorebook.db")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_a_fork_without_pythons_hooks_is_refused() -> None:
    book = Lorebook()
    if (child := ctypes.PyDLL(None).fork()) == 0:
        status = 1
        try:
            for attempt in (book.list, Lorebook):
                with refused("store_unavailable"):
                    attempt()
            status = 0
        finally:
            os._exit(status)
    assert os.waitpid(child, 0)[1] == 0


def test_python_runs_on_during_a_call() -> None:
    """The answer comes from this thread, so a call that held the GIL would time out."""
    with socket.create_server(("127.0.0.1", 0)) as server, ThreadPoolExecutor() as pool:
        book = Lorebook(url=f"http://127.0.0.1:{server.getsockname()[1]}", token="t", timeout=20, retries=0)
        call = pool.submit(book.list)
        with server.accept()[0] as connection:
            connection.recv(65536)
            connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}")
            assert call.result()["memories"] == []
