"""The web page in a headless browser, on a real `lorebook serve`."""

import json
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import urlencode

from playwright.sync_api import Browser, Locator, Page, expect, sync_playwright

from agents import BINARY, Desk

# Only ever reached when something is broken, so it can allow for a very busy machine.
PATIENCE_MS = 90_000
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
expect.set_options(timeout=PATIENCE_MS)


@contextmanager
def chromium() -> Iterator[Browser]:
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    assert path, "There is no chromium on PATH. `tests/e2e/install browsers` installs Debian's."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


@contextmanager
def firefox() -> Iterator[Browser]:
    path = shutil.which("firefox-esr") or shutil.which("firefox")
    assert path, "There is no firefox on PATH. `tests/e2e/install browsers` installs Debian's."
    with sync_playwright() as playwright:
        # This channel drives an ordinary Firefox, and not Playwright's own build.
        yield playwright.firefox.launch(channel="moz-firefox", executable_path=path)


class Site:
    """A server, and the browser tabs that are logged in to it."""

    def __init__(self, browser: Browser, desk: Desk, url: str) -> None:
        self.browser = browser
        self.desk = desk
        self.url = url
        self.faults: list[str] = []
        """Script errors, breaches of the security policy, failures of the server and requests to anyone else."""

    def tab(self, link: str, **options: Any) -> Page:
        page = self.browser.new_context(**options).new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: self._note(True, str(error)))
        page.on("console", lambda message: self._note("Content Security Policy" in message.text, message.text))
        page.on("request", lambda request: self._note(not request.url.startswith(self.url + "/"), request.url))
        page.on("response", lambda answer: self._note(answer.status >= 500, answer.url))
        page.on("response", lambda answer: self._note("/assets/" in answer.url and answer.status >= 400, answer.url))
        page.goto(link)
        return page

    def log_in(self, token: str | None = None, **options: Any) -> Page:
        env = {"LOREBOOK_SERVER": self.url, "LOREBOOK_TOKEN": token} if token else {}
        link = self.desk.run(BINARY, "--json", "token", "link", "--url", self.url, env=env)
        return self.tab(json.loads(link)["url"], **options)

    def open(self, path: str, **query: str) -> Page:
        page = self.log_in()
        page.goto(self.address(path, **query))
        return page

    def address(self, path: str, scope: str = "shop", **query: str) -> str:
        return f"{self.url}{path}?{urlencode({'scope': scope, **query})}"

    def _note(self, is_fault: bool, what: str) -> None:
        if is_fault:
            self.faults.append(what)


@contextmanager
def serving(browser: Browser, desk: Desk, *arguments: str) -> Iterator[Site]:
    serve = [BINARY, "serve", "--port", "0", "--json", *arguments]
    with subprocess.Popen(serve, cwd=desk.repo, env=desk.env, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            site = Site(browser, desk, json.loads(server.stdout.readline())["url"])
            yield site
            assert site.faults == []
        finally:
            for context in browser.contexts:
                context.close()
            server.kill()


def press(within: Page | Locator, name: str) -> None:
    """Clicks the first button or link of that name, and waits for the page that it leads to."""
    control = within.get_by_role("button", name=name, exact=True).or_(within.get_by_role("link", name=name, exact=True))
    # A person reads a page before pressing again. This would be taken for the second half of a double click.
    control.page.evaluate("sessionStorage.removeItem('click')")
    with control.page.expect_navigation():
        control.first.click()


def remember_at(desk: Desk, time: str, *arguments: str) -> None:
    desk.run(BINARY, "remember", *arguments, env={"LOREBOOK_NOW": time})


def load(desk: Desk, *memories: dict[str, Any]) -> None:
    desk.write("memories.jsonl", "\n".join(map(json.dumps, memories)))
    desk.lorebook("import", "../memories.jsonl")


def contents(desk: Desk, *arguments: str) -> list[str]:
    return [memory["content"] for memory in desk.lorebook("list", *arguments)["memories"]]


def hook(desk: Desk, session: str, *arguments: str, **event: Any) -> str:
    """The text that Claude Code's hook gives the model, by default at a session's start."""
    event = event or {"hook_event_name": "SessionStart", "source": "startup"}
    desk.write("event.json", json.dumps({"session_id": session, "cwd": str(desk.repo), **event}))
    printed = desk.run("sh", "-c", '"$0" hook claude-code "$@" <../event.json', BINARY, *arguments)
    return str(json.loads(printed or "{}").get("hookSpecificOutput", {}).get("additionalContext", ""))


def work(desk: Desk, session: str, *steps: dict[str, Any], days_ago: int = 0, branch: str = "main") -> None:
    """Plays a session through Claude Code's hook, a second to a step."""
    desk.write("shop/.git/HEAD", f"ref: refs/heads/{branch}\n")
    start = datetime.now(UTC) - timedelta(days=days_ago, seconds=len(steps))
    for number, step in enumerate([{}, *steps]):
        desk.env["LOREBOOK_NOW"] = (start + timedelta(seconds=number)).isoformat()
        hook(desk, session, **step)
    del desk.env["LOREBOOK_NOW"]


def prompt(text: str) -> dict[str, Any]:
    return {"hook_event_name": "UserPromptSubmit", "prompt": text}


def reply(text: str) -> dict[str, Any]:
    return {"hook_event_name": "Stop", "last_assistant_message": text}


def edit(path: str) -> dict[str, Any]:
    return {"hook_event_name": "PostToolUse", "tool_name": "Edit", "tool_input": {"file_path": path}}


def command(line: str, error: str | None = None) -> dict[str, Any]:
    call = {"tool_name": "Bash", "tool_input": {"command": line}}
    if error:
        return {"hook_event_name": "PostToolUseFailure", "error": error, **call}
    return {"hook_event_name": "PostToolUse", "tool_response": {"stdout": ""}, **call}


MISTAKE = [command("pytest tests", "Exit code 127\nbash: pytest: command not found"), command("uv run pytest tests")]
"""Steps that teach a pitfall."""
