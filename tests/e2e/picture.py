"""Draws the README's picture from the sample project: tests/e2e/run BINARY -o python_files=picture.py"""

import json
import os
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser

from agents import Desk
from web import command, edit, hook, load, prompt, reply, serving

ROOT = Path(__file__).parents[2]
# A few days after the sample ends.
TODAY = "2026-03-22T09:00:00Z"


def events_of(record: dict[str, Any]) -> list[dict[str, Any]]:
    """What a hook would have heard. It finds corrections and fixes for itself."""
    if record["kind"] == "turn":
        return [(prompt if record["role"] == "user" else reply)(record["content"])]
    if record["kind"] != "error":
        return []
    line, fix = record["provenance"]["command"], record["provenance"]["fix"]
    remedy = edit(fix.split()[1]) if fix.startswith("Edited ") else command(fix)
    return [command(line, record["content"]), remedy, command(line)]


def test_draw_the_first_screen(browser: Browser, desk: Desk) -> None:
    desk.lorebook("config", "set", "embedding.model", "all-MiniLM-L6-v2")
    desk.env["LOREBOOK_MODELS"] = os.environ["E2E_MODELS"]
    started = set()
    for record in map(json.loads, (ROOT / "examples/shop.jsonl").read_text().splitlines()):
        desk.env["LOREBOOK_NOW"] = record["at"]
        session = record.get("session")
        if session and session not in started:
            started.add(session)
            desk.write("shop/.git/HEAD", f"ref: refs/heads/{session}\n")
            hook(desk, session)
        if record["kind"] not in ("turn", "error", "correction"):
            load(desk, record)
        for event in events_of(record):
            hook(desk, session, **event)
    desk.env["LOREBOOK_NOW"] = TODAY
    desk.lorebook("maintain")
    with serving(browser, desk) as site:
        page = site.log_in(viewport={"width": 1280, "height": 900}, device_scale_factor=1.5)
        page.goto(site.address("/overview"))
        page.screenshot(path=ROOT / "docs/images/overview.png")
