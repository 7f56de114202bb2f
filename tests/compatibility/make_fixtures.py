"""Writes `format-N`, where N is the format that this build stores. A released format's folder never changes."""

import gzip
import json
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import story
from databases import Database, Postgres, Sqlite, empty, released

# PostgreSQL has a flag only while jobs run, and no backups of ours.
MAY_BE_EMPTY = {Sqlite: set(), Postgres: {"flags", "erasures"}}


def main() -> None:
    with empty(Sqlite) as probe:
        probe.box.json("status")
        fixtures = Path(__file__).with_name(f"format-{probe.version()}")
    shutil.rmtree(fixtures, ignore_errors=True)
    for kind in Sqlite, Postgres:
        (fixtures / kind.name).mkdir(parents=True)
        save_store(kind, fixtures / kind.name)
        save_answers(kind, fixtures)
    save_files(fixtures)


def save_store(kind: type[Database], folder: Path) -> None:
    with empty(kind) as database:
        (folder / "known.json").write_text(json.dumps(story.tell(database.box), indent=2) + "\n")
        if isinstance(database, Sqlite):
            database.box.json("--org acme remember --global --name unfinished 'An erasure that a reader holds up'")
            with transaction(database, "BEGIN"):
                assert database.box.json("--org acme forget --global unfinished --erase")["pending"]
        unused = {table for table in database.tables() if not database.query(f"SELECT 1 FROM {table} LIMIT 1")}
        assert unused <= MAY_BE_EMPTY[kind], f"story.py puts nothing in {unused - MAY_BE_EMPTY[kind]}"
        (folder / kind.file).write_bytes(gzip.compress(database.save(), mtime=0))


def save_answers(kind: type[Database], fixtures: Path) -> None:
    with released(kind, fixtures) as database, (fixtures / kind.name / "answers.jsonl").open("w") as answers:
        for command in story.PORTABLE_READS + story.STORE_READS:
            answer = {"command": command, "portable": command in story.PORTABLE_READS}
            print(json.dumps(answer | {"answer": database.box.json(command)}, separators=(",", ":")), file=answers)
        (fixtures / kind.name / "export.jsonl").write_text(database.box.text("export --all"), "utf-8")


def save_files(fixtures: Path) -> None:
    """What Lorebook writes beside its database."""
    with released(Sqlite, fixtures) as database:
        assert isinstance(database, Sqlite)
        box = database.box
        box.json(f"export --project shop --format markdown --output {box.root}/markdown")
        shutil.make_archive(str(fixtures / "markdown"), "zip", box.root / "markdown")
        for setting in ["context.budget 9000", "context.mute a,b", "models.small.budget 4000"]:
            box.json(f"config set {setting}")
        shutil.copy(box.home / "config.toml", fixtures)
        with transaction(database, "BEGIN IMMEDIATE"):
            payload = {"session_id": "late", "hook_event_name": "UserPromptSubmit", "prompt": "Spooled words"}
            box.text("hook claude-code --project shop", json.dumps(payload))
        [spooled] = (box.home / "spool").glob("*.json")
        shutil.copy(spooled, fixtures / "spool.json")
        with box.serve() as server:
            box.json(f"login {server.url}", json.loads((fixtures / "sqlite/known.json").read_text())["token"])
        shutil.copy(box.home / "login.json", fixtures)


@contextmanager
def transaction(database: Sqlite, begin: str) -> Iterator[None]:
    with closing(sqlite3.connect(database.path, isolation_level=None)) as connection:
        connection.execute(begin).execute("SELECT count(*) FROM memories").fetchall()
        yield


if __name__ == "__main__":
    main()
