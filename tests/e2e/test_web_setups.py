"""The main flows where the page meets something else: PostgreSQL, a proxy that ends TLS, and Firefox."""

import os
import select
import socket
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from socketserver import BaseRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit

from playwright.sync_api import Page, expect

from agents import Desk
from web import MISTAKE, Site, chromium, contents, edit, firefox, hook, load, press, prompt, serving, work

POSTGRES = Path(__file__).parents[2] / "scripts/postgres"


def go_through_the_main_flows(site: Site, page: Page) -> None:
    desk = site.desk
    load(desk, *({"content": f"Junk number {n}.", "load": "search"} for n in range(3)))
    work(desk, "monday", prompt("Move the kiln's timer to UTC"), edit("timer.py"), *MISTAKE)
    page.goto(site.address("/overview"))
    expect(page.locator("#recent")).to_contain_text("timer to UTC")
    press(page.locator("#learnt"), "Keep")

    press(page, "Edit")
    page.get_by_label("Text", exact=True).fill("Run the tests with uv.")
    press(page, "Save to shop")
    assert "Run the tests with uv." in hook(desk, "tuesday")
    press(page, "Context")
    expect(page.locator("#block")).to_contain_text("Run the tests with uv.")

    press(page, "Memories")
    page.get_by_label("Search", exact=True).fill("junk")
    expect(page.locator(".memory mark")).to_have_count(3)
    page.get_by_label("Select all").check()
    press(page, "Forget selected")
    assert len(contents(desk, "--state", "trashed")) == 3
    press(page.get_by_role("status"), "Undo")
    assert contents(desk, "--state", "trashed") == []

    press(page, "Activity")
    press(page, "Run the jobs")
    expect(page.get_by_role("status")).to_contain_text("The jobs have run.")
    for view in ["Insights", "Review", "Audit log", "Sessions"]:
        press(page, view)
        expect(page.get_by_role("heading", level=1)).to_have_text(view)
    page.get_by_label("Search", exact=True).fill("timer.py")
    expect(page.locator(".session mark")).to_have_text("timer.py")
    press(page, "Move the kiln's timer to UTC")
    page.get_by_role("button", name="Erase…").click()
    press(page, "Erase for good")
    assert [session["id"] for session in desk.lorebook("session", "list")["sessions"]] == ["tuesday"]

    press(page, "Log out")
    expect(page.get_by_role("main")).to_contain_text("lorebook token link")


def test_on_postgresql(desk: Desk) -> None:
    # PostgreSQL refuses to run as root, which is who the tests are in their namespace.
    postgres: list[str | Path] = ["unshare", "--map-user=1", "--map-group=1", POSTGRES]
    folder, env = desk.home.parent / "postgres", {"PATH": f"{os.environ['E2E_POSTGRES']}:{os.environ['PATH']}"}
    try:
        desk.env["LOREBOOK_DATABASE"] = desk.run(*postgres, "start", folder, "fsync=off", env=env).strip()
        assert desk.lorebook("status")["store"].startswith("postgres")
        with chromium() as browser, serving(browser, desk) as site:
            go_through_the_main_flows(site, site.log_in())
    finally:
        desk.run(*postgres, "stop", folder, env=env)


def test_behind_a_tls_proxy(desk: Desk) -> None:
    desk.lorebook("status")
    with tls_proxy(desk) as proxy, chromium() as browser:
        public = f"https://memory.localhost:{proxy.server_address[1]}"
        with serving(browser, desk, "--public-url", public) as site:
            proxy.upstream, site.url = urlsplit(site.url).port, public
            page = site.log_in(ignore_https_errors=True)
            assert [cookie["secure"] for cookie in page.context.cookies()] == [True]
            go_through_the_main_flows(site, page)


def test_in_firefox(desk: Desk) -> None:
    desk.lorebook("status")
    with firefox() as browser, serving(browser, desk) as site:
        go_through_the_main_flows(site, site.log_in())


class Proxy(ThreadingTCPServer):
    daemon_threads = True
    tls: ssl.SSLContext
    upstream: int | None


class Relay(BaseRequestHandler):
    server: Proxy

    def handle(self) -> None:
        with (
            suppress(OSError),
            self.server.tls.wrap_socket(self.request, server_side=True) as outer,
            socket.create_connection(("127.0.0.1", self.server.upstream)) as inner,
        ):
            while True:
                source = select.select([outer, inner], [], [])[0][0]
                # More than a TLS record holds, so none is left half read where `select` cannot see it.
                if not (data := source.recv(1 << 16)):
                    return
                (inner if source is outer else outer).sendall(data)


@contextmanager
def tls_proxy(desk: Desk) -> Iterator[Proxy]:
    certificate, key = desk.home / "proxy.crt", desk.home / "proxy.key"
    new_key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-keyout", str(key)]
    desk.run("openssl", "req", "-x509", *new_key, "-subj", "/CN=memory.localhost", "-out", certificate)
    with Proxy(("127.0.0.1", 0), Relay) as proxy:
        proxy.tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        proxy.tls.load_cert_chain(certificate, key)
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
