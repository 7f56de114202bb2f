"""Running other processes, timing them, and printing tables."""

import argparse
import json
import os
import platform
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar

ROOT = Path(__file__).resolve().parents[1]
RELEASE = ROOT / "target/release"
# Virtual environments and filled stores, kept between runs.
WORK = Path(os.environ.get("LOREBOOK_BENCH_WORK", ROOT / "target/bench")).resolve()
MODELS = Path(os.environ.get("LOREBOOK_MODELS", WORK / "models")).resolve()

Command = Sequence[str | Path]
T = TypeVar("T")


def parser(description: str | None) -> argparse.ArgumentParser:
    arguments = argparse.ArgumentParser(description=description, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    arguments.add_argument(
        "data", nargs="?", type=Path, help="folder of *.turns.jsonl and *.questions.jsonl; generated text if omitted"
    )
    return arguments


def note(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def elapsed_ms(work: Callable[[T], object], item: T) -> float:
    started = time.perf_counter()
    work(item)
    return (time.perf_counter() - started) * 1000


def median_ms(work: Callable[[T], object], items: Iterable[T]) -> float:
    return statistics.median(elapsed_ms(work, item) for item in items)


def interleaved_ms(works: Sequence[Callable[[T], object]], items: Iterable[T]) -> list[float]:
    """The median of each of `works`, which take turns so that a noisy moment hurts them alike."""
    rounds = [[elapsed_ms(work, item) for work in works] for item in items]
    return [statistics.median(samples) for samples in zip(*rounds, strict=True)]


def peak_mb(process: int) -> float:
    """Peak resident memory so far, mapped files included, or 0 for a process that is ending. Needs Linux."""
    lines = Path(f"/proc/{process}/status").read_text().splitlines()
    return next((int(line.split()[1]) * 1024 / 1e6 for line in lines if line.startswith("VmHWM")), 0.0)


def processor_ms(process: int) -> float:
    """The processor time of all its threads so far, in steps of a clock tick. Needs Linux."""
    fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
    return 1000 * (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


class Process:
    """A child that answers each line of JSON with another."""

    def __init__(self, command: Command, environment: Mapping[str, str], folder: Path | None = None) -> None:
        self.log = Path(environment["HOME"]) / "stderr.log"
        with self.log.open("a") as log:
            pipe = subprocess.PIPE
            self.child = subprocess.Popen(
                command, env=environment, cwd=folder or environment["HOME"], stdin=pipe, stdout=pipe, stderr=log
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self.child.communicate(timeout=30)
        finally:
            self.child.kill()

    def send(self, message: object) -> None:
        assert self.child.stdin
        self.child.stdin.write(json.dumps(message).encode() + b"\n")
        self.child.stdin.flush()

    def ask(self, message: object) -> Any:
        assert self.child.stdout
        self.send(message)
        line = self.child.stdout.readline()
        if not line:
            raise SystemExit(f"{self.child.args!r} ended:\n{self.log.read_text()[-2000:]}")
        return json.loads(line)

    def peak_mb(self) -> float:
        return peak_mb(self.child.pid)


class McpServer(Process):
    def __init__(self, command: Command, environment: Mapping[str, str], folder: Path | None = None) -> None:
        super().__init__(command, environment, folder)
        self.requests = 0
        client = {"name": "bench", "version": "0"}
        self._request("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
        self.send({"jsonrpc": "2.0", "method": "notifications/initialized"})

    def call(self, tool: str, **arguments: object) -> str:
        result = self._request("tools/call", {"name": tool, "arguments": arguments})
        require(not result.get("isError"), result)
        return str(result["content"][0]["text"])

    def _request(self, method: str, params: object) -> Any:
        self.requests += 1
        reply = self.ask({"jsonrpc": "2.0", "id": self.requests, "method": method, "params": params})
        require("result" in reply, reply)
        return reply["result"]


@dataclass(frozen=True)
class Session:
    """A running memory system. Each call returns once it has answered."""

    process: Process
    recall: Callable[[str], None]
    save: Callable[[str], None]


def require(condition: object, answer: object) -> None:
    """Stops the benchmark rather than time a failure."""
    if not condition:
        raise SystemExit(f"Unexpected answer: {str(answer)[:1000]}")


def figure(value: float) -> str:
    """About three significant digits."""
    return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}"


def print_table(head: Sequence[str], rows: Iterable[Sequence[str | float]]) -> None:
    print()
    for row in (head, ["---"] * len(head), *rows):
        print("| " + " | ".join(cell if isinstance(cell, str) else figure(cell) for cell in row) + " |")


def print_machine() -> None:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    name = next((line.split(": ")[1] for line in lines if line.startswith("model name")), platform.machine())
    print(f"{name}, {len(os.sched_getaffinity(0))} cores, load average {os.getloadavg()[0]:.1f} at the start")
