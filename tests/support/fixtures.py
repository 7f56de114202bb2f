"""For the end-to-end tests and those of the Python package."""

import fcntl
import socket
import struct
from collections.abc import Iterator

import pytest
from model import ScriptedModel

SIOCSIFFLAGS, IFF_UP = 0x8914, 1


@pytest.fixture(scope="session", autouse=True)
def loopback() -> None:
    """Brings up the only interface of the network namespace that the tests run in."""
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


@pytest.fixture
def model() -> Iterator[ScriptedModel]:
    with ScriptedModel() as server:
        yield server
        server.shutdown()
