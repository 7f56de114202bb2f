"""The two databases, each as a file that can be saved and loaded."""

import gzip
import os
import re
import sqlite3
import subprocess
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path

from build import ROOT
from sandbox import Sandbox, sandbox

FORMATS = sorted(Path(__file__).parent.glob("format-*"))


class Sqlite:
    name, file = "sqlite", "lorebook.db.gz"

    def __init__(self, box: Sandbox) -> None:
        self.box = box
        self.path = box.home / "lorebook.db"

    def query(self, sql: str) -> list[str]:
        """The first column of each row."""
        with closing(sqlite3.connect(self.path, isolation_level=None)) as connection:
            return [str(row[0]) for row in connection.execute(sql)]

    def version(self) -> int:
        return int(self.query("PRAGMA user_version")[0])

    def tables(self) -> list[str]:
        return self.query("SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'")

    def schema(self) -> set[str]:
        return set(map(_plain, self.query("SELECT sql FROM sqlite_schema WHERE name NOT LIKE 'sqlite%'")))

    def save(self) -> bytes:
        assert self.query("PRAGMA wal_checkpoint(TRUNCATE)") == ["0"]
        return self.path.read_bytes()

    def load(self, saved: bytes) -> None:
        self.path.write_bytes(saved)

    def drop(self) -> None:
        self.path.unlink(missing_ok=True)


class Postgres:
    """A schema of its own on the server in `LOREBOOK_TEST_DATABASE`."""

    name, file = "postgres", "dump.sql.gz"
    SAVED_SCHEMA = "lorebook_fixture"

    def __init__(self, box: Sandbox) -> None:
        self._server, self._schema = os.environ["LOREBOOK_TEST_DATABASE"], f"lorebook_test_{uuid.uuid4().hex}"
        self.box = box.using(LOREBOOK_DATABASE=f"{self._server}{'?&'['?' in self._server]}schema={self._schema}")

    def query(self, sql: str) -> list[str]:
        flags = ["--no-psqlrc", "--quiet", "--tuples-only", "--no-align", "--set=ON_ERROR_STOP=1"]
        return self._client("psql", flags, f"SET search_path = {self._schema};\n{sql}").splitlines()

    def version(self) -> int:
        return int(self.query("SELECT version FROM schema_version")[0])

    def tables(self) -> list[str]:
        return self.query("SELECT tablename FROM pg_tables WHERE schemaname = current_schema()")

    def schema(self) -> set[str]:
        return set(map(_plain, self._dump("--schema-only").split(";\n")))

    def save(self) -> bytes:
        return self._dump().encode()

    def load(self, saved: bytes) -> None:
        self.query(saved.decode().replace(self.SAVED_SCHEMA, self._schema))

    def drop(self) -> None:
        self.query(f"DROP SCHEMA IF EXISTS {self._schema} CASCADE")

    def _dump(self, *flags: str) -> str:
        dump = self._client("pg_dump", [f"--schema={self._schema}", "--no-owner", "--no-privileges", *flags], "")
        # Older servers and clients do not know these lines.
        dump = re.sub(r"(?m)^(\\(un)?restrict |SET transaction_timeout).*\n", "", dump)
        return dump.replace(self._schema, self.SAVED_SCHEMA)

    def _client(self, program: str, flags: list[str], stdin: str) -> str:
        command = [f"{_postgres_programs()}/{program}", *flags, self._server]
        done = subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stderr
        return done.stdout


Database = Sqlite | Postgres


@contextmanager
def empty(kind: type[Database]) -> Iterator[Database]:
    with sandbox() as box:
        box.home.mkdir()
        database = kind(box)
        try:
            yield database
        finally:
            database.drop()


@contextmanager
def released(kind: type[Database], fixtures: Path) -> Iterator[Database]:
    """A copy of a fixture, which no Lorebook has opened yet."""
    with empty(kind) as database:
        database.load(gzip.decompress((fixtures / kind.name / kind.file).read_bytes()))
        yield database


def _plain(statement: str) -> str:
    return " ".join(re.sub(r"--.*", "", statement).split())


@cache
def _postgres_programs() -> str:
    return subprocess.check_output([ROOT / "scripts/postgres", "programs"], text=True).strip()
