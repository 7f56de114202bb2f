"""Measures recall on PostgreSQL: beside many other projects, and in one large scope."""

import http.client
import json
import os
import random
import sqlite3
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import psycopg

from corpus import Corpus
from measure import ROOT, WORK, interleaved_ms, median_ms, note, print_machine, print_table, require
from stores import BINARY, Home, Stores
from vectors import embed

PROJECT_SIZE = 100
# Projects that are really imported and embedded. The others are copies of their rows.
ORIGINALS = 10
# More than the ids of the originals' shelves reach.
SHELF_STRIDE = 1_000
QUERIES = 300
COLD_QUERIES = 40


def copy_of(column: str, prefix: str) -> str:
    return f"'{prefix}.' || left(md5({column} || copy), 12)"


SHELF = f"shelf + copy * {SHELF_STRIDE}"
# The tables that recall reads, and what differs in a copy of their rows.
COPIED = {
    "projects": {"id": copy_of("id", "p"), "name": "name || '+' || copy", "folded_name": "name || '+' || copy"},
    "shelves": {"id": f"id + copy * {SHELF_STRIDE}", "scope": copy_of("scope", "p")},
    "memories": {"id": copy_of("id", "m"), "scope": copy_of("scope", "p"), "shelf": SHELF},
    **{table: {"shelf": SHELF} for table in ("doc_blocks", "postings", "vectors")},
}


@dataclass(frozen=True)
class Team(Home):
    """A store in one schema of a PostgreSQL server."""

    server: str = ""
    schema: str = ""

    @property
    def environment(self) -> dict[str, str]:
        return {**super().environment, "LOREBOOK_DATABASE": f"{self.server}?schema={self.schema}"}

    def connect(self) -> psycopg.Connection[Any]:
        return psycopg.connect(self.server, autocommit=True, options=f"-c search_path={self.schema}")

    def filled_once(self, fill: Callable[[], object]) -> "Team":
        with self.connect() as database:
            if database.execute("SELECT to_regclass('filled')").fetchone() == (None,):
                database.execute(f"DROP SCHEMA IF EXISTS {self.schema} CASCADE")
                fill()
                tables = database.execute("SELECT tablename FROM pg_tables WHERE schemaname = current_schema()")
                database.execute(f"VACUUM ANALYZE {', '.join(table for (table,) in tables.fetchall())}")
                database.execute("CREATE TABLE filled ()")
        return self

    @contextmanager
    def replica(self) -> Iterator[Callable[..., Any]]:
        """`lorebook serve`, as a function from an operation and its request to its answer."""
        token = self.json("token", "create", f"bench-{time.time_ns()}")["token"]
        command = [str(BINARY), "serve", "--port", "0", "--json"]
        with subprocess.Popen(
            command, env=self.environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        ) as child:
            try:
                assert child.stdout
                link = http.client.HTTPConnection(json.loads(child.stdout.readline())["url"].removeprefix("http://"))
                headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}

                def call(operation: str, **request: object) -> Any:
                    link.request("POST", f"/v1/{operation}", json.dumps(request).encode(), headers)
                    response = link.getresponse()
                    answer = json.load(response)
                    require(response.status == 200 and not answer["warnings"] and answer.get("results", True), answer)
                    return answer

                yield call
            finally:
                child.terminate()


def fill_projects(team: Team, corpus: Corpus, count: int) -> None:
    texts = corpus.texts(ORIGINALS * PROJECT_SIZE)
    for number in range(min(count, ORIGINALS)):
        replace(team, project=f"p{number}").add(texts[number * PROJECT_SIZE : (number + 1) * PROJECT_SIZE])
    with team.connect() as database:
        database.execute("SET synchronous_commit = off")
        for table, changed in COPIED.items():
            note(f"Copying {table}.")
            database.execute(f"CREATE TEMPORARY TABLE original_{table} AS TABLE {table}")
            described = database.execute(f"SELECT * FROM {table} LIMIT 0").description or []
            columns = [column.name for column in described if column.name != "seq"]
            values = ", ".join(changed.get(column, column) for column in columns)
            for copy in range(1, count // ORIGINALS):
                rows = f"SELECT {values} FROM original_{table}, (SELECT {copy} AS copy) this"
                database.execute(f"INSERT INTO {table} ({', '.join(columns)}) {rows}")
        database.execute("SELECT setval(pg_get_serial_sequence('shelves', 'id'), max(id)) FROM shelves")


def print_projects(team: Team, corpus: Corpus, count: int) -> None:
    def filled(size: int) -> Team:
        store = replace(team, schema=f"projects_{corpus.name}_{size}", project="p0")
        return store.filled_once(lambda: fill_projects(store, corpus, size))

    alone, crowded = filled(1), filled(count)
    queries, chance = corpus.queries(QUERIES), random.Random(0)
    # Copies of the one project, so that the work of ranking is the same, but none of them is in a replica's cache.
    copies = [f"p0+{copy}" for copy in range(1, count // ORIGINALS)]
    chance.shuffle(copies)
    with alone.replica() as first, crowded.replica() as second:
        recalls: list[Callable[[str], object]] = [
            lambda query: first("recall", scope="p0", query=query, peek=True),
            lambda query: second("recall", scope="p0", query=query, peek=True),
            lambda query: second("recall", scope=copies.pop(), query=query, peek=True),
        ]
        one, same, any_other = interleaved_ms(recalls, queries[: len(copies)])
        # Each run saves in projects of its own, so that the next finds the others as they were.
        scope = f"saves-{time.time_ns()}"
        for store in (alone, crowded):
            store.json("project", "create", scope)
        saves: list[Callable[[str], object]] = [
            lambda text: first("remember", scope=scope, content=text, load="search", allow_secret=True),
            lambda text: second("remember", scope=scope, content=text, load="search", allow_secret=True),
        ]
        saved = interleaved_ms(saves, corpus.texts(PROJECT_SIZE))
    rows = {
        "Recall over HTTP, ms": [one, same],
        "The same, in a different project each time, ms": [one, any_other],
        "Recall by a new process, ms": interleaved_ms([alone.recall_cold, crowded.recall_cold], queries[:COLD_QUERIES]),
        "Save over HTTP, ms": saved,
        "Disk, MB": [store.json("status")["store_bytes"] / 1e6 for store in (alone, crowded)],
    }
    head = [f"A project of {PROJECT_SIZE}", "Alone", f"Among {count:,}, {count * PROJECT_SIZE:,} in all", "Ratio"]
    print_table(head, ([name, *pair, pair[1] / pair[0]] for name, pair in rows.items()))


def fill_from_sqlite(team: Team, home: Home) -> None:
    """The schemas are the same, so rows are copied as they are, and no vector is computed again."""
    team.json("project", "list")
    with closing(sqlite3.connect(home.database)) as source, team.connect() as target:
        for table in ("projects", "folders", "shelves", "memories", "doc_blocks", "postings", "vectors", "sketches"):
            rows = source.execute(f"SELECT * FROM {table}")
            columns = ", ".join(column[0] for column in rows.description)
            with target.cursor().copy(f"COPY {table} ({columns}) FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)


def print_scope(team: Team, stores: Stores, size: int) -> None:
    large = replace(team, schema=f"scope_{stores.corpus.name}_{stores.embedded}_{size}")
    large.filled_once(lambda: fill_from_sqlite(large, stores.home(size)))
    queries = stores.corpus.queries(QUERIES)
    with large.batch() as batch:
        warm = median_ms(batch.recall, queries)
    cold = median_ms(large.recall_cold, queries[:COLD_QUERIES])
    print_table([f"A scope of {size:,}", "ms"], [("Warm recall", warm), ("Recall by a new process", cold)])


def main() -> None:
    arguments = Stores.parser(__doc__)
    arguments.add_argument("--projects", type=int, default=10_000, help=f"of {PROJECT_SIZE} memories each; 0 for none")
    arguments.add_argument("--scope", type=int, default=100_000, help="memories in the large scope; 0 for none")
    folder = Path(f"/var/tmp/lorebook-bench-{os.getuid()}")
    arguments.add_argument("--folder", type=Path, default=folder, help="the server's files, kept between runs")
    options = arguments.parse_args()
    print_machine()
    stores, script = Stores(Corpus.load(options.data), options.embedded), ROOT / "scripts/postgres"
    settings = ["shared_buffers=2GB", "wal_level=minimal", "max_wal_senders=0", "max_wal_size=4GB"]
    server = subprocess.check_output([script, "start", options.folder, *settings], text=True).strip()
    try:
        team = Team(WORK / "postgres-home", server=server)
        team.path.mkdir(parents=True, exist_ok=True)
        # This fetches the model, which the sealed environment of the other commands may be unable to.
        embed([])
        if options.projects:
            print_projects(team, stores.corpus, options.projects)
        if options.scope:
            print_scope(team, stores, options.scope)
    finally:
        with psycopg.connect(server, autocommit=True) as database:
            database.execute("CHECKPOINT")
        subprocess.run([script, "stop", options.folder], check=True)


if __name__ == "__main__":
    main()
