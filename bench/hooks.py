"""How long each kind of hook takes, from start to exit, beside starting the program. Builds take turns."""

import argparse
import json
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from corpus import Corpus, as_turns
from measure import MODELS, RELEASE, interleaved_ms, parser, print_machine, print_table, require

MEMORIES = 2_000
ROUNDS = 200

Payload = Callable[[int], dict[str, object]]


class Build:
    """One binary, with a home and a store of its own."""

    def __init__(self, binary: Path, home: Path, texts: list[str]) -> None:
        self.binary, self.home, self.folder = binary, home, home / "shop"
        self.environment = {"HOME": str(home), "LOREBOOK_HOME": str(home / "store"), "LOREBOOK_MODELS": str(MODELS)}
        self.environment |= {"LOREBOOK_JOBS_BACKGROUND": "false", "LOREBOOK_HOOK_DEADLINE_MS": "60000"}
        (self.folder / ".git").mkdir(parents=True)
        self.run("import", "-", given="".join(json.dumps(turn) + "\n" for turn in as_turns(texts, 0)))
        self.hook(lambda _: {"hook_event_name": "SessionStart", "source": "startup"}, 0)

    def run(self, *arguments: str, given: str = "") -> None:
        command = [str(self.binary), *arguments]
        subprocess.check_output(command, input=given, env=self.environment, cwd=self.folder, text=True)

    def hook(self, payload: Payload | None, number: int) -> None:
        if payload is None:
            return self.run("--version")
        place = {"session_id": "timed", "cwd": str(self.folder), "prompt_id": str(number), "tool_use_id": str(number)}
        self.run("hook", "claude-code", given=json.dumps(place | payload(number)))

    def check(self) -> None:
        """A hook exits 0 whatever happens, and leaves any failure here."""
        log = json.loads((self.home / "store/hooks/claude-code.json").read_text())
        require(not log["failure"], log)


def tool(name: str, **given: str) -> dict[str, object]:
    return {"hook_event_name": "PostToolUse", "tool_name": name, "tool_input": given, "tool_response": {}}


def arguments() -> argparse.Namespace:
    options = parser(__doc__)
    options.add_argument("--against", type=Path, help="another build, such as the last release")
    return options.parse_args()


def main() -> None:
    options = arguments()
    texts = Corpus.load(options.data).texts(MEMORIES + ROUNDS)
    rows: dict[str, Payload | None] = {
        "`lorebook --version`": None,
        "A command that only looks": lambda number: tool("Bash", command=f"ls src/{number}"),
        "A file with no memory is read": lambda number: tool("Read", file_path=f"src/{number}.rs"),
        "A file with no memory is edited": lambda number: tool("Edit", file_path=f"src/{number}.rs"),
        "A prompt": lambda number: {"hook_event_name": "UserPromptSubmit", "prompt": texts[MEMORIES + number]},
    }
    binaries = {"This build, ms": RELEASE / "lorebook"}
    if options.against:
        binaries["The other, ms"] = options.against.resolve()
    print_machine()
    with tempfile.TemporaryDirectory() as scratch:
        builds = [Build(binary, Path(scratch, name), texts[:MEMORIES]) for name, binary in binaries.items()]
        times = {
            name: interleaved_ms([partial(build.hook, payload) for build in builds], range(ROUNDS))
            for name, payload in rows.items()
        }
        for build in builds:
            build.check()
    print_table(["Hook", *binaries], [[name, *medians] for name, medians in times.items()])


if __name__ == "__main__":
    main()
