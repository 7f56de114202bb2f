import fcntl
import socket
import struct
from collections.abc import Iterator
from pathlib import Path

import pytest

from agents import Desk
from model import ScriptedModel

SIOCSIFFLAGS, IFF_UP = 0x8914, 1


@pytest.fixture(scope="session", autouse=True)
def loopback() -> None:
    """Brings up the only interface of the network namespace that `run` has made."""
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


@pytest.fixture
def desk(tmp_path: Path) -> Desk:
    desk = Desk(tmp_path)
    # These tests are about what is sent, so no busy machine, download or job may change it.
    desk.lorebook("config", "set", "hook.deadline_ms", "25000")
    desk.lorebook("config", "set", "embedding.model", "none")
    desk.lorebook("config", "set", "jobs.background", "false")
    return desk


@pytest.fixture
def model() -> Iterator[ScriptedModel]:
    with ScriptedModel() as server:
        yield server
        server.shutdown()
