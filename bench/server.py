"""Many clients recall and save through one `lorebook serve`. Fails on any error or lost write."""

import asyncio
import json
import random
import statistics
import subprocess
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from corpus import Corpus
from measure import print_machine, print_table, require
from stores import BINARY, Home, Stores

PARTS = 6


@dataclass(frozen=True)
class Served:
    url: str
    token: str
    pid: int

    def resident_mb(self) -> float:
        lines = Path(f"/proc/{self.pid}/status").read_text().splitlines()
        return next(int(line.split()[1]) * 1024 / 1e6 for line in lines if line.startswith("VmRSS"))


@contextmanager
def serve(home: Home) -> Iterator[Served]:
    token = home.json("token", "create", "bench")["token"]
    command = [str(BINARY), "serve", "--port", "0", "--json"]
    environment = home.environment | {"LOREBOOK_JOBS_BACKGROUND": "true"}
    with (
        (home.path / "server.log").open("w") as log,
        subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=log) as child,
    ):
        try:
            assert child.stdout
            yield Served(json.loads(child.stdout.readline())["url"], token, child.pid)
        finally:
            # Killed rather than stopped, so that only what was durable when it was acknowledged is found afterwards.
            child.kill()


@dataclass
class Client:
    """One connection. It speaks HTTP itself, to leave the processor to the server."""

    served: Served
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter

    async def call(self, operation: str, request: object, headers: str = "") -> Any:
        body = json.dumps(request).encode()
        head = f"POST /v1/{operation} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {self.served.token}\r\n"
        self.writer.write(f"{head}{headers}Content-Length: {len(body)}\r\n\r\n".encode() + body)
        reply = (await self.reader.readuntil(b"\r\n\r\n")).decode().lower()
        answer = await self.reader.readexactly(int(reply.split("content-length: ")[1].split()[0]))
        require(reply.startswith("http/1.1 200"), answer)
        return json.loads(answer)


@dataclass
class Load:
    served: Served
    corpus: Corpus
    save_share: float
    milliseconds: dict[str, list[float]] = field(default_factory=lambda: {"recall": [], "save": []})
    acknowledged: set[str] = field(default_factory=set)
    resident_mb: list[float] = field(default_factory=list)

    async def run(self, clients: int, seconds: float) -> None:
        end = time.perf_counter() + seconds
        await asyncio.gather(self._watch(seconds), *(self._client(seed, end) for seed in range(clients)))

    async def _watch(self, seconds: float) -> None:
        for _ in range(PARTS):
            await asyncio.sleep(seconds / PARTS)
            self.resident_mb.append(self.served.resident_mb())

    async def _client(self, seed: int, end: float) -> None:
        address, choices = urlsplit(self.served.url), random.Random(seed)
        client = Client(self.served, *await asyncio.open_connection(address.hostname, address.port))
        texts = self.corpus.texts(1_000)
        while (started := time.perf_counter()) < end:
            if is_save := choices.random() < self.save_share:
                note = {"scope": "main", "kind": "decision", "content": choices.choice(texts), "allow_secret": True}
                saved = await client.call("remember", note, f"Idempotency-Key: {uuid.uuid4()}\r\n")
                require(saved["created"] and not saved["warnings"], saved)
                self.acknowledged.add(saved["memory"]["id"])
            else:
                found = await client.call("recall", {"scope": "main", "query": choices.choice(self.corpus.questions)})
                require(found["results"] and not found["keywords_only"], found)
            self.milliseconds["save" if is_save else "recall"].append((time.perf_counter() - started) * 1000)
        client.writer.close()


def main() -> None:
    arguments = Stores.parser(__doc__)
    arguments.add_argument("--size", type=int, default=6_000, help="memories in the project at the start")
    arguments.add_argument("--clients", type=int, default=64, help="connections, each with one request at a time")
    arguments.add_argument("--seconds", type=float, default=60, help="how long")
    arguments.add_argument("--saves", type=float, default=0.2, help="the share of requests that are saves")
    options = arguments.parse_args()
    corpus = Corpus.load(options.data)
    with Stores(corpus, options.embedded).home(options.size).copy() as home:
        print_machine()
        with serve(home) as served:
            load = Load(served, corpus, options.saves)
            asyncio.run(load.run(options.clients, options.seconds))
        stored = {json.loads(line).get("id") for line in home.run("export").splitlines()}

    rows = []
    for name, times in [*load.milliseconds.items(), ("both", sum(load.milliseconds.values(), []))]:
        percentiles = statistics.quantiles(times, n=100)
        rows.append((name, len(times) / options.seconds, percentiles[49], percentiles[98]))
    print_table([f"{options.clients} clients", "Requests a second", "Median, ms", "p99, ms"], rows)
    marks = [f"{options.seconds * (part + 1) / PARTS:.0f} s" for part in range(PARTS)]
    print_table(["After", *marks], [("Resident memory, MB", *load.resident_mb)])
    lost = load.acknowledged - stored
    print(f"\nNo errors. {len(load.acknowledged):,} saves acknowledged, {len(lost)} lost after kill -9.")
    require(not lost, lost)


if __name__ == "__main__":
    main()
