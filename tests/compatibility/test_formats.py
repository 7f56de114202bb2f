"""What each released format stored opens whole, on both databases."""

import json
import shutil
import unittest
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import story
from databases import FORMATS, Database, Postgres, Sqlite, empty, released
from sandbox import Sandbox

# An insight's wording is made when it is read, and may be improved.
WORDING = {"title", "instruction", "section"}


def lost(old: Any, new: Any, path: str = "") -> Iterator[str]:
    """Where `new` no longer says what `old` did. It may say more."""
    if isinstance(old, dict) and isinstance(new, dict):
        if "provenance" in new and "provenance" not in old:
            # Format 1 kept it in the metadata, and its answers also showed how a file was last read.
            hidden = {
                key: value for key, value in old.get("metadata", {}).items() if key == "synced" and "usage" not in old
            }
            new = new | {"metadata": hidden | new.get("metadata", {}) | new["provenance"]}
        for key in old.keys() - (WORDING if "impact" in old else set()):
            yield from lost(old[key], new[key], f"{path}.{key}") if key in new else [f"{path}.{key} has gone"]
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from lost(*pair, f"{path}[{index}]")
    elif old != new and not (isinstance(old, float) and isinstance(new, float) and abs(old - new) < 1e-9):
        yield f"{path} was {str(old)[:200]} and is {str(new)[:200]}"


def records(text: str) -> list[Any]:
    return [json.loads(line) for line in text.splitlines()]


def on_each_store(test: Callable[[Any, Database, Path], None]) -> Callable[[unittest.TestCase], None]:
    """Runs a test on a copy of every format's store, in each database, with the folder of that fixture."""

    def run(self: unittest.TestCase) -> None:
        for fixtures in FORMATS:
            for kind in Sqlite, Postgres:
                with self.subTest(f"{fixtures.name} on {kind.name}"), released(kind, fixtures) as database:
                    test(self, database, fixtures / kind.name)

    return run


class Formats(unittest.TestCase):
    maxDiff = None

    def assert_reads_back(self, box: Sandbox, fixture: Path, *, only_portable: bool) -> None:
        for asked in records((fixture / "answers.jsonl").read_text()):
            if asked["portable"] or not only_portable:
                answer = box.json(asked["command"])
                if asked["command"] == "activity":
                    # A release may add a job.
                    known = {job["job"] for job in asked["answer"]["jobs"]}
                    answer["jobs"] = [job for job in answer["jobs"] if job["job"] in known]
                if asked["command"] == "token list" and fixture.parent.name == "format-1":
                    # Format 1 stored the browsers' logins, and did not list them.
                    answer["tokens"] = [token for token in answer["tokens"] if token["name"] != "browser"]
                for change in asked["answer"].get("changes", []) if only_portable else []:
                    # An export has only the id of a project that a link removed, and not its name.
                    for memory in change["memories"] if change["action"] == "link" else []:
                        del memory["before"]["scope"]
                self.assertEqual(list(lost(asked["answer"], answer)), [], asked["command"])
        _header, *old = records((fixture / "export.jsonl").read_text("utf-8"))
        types = {record["type"] for record in old}
        new = [record for record in records(box.text("export --all")) if record["type"] in types]
        self.assertEqual(list(lost(old, new)), [], "export --all")

    def assert_recalls(self, box: Sandbox, query: str, content: str) -> None:
        answer = box.json(f"recall --peek --project shop '{query}'")
        self.assertIn(content, [match["content"] for match in answer["results"][:3]])

    def test_the_current_format_has_fixtures(self) -> None:
        with empty(Sqlite) as database:
            database.box.json("status")
            self.assertEqual({path.name for path in FORMATS}, {f"format-{n + 1}" for n in range(database.version())})

    @on_each_store
    def test_a_store_opens_whole_and_with_the_schema_of_a_new_one(self, database: Database, fixture: Path) -> None:
        self.assert_reads_back(database.box, fixture, only_portable=False)
        self.assert_recalls(database.box, "kiln code", "The kiln code is 71")
        with empty(type(database)) as new:
            new.box.json("status")
            self.assertEqual(database.schema(), new.schema(), "A released migration has changed. Add one instead.")

    def test_an_export_is_restored_whole_into_either_database(self) -> None:
        for fixtures in FORMATS:
            for kind in Sqlite, Postgres:
                with self.subTest(f"{fixtures.name} into {kind.name}"), empty(kind) as database:
                    self.assertEqual(database.box.json(f"import {fixtures}/sqlite/export.jsonl")["refused"], [])
                    self.assert_reads_back(database.box, fixtures / "sqlite", only_portable=True)

    def test_a_backup_is_restored_whole(self) -> None:
        for fixtures in FORMATS:
            with self.subTest(fixtures.name), released(Sqlite, fixtures) as backup, empty(Sqlite) as database:
                database.box.json(f"backup --restore {backup.box.home}/lorebook.db")
                self.assert_reads_back(database.box, fixtures / "sqlite", only_portable=False)

    @on_each_store
    def test_stored_digests_still_match(self, database: Database, fixture: Path) -> None:
        known, box = json.loads((fixture / "known.json").read_text()), database.box
        with box.serve() as server:
            replayed = json.loads(server.send(known["token"], "/v1/remember", story.SENT_ONCE, key="once"))
        self.assertEqual(replayed["memory"]["id"], known["sent_once"])
        self.assertFalse(box.json(f"remember --project shop '{story.REPEATED}'")["created"])
        self.assertFalse(box.json(f"project create --key '{story.KEYED}'")["created"])
        for source in json.dumps({"content": story.ERASED}), story.HISTORY.read_text("utf-8"), known["transcript"]:
            report = box.json("import - --project shop", source)
            self.assertEqual((report["imported"], report["unchanged"] > 0), (0, True), source[:80])

    @on_each_store
    def test_what_was_under_way_carries_on(self, database: Database, _: Path) -> None:
        box = database.box.with_model()
        self.assertNotEqual(box.json("context --session monday")["kind"], "opening")
        box.text("hook claude-code --project shop", json.dumps(story.REPLY_AFTER_UPGRADE))
        [session] = [one for one in box.json("session list --project shop")["sessions"] if one["id"] == "hooked"]
        self.assertEqual((session["title"], session["outcome"]), ("Fire the kiln", "It is at cone 10 now."))

        [link] = [change for change in box.json("history --all --limit 1000")["changes"] if change["action"] == "link"]
        box.json(f"undo {link['id']} --project shop")
        self.assertEqual(box.json("list --project clone")["memories"][0]["content"], "Saved before the link")

        box.json("maintain")
        queued = [memory["content"] for item in box.json("review --all")["items"] for memory in item["memories"]]
        self.assertEqual(("Parcels leave at 5 pm" in queued, story.CONFLICT[0] in queued), (True, False))
        active = [insight["type"] for insight in box.json("insights list --all")["insights"]]
        self.assertEqual(("recurring_error" in active, "decision_pattern" in active), (True, False))

    @on_each_store
    def test_capture_switches_stay_in_force(self, database: Database, _: Path) -> None:
        box = database.box

        def prompt(project: str, session: str, text: str) -> None:
            payload = {"session_id": session, "hook_event_name": "UserPromptSubmit", "prompt": text}
            box.text(f"hook claude-code --project {project}", json.dumps(payload))

        # The first round may meet a store that has not been upgraded yet.
        for _round in range(2):
            prompt("quiet", "new", "offrecord in a project")
            prompt("shop", "muted", "offrecord in a session")
            box.json("status")
        box.json("project delete quiet --erase")
        box.json("project create quiet")
        prompt("quiet", "later", "offrecord after an erasure")
        prompt("shop", "open", "onrecord")
        stored = box.text("export --all")
        self.assertEqual(("offrecord" in stored, "onrecord" in stored), (False, True))

    @on_each_store
    def test_derived_data_with_an_old_label_is_rebuilt(self, database: Database, _: Path) -> None:
        box = database.box.with_model()
        box.json("status")
        unreadable = "x'ff'" if isinstance(database, Sqlite) else r"'\xff'"
        for table, column in [("postings", "list"), ("doc_blocks", "docs"), ("vectors", "packed")]:
            database.query(f"UPDATE {table} SET {column} = {unreadable}")
        database.query("UPDATE shelves SET analyser = 0, vector_label = 'an older model'")
        # A hook has no time to rebuild, and must still deliver.
        prompt = {"session_id": "new", "hook_event_name": "UserPromptSubmit", "prompt": "What is the kiln code?"}
        told = json.loads(box.text("hook claude-code --project shop", json.dumps(prompt)))
        self.assertIn("No deploys until April", told["hookSpecificOutput"]["additionalContext"])
        self.assert_recalls(database.box, "stoneware", "We are low on stoneware")
        self.assert_recalls(box, "indentation characters in golang", "Indent Go and Make with tabs")
        box.json("maintain --job embed")
        self.assertEqual(box.json("status")["unembedded"], 0)

    def test_the_files_beside_a_store_are_still_read(self) -> None:
        for fixtures in FORMATS:
            with self.subTest(fixtures.name), released(Sqlite, fixtures) as database:
                box = database.box
                shutil.copy(fixtures / "config.toml", box.home)
                budget = box.json("context --model qwen3-8b")["settings"]["budget"]
                self.assertEqual((budget["value"], box.json("status")["budget"]), (4000, 9000))

                (box.home / "spool").mkdir()
                shutil.copy(fixtures / "spool.json", box.home / "spool")
                self.assertEqual(box.json("list --project shop")["memories"][0]["content"], "Spooled words")
                self.assertEqual(len(box.json("session show late")["deliveries"]), 1)

                shutil.unpack_archive(fixtures / "markdown.zip", box.root / "notes")
                report = box.json(f"import {box.root}/notes --project shop")
                self.assertEqual((report["imported"], report["updated"], report["unchanged"] > 0), (0, 0, True))

                with box.serve() as server:
                    login = json.loads((fixtures / "login.json").read_text()) | {"url": server.url}
                    (box.home / "login.json").write_text(json.dumps(login))
                    self.assertEqual(box.json("whoami")["user"], "ana")
