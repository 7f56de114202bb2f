import http.client
import json
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

HANDSHAKE, STATELESS = "2025-11-25", "2026-07-28"
# The suite's other scenarios call tools, prompts and resources that only its own sample server has.
SCENARIOS = [
    ("server-initialize", HANDSHAKE),
    ("ping", HANDSHAKE),
    ("tools-list", HANDSHAKE),
    ("tools-list", STATELESS),
    ("dns-rebinding-protection", HANDSHAKE),
    ("dns-rebinding-protection", STATELESS),
    ("server-stateless", STATELESS),
    ("caching", STATELESS),
    ("http-header-validation", STATELESS),
]
# So do these checks, within scenarios that are otherwise generic.
NEED_THE_SAMPLE_SERVER = {
    "sep-2575-server-rejects-undeclared-capability",
    "sep-2575-missing-capability-http-400",
    "sep-2575-http-server-no-independent-requests-on-stream",
    "sep-2575-server-no-log-without-loglevel",
    "sep-2549-prompts-list-caching-hints",
    "sep-2549-resources-list-caching-hints",
    "sep-2549-resources-templates-list-caching-hints",
}


@pytest.fixture(scope="module")
def url(server):
    """The suite cannot send a token, so a relay adds one. Everything else passes as it is, Host and Origin too."""

    class Relay(BaseHTTPRequestHandler):
        def relay(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            connection = http.client.HTTPConnection(server.url.removeprefix("http://"))
            connection.request(
                self.command, self.path, body, {**self.headers, "Authorization": f"Bearer {server.token}"}
            )
            reply = connection.getresponse()
            self.send_response_only(reply.status)
            for name, value in reply.getheaders():
                if name != "transfer-encoding":
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply.read())

        do_GET = do_POST = do_DELETE = relay

    with ThreadingHTTPServer(("127.0.0.1", 0), Relay) as relay:
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{relay.server_port}/mcp?project=shop"
        relay.shutdown()


@pytest.mark.parametrize(("scenario", "version"), SCENARIOS)
def test_conformance(url, scenario, version, tmp_path):
    command = ["conformance", "server", "--url", url, "--scenario", scenario, "--spec-version", version]
    subprocess.run([*command, "--output-dir", tmp_path], check=False, stdout=subprocess.DEVNULL)
    [report] = tmp_path.rglob("checks.json")
    checks = [check for check in json.loads(report.read_text()) if check["id"] not in NEED_THE_SAMPLE_SERVER]
    assert [check for check in checks if check["status"] in ("FAILURE", "WARNING")] == []
    assert any(check["status"] == "SUCCESS" for check in checks)
