"""One request to the real binary, in a new home, under a cap on memory and processor time. Needs Linux."""

import json
import os
import resource
import subprocess
import tempfile
import threading
import time
import urllib.error
import urllib.request
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from measure import MODELS, RELEASE, peak_mb

BINARY = Path(os.environ.get("LOREBOOK_BENCH_BINARY", RELEASE / "lorebook")).resolve()
MEMORY_CAP = 1 << 30
SECONDS_CAP = 120


@dataclass(frozen=True)
class Request:
    """A command with its input. `POST OPERATION` starts a server instead, and sends it the input."""

    arguments: Sequence[str]
    input: str | bytes = ""
    files: Mapping[str, str | bytes] = field(default_factory=dict)
    before: Sequence["Request"] = ()


@dataclass(frozen=True)
class Outcome:
    error: Mapping[str, Any] | None
    is_stored: bool
    seconds: float
    peak_mb: float


def as_bytes(content: str | bytes) -> bytes:
    return content.encode() if isinstance(content, str) else content


def cap() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS_CAP, SECONDS_CAP))


class Home:
    def __init__(self, folder: Path, has_model: bool) -> None:
        self.folder = folder
        self.environment = {
            "PATH": os.defpath,
            "HOME": str(folder),
            "LOREBOOK_HOME": str(folder / "store"),
            "LOREBOOK_MODELS": str(MODELS),
            "LOREBOOK_JOBS_BACKGROUND": "false",
            # Giving up early would look cheap.
            "LOREBOOK_HOOK_DEADLINE_MS": "600000",
            "LOREBOOK_SERVER_REQUEST_SECONDS": "600",
        } | ({} if has_model else {"LOREBOOK_EMBEDDING_MODEL": "none"})
        subprocess.run(["git", "init", "--quiet"], env=self.environment, cwd=folder, check=True)

    def ask(self, *arguments: str) -> str:
        command = [str(BINARY), *arguments]
        return subprocess.run(command, env=self.environment, cwd=self.folder, capture_output=True, text=True).stdout

    def run(self, request: Request) -> Outcome:
        for earlier in request.before:
            self.run(earlier)
        for name, content in {**request.files, "input": request.input}.items():
            (self.folder / name).parent.mkdir(exist_ok=True)
            (self.folder / name).write_bytes(as_bytes(content))
        is_post = request.arguments[0] == "POST"
        as_admin = ("--json", "token", "create", "bench", "--role", "admin")
        token = json.loads(self.ask(*as_admin))["token"] if is_post else ""
        self.ask("list")
        held = self.ask("export", "--all")

        arguments = ["serve", "--port", "0"] if is_post else request.arguments
        printed = self.folder / "output"
        with (self.folder / "input").open() as stdin, printed.open("w") as stdout:
            child = subprocess.Popen(
                [str(BINARY), "--json", *arguments],
                env=self.environment,
                cwd=self.folder,
                stdin=stdin,
                stdout=stdout,
                stderr=subprocess.DEVNULL,
                preexec_fn=cap,
            )
        answers: list[str] = []
        client = threading.Thread(target=lambda: answers.append(post(child, printed, token, request)))
        if is_post:
            client.start()
        # `ru_maxrss` would count this process, which the child was before it became Lorebook.
        peak = 0.0
        while not os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            peak = max(peak, peak_mb(child.pid))
            time.sleep(0.003)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        if is_post:
            client.join()
        error = self.error_of(request, child.returncode, "".join(answers) if is_post else printed.read_text())
        return Outcome(error, self.ask("export", "--all") != held, usage.ru_utime + usage.ru_stime, peak)

    def error_of(self, request: Request, status: int, answer: str) -> Mapping[str, Any] | None:
        if request.arguments[0] == "hook" and status == 0:
            logs = (json.loads(log.read_text()) for log in (self.folder / "store").rglob("claude-code.json"))
            return next((log["failure"]["error"] for log in logs if log["failure"]), None)
        if status not in (0, 1) or not answer:
            return {"code": f"ended with {status}"}
        parsed = json.loads(answer)
        if parsed.get("problems"):
            return {"code": "left out"} | dict.fromkeys(("message", "hint"), parsed["problems"][0])
        return parsed if "code" in parsed else next(iter(parsed.get("refused", [])), None)


def post(server: subprocess.Popen[bytes], printed: Path, token: str, request: Request) -> str:
    """Sends the one request, and stops the server."""
    try:
        while not (started := printed.read_text()).endswith("\n") and server.returncode is None:
            time.sleep(0.01)
        url = f"{json.loads(started)['url']}/v1/{request.arguments[1]}"
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        return str(opener.open(urllib.request.Request(url, as_bytes(request.input), headers)).read().decode())
    except urllib.error.HTTPError as refusal:
        return refusal.read().decode()
    except OSError:
        return ""
    finally:
        if server.returncode is None:
            os.kill(server.pid, 15)


def attempt(request: Request, has_model: bool) -> Outcome:
    with tempfile.TemporaryDirectory(prefix="lorebook-bench-") as folder:
        return Home(Path(folder), has_model).run(request)
