"""Replays recorded coding sessions through the hooks, and scores whether later sessions were told in time.

DATA holds NAME.jsonl.gz, with one event on each line, and NAME.lessons.jsonl. docs/benchmarks.md describes both.
No recorded command is run.
"""

import argparse
import gzip
import json
import os
import re
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any

from measure import MODELS, RELEASE, note, print_table

Json = dict[str, Any]
RECORDED_CHECKOUT = "/home/dev/project"
# A cue must match within this much of one item.
ITEM_CHARS = 600
SESSIONS_AFTER_A_STATEMENT = 5


@dataclass
class Heard:
    """What one session has been told."""

    ever: list[str] = field(default_factory=list)
    since_compaction: list[str] = field(default_factory=list)
    chars: int = 0

    def add(self, block: str) -> None:
        items = [item[:ITEM_CHARS] for item in re.split(r"\n(?=[-#<])", block)]
        self.ever += items
        self.since_compaction += items
        self.chars += len(block)


def teaches(items: list[str], lesson: Json) -> bool:
    return any(all(re.search(cue, item, re.IGNORECASE | re.DOTALL) for cue in lesson["cue"]) for item in items)


def read_events(recording: Path) -> list[Json]:
    return [json.loads(line) for line in gzip.decompress(recording.read_bytes()).splitlines()]


def payloads(event: Json) -> Iterator[Json]:
    """What Claude Code would send its hooks."""
    match event["event"]:
        case "prompt":
            yield {"hook_event_name": "UserPromptSubmit", "prompt": event["text"], "prompt_id": event["at"]}
        case "reply":
            yield {"hook_event_name": "Stop", "last_assistant_message": event["text"]}
        case "compact":
            yield {"hook_event_name": "SessionStart", "source": "compact"}
            yield {"hook_event_name": "PostCompact", "compact_summary": event["text"]}
        case "read" | "edit":
            tool = {"tool_name": event["event"].title(), "tool_input": {"file_path": event["path"]}}
            yield {"hook_event_name": "PostToolUse", **tool}
        case "command":
            tool = {"tool_name": "Bash", "tool_input": {"command": event["command"]}, "tool_use_id": event["at"]}
            if event["failed"]:
                yield {"hook_event_name": "PostToolUseFailure", "error": event["output"], **tool}
            else:
                yield {"hook_event_name": "PostToolUse", "tool_response": {"stdout": event["output"]}, **tool}


class Checkout:
    """An empty repository in a throwaway home."""

    def __init__(self, binary: Path, home: Path) -> None:
        self.binary, self.folder = binary, home / "project"
        # With no deadline and no job in the background, a run can be repeated.
        settings = {"LOREBOOK_JOBS_BACKGROUND": "false", "LOREBOOK_HOOK_DEADLINE_MS": "20000"}
        fetching = {name: value for name, value in os.environ.items() if name.startswith(("SSL_", "HF_"))}
        self.env = {"HOME": str(home), "LOREBOOK_MODELS": str(MODELS), **settings, **fetching}
        (self.folder / ".git").mkdir(parents=True)
        self.run("setup", "claude-code", "--yes")

    def run(self, *arguments: str, given: str = "") -> str:
        command = [str(self.binary), *arguments]
        return subprocess.check_output(command, input=given, env=self.env, cwd=self.folder, text=True)

    def move_to(self, event: Json) -> None:
        self.env["LOREBOOK_NOW"] = event["at"]
        (self.folder / ".git/HEAD").write_text(f"ref: refs/heads/{event['branch']}\n")

    def hook(self, session: str, payload: Json) -> str:
        sent = json.dumps({"session_id": session, "cwd": RECORDED_CHECKOUT, **payload})
        answer = self.run("hook", "claude-code", given=sent.replace(RECORDED_CHECKOUT, str(self.folder)))
        block: str = json.loads(answer or "{}").get("hookSpecificOutput", {}).get("additionalContext", "")
        return block.replace(str(self.folder), RECORDED_CHECKOUT)


def replay(checkout: Checkout, events: list[Json], lessons: list[Json]) -> list[str | float]:
    sessions: dict[str, Heard] = {}
    # For each lesson, the sessions in which it came up, and whether each had been told by then.
    was_told: dict[str, dict[str, bool]] = defaultdict(dict)
    sessions_before: dict[str, int] = {}
    for event in events:
        session = event["session"]
        checkout.move_to(event)
        if session not in sessions:
            checkout.run("maintain", "--due-only")
            sessions[session] = Heard()
            sessions[session].add(checkout.hook(session, {"hook_event_name": "SessionStart", "source": "startup"}))
        heard = sessions[session]
        for lesson in lessons:
            if event["at"] in lesson["at"] and event["event"] == (
                "command" if lesson["kind"] == "pitfall" else "prompt"
            ):
                was_told[lesson["id"]].setdefault(session, teaches(heard.since_compaction, lesson))
                sessions_before.setdefault(lesson["id"], len(sessions))
        if event["event"] == "compact":
            heard.since_compaction = []
        for payload in payloads(event):
            heard.add(checkout.hook(session, payload))

    shares: dict[str, list[float]] = defaultdict(list)
    for lesson in (lesson for lesson in lessons if lesson["id"] in was_told):
        later = list(sessions.values())[sessions_before[lesson["id"]] :][:SESSIONS_AFTER_A_STATEMENT]
        is_stated = lesson["kind"] == "stated"
        told = [teaches(one.ever, lesson) for one in later] if is_stated else [*was_told[lesson["id"]].values()][1:]
        shares[lesson["kind"]] += [fmean(told)] if told else []
    scores = [f"{100 * fmean(shares[kind]):.1f}" if shares[kind] else "" for kind in ("pitfall", "rule", "stated")]
    return [str(len(sessions)), *scores, fmean(heard.chars for heard in sessions.values())]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder of recorded projects")
    parser.add_argument("--binary", type=Path, default=RELEASE / "lorebook")
    args = parser.parse_args()
    recordings = sorted(args.data.glob("*.jsonl.gz"))
    if not recordings:
        parser.error(f"{args.data} has no NAME.jsonl.gz")
    rows = []
    for recording in recordings:
        name = recording.name.removesuffix(".jsonl.gz")
        note(f"Replaying {name}")
        events = read_events(recording)
        lessons = [json.loads(line) for line in (args.data / f"{name}.lessons.jsonl").read_bytes().splitlines()]
        with tempfile.TemporaryDirectory() as home:
            rows.append([name, *replay(Checkout(args.binary.resolve(), Path(home).resolve()), events, lessons)])
    print_table(["Project", "Sessions", "Pitfall", "Rule", "Stated", "Characters a session"], rows)


if __name__ == "__main__":
    main()
