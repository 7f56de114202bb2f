import os
from collections.abc import Iterator
from pathlib import Path

import pytest
from playwright.sync_api import Browser

from agents import Desk
from fixtures import loopback as loopback
from fixtures import model as model
from web import Site, chromium, serving


@pytest.fixture
def desk(tmp_path: Path) -> Desk:
    desk = Desk(tmp_path)
    # These tests are about what is sent, so no busy machine, download or job may change it.
    desk.lorebook("config", "set", "hook.deadline_ms", "25000")
    desk.lorebook("config", "set", "embedding.model", "none")
    desk.lorebook("config", "set", "jobs.background", "false")
    return desk


# Not for the whole run: while Playwright is open, no other test can start an event loop.
@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    with chromium() as started:
        yield started


@pytest.fixture
def plain_site(browser: Browser, desk: Desk) -> Iterator[Site]:
    """With no embedding model, which makes every command quicker."""
    desk.lorebook("status")
    with serving(browser, desk) as served:
        yield served


@pytest.fixture
def site(browser: Browser, desk: Desk) -> Iterator[Site]:
    desk.lorebook("config", "set", "embedding.model", "all-MiniLM-L6-v2")
    desk.env["LOREBOOK_MODELS"] = os.environ["E2E_MODELS"]
    desk.lorebook("status")
    with serving(browser, desk) as served:
        yield served
