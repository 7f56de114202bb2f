"""The commands, their flags and the settings, as the binary describes them."""

import re
from collections.abc import Iterator
from functools import cache

from build import ROOT
from facts import requires, type_of
from sandbox import Sandbox, sandbox

COMMANDS = r"Commands|\w+ commands"
FLAG = re.compile(r"(?:(-\w), )?(--[\w-]+)( <)?")


@cache
def helps() -> dict[str, str]:
    """Each command's help, by its words after `lorebook`."""
    with sandbox() as box:
        return dict(_walk(box, ""))


def leaves() -> set[str]:
    return {command for command, text in helps().items() if not _entries(text, COMMANDS)}


def facts() -> Iterator[str]:
    with sandbox() as box:
        # Only a completion script says which flags may be repeated. It gives each with its help.
        repeatable = re.findall(r"(?m)^'\*(--[\w-]+)=\[(.*)\]:", box.text("completions zsh").replace("\\", ""))
    for command, text in helps().items():
        subject = f"lorebook {command}".strip()
        usage = re.sub(r"\[[^]]*\]", "", text.split("Usage:")[1].splitlines()[0])
        needed = re.findall(r"(--[\w-]+) <[^>]*>|<[^>]*>", usage)
        yield requires(subject, [flag or f"#{needed[: place + 1].count('')}" for place, flag in enumerate(needed)])
        for place, entry in enumerate(_entries(text, "Arguments"), 1):
            yield from _details(f"{subject} #{place}", entry, "..." in entry.split()[0])
        for entry in _entries(text, "Options") + ([] if command else _entries(text, "Global options")):
            flag = FLAG.match(entry)
            assert flag, entry
            short, long, value = flag.groups()
            if long != "--help":
                repeats = any(name == long and _letters(about) in _letters(entry) for name, about in repeatable)
                yield from _details(f"{subject} {long}{' VALUE' if value else ''}", entry, repeats)
                yield from [f"{subject} {short} is {long}"] if short else []


def settings() -> Iterator[str]:
    with sandbox() as box:
        box.variables = {name: box.variables[name] for name in ["HOME", "LOREBOOK_HOME"]}
        entries = box.json("config list")["settings"]
    yield from (f"{entry['key']}: {type_of(entry['value'])}" for entry in entries)
    sources = "".join(path.read_text("utf-8") for path in ROOT.glob("crates/*/src/**/*.rs"))
    of_settings = {entry["key"].replace(".", "_").upper() for entry in entries}
    variables = set(re.findall(r'"LOREBOOK_((?!TEST_)[A-Z_]*[A-Z])"', sources)) - of_settings
    yield from (f"variable LOREBOOK_{name}" for name in variables)


def _walk(box: Sandbox, command: str) -> Iterator[tuple[str, str]]:
    text = box.text(f"{command} -h")
    yield command, text
    for name in (entry.split()[0] for entry in _entries(text, COMMANDS)):
        yield from _walk(box, f"{command} {name}".strip()) if name != "help" else []


def _entries(text: str, heading: str) -> list[str]:
    """The items under a heading, each on one line."""
    sections = "".join(re.findall(rf"(?m)^(?:{heading}):\n((?: .*\n)+)", text))
    items = re.split(r"(?m)^(?=  \S|      --)", sections)
    return [" ".join(item.split()) for item in items if item]


def _details(subject: str, entry: str, repeats: bool) -> Iterator[str]:
    yield subject
    yield from [f"{subject} repeats"] if repeats else []
    for words in re.findall(r"\[possible values: ([^]]*)\]", entry):
        yield from (f"{subject} takes {word}" for word in words.split(", "))
    yield from (f"{subject} reads {name}" for name in re.findall(r"\[env: (\w+)", entry))


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text)
