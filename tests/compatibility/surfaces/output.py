"""The JSON that each command really prints, in a tour of the first format's store."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import story
from databases import FORMATS, Sqlite, released
from facts import type_of
from sandbox import Sandbox
from surfaces.commands import leaves

# Their keys are data, or in the case of `signals` may change with the ranking.
MAPS = {"metadata", "overlays", "signals", "counts", "totals", "result"}
# They speak their hosts' protocols.
NOT_JSON = {"hook", "mcp"}


def facts() -> Iterator[str]:
    with released(Sqlite, FORMATS[0]) as database:
        tour = Tour(database.box.inside("desk"), leaves())
        for part in _reading, _writing, _judging, _moving, _administering, _installing:
            part(tour)
    untoured = leaves() - NOT_JSON - tour.visited
    assert not untoured, f"Add these commands to the tour in {__file__}: {sorted(untoured)}"
    for path, types in tour.types.items():
        yield from (f"{path}: {name}" for name in types - {"?"} or types)


class Tour:
    def __init__(self, box: Sandbox, commands: set[str]) -> None:
        self.box, self._commands = box, commands
        self.visited: set[str] = set()
        self.types: dict[str, set[str]] = defaultdict(set)

    def __call__(self, line: str, stdin: str = "", *, status: int = 0, mode: str = "") -> Any:
        """Runs a command line. `mode` names a form of the command that prints something else."""
        done = self.box.run(f"--json {line}", stdin)
        assert done.returncode == status, f"lorebook {line} exits {done.returncode}: {done.stdout}{done.stderr}"
        command = next(command for command in self._commands if f"{line} ".startswith(f"{command} "))
        answer = json.loads(done.stdout)
        self.note(command, answer, mode)
        return answer

    def note(self, command: str, answer: Any, mode: str = "") -> None:
        self.visited.add(command)
        self._note(f"{command} {mode}".strip() + " > ", answer)

    def _note(self, prefix: str, fields: dict[str, Any]) -> None:
        for key, value in fields.items():
            self._note_value(prefix + key, value, key in MAPS)

    def _note_value(self, path: str, value: Any, is_map: bool) -> None:
        self.types[path].add(type_of(value))
        if isinstance(value, dict) and not is_map:
            self._note(f"{path}.", value)
        for item in value if isinstance(value, list) else []:
            self._note_value(f"{path}[]", item, is_map)


def _reading(tour: Tour) -> None:
    tour("project link shop")
    for line in [*story.PORTABLE_READS, "review --all", "activity", "list --limit 1", "show indent retry"]:
        tour(line)
    for line in ["why indent --session monday", "why expired", "status --model qwen3-8b", "insights suggest"]:
        tour(line)
    tour("recall 'kiln code' --explain")
    tour("recall --batch", '{"query": "kiln code"}', mode="--batch")
    tour("context --session tour --model gpt-5 --mute answers --preload retry --prompt 'What is the kiln code?'")
    tour("context --session chat --messages -", '[{"role": "user", "content": "Hello"}]')
    tour("show missing", status=1, mode="(refused)")


def _writing(tour: Tour) -> None:
    tour("remember --name tour --description 'A tour' --tag a --session tour 'The tour starts here'")
    tour("remember 'It is said that The tour starts over here'")
    for line in ["edit tour --content 'The tour starts over here'", "confirm tour", "forget tour", "restore tour"]:
        tour(line)
    tour("consolidate --delete tour --save 'The tour is over'")
    tour("undo")
    tour("forget tour --erase")
    for command in "confirm", "forget":
        tour(f"{command} freeze small-models", mode="(several)")


def _judging(tour: Tour) -> None:
    tour("insights run")
    insight = tour("insights list --type recurring_error")["insights"][0]["id"]
    for verb in ["show {}", "feedback {} unhelpful --comment No", "dismiss {}", "restore {}", "apply {} --yes"]:
        tour(f"insights {verb.format(insight)}")
    tour(f"insights restore {insight}")
    tour(f"insights apply {insight} --to memory --yes", mode="--to memory")
    pair = tour("review --type conflict")["items"][0]["id"]
    tour(f"review --supersede {pair}", mode="--supersede")
    tour("review --confirm expired", mode="--confirm")
    tour("import -", '{"content": "Said twice", "ref": "1"}\n{"content": "Said twice", "ref": "2"}')
    tour.note("maintain", tour.box.with_model().json("maintain"))


def _moving(tour: Tour) -> None:
    tour("import -", '{"content": "Imported"}\n{"content": ""}\n', status=1)
    tour("export --output shop.jsonl")
    tour("export --format markdown --output notes")
    backup = tour("backup")["backup"]["path"]
    tour("backup --list", mode="--list")
    tour(f"backup --restore {backup}", mode="--restore")
    for line in ["create tour --key tour", "rename tour trip", "delete trip"]:
        tour(f"project {line}")


def _administering(tour: Tour) -> None:
    for line in ["org create other", "org list", "user add bo", "user list", "user remove bo --erase", "token link"]:
        tour(line)
    token = tour("token create tour --projects shop --expires 1d --rate-limit 600")["token"]
    tour("token list")
    with tour.box.serve() as server:
        tour.note("serve", server.announced)
        tour(f"login {server.url}", token)
        tour("whoami")
        tour("logout")
    tour("token revoke tour")


def _installing(tour: Tour) -> None:
    for line in ["set context.budget 9000", "get context.budget", "list", "unset context.budget"]:
        tour(f"config {line}")
    for line in ["setup claude-code codex --yes --no-model", "doctor", "doctor --repair", "completions bash", "demo"]:
        tour(line)
