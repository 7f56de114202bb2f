"""Each interface that the reference pages show has everything that `released` lists, and nothing that it does not."""

import os
import unittest
from collections.abc import Iterable
from pathlib import Path

from facts import broken, requires
from surfaces import commands, server

RECORD = os.environ.get("RECORD")


class Interfaces(unittest.TestCase):
    def check(self, name: str, facts: Iterable[str]) -> None:
        path = Path(__file__).with_name("released") / f"{name}.txt"
        current = set(facts)
        released = set() if RECORD == "rewrite" else set(path.read_text("utf-8").splitlines())
        if gone := broken(released, current):
            self.fail(f"This breaks what released/{path.name} promises:\n  " + "\n  ".join(gone))
        if RECORD:
            path.write_text("".join(f"{fact}\n" for fact in sorted(current)), "utf-8")
        elif new := sorted(current - released):
            self.fail("These are new. To promise them, run `tests/compatibility/run update`:\n  " + "\n  ".join(new))

    def test_commands(self) -> None:
        self.check("commands", commands.facts())

    def test_settings(self) -> None:
        self.check("settings", commands.settings())

    def test_http(self) -> None:
        self.check("http", server.http())

    def test_errors(self) -> None:
        self.check("errors", server.errors())

    def test_mcp(self) -> None:
        self.check("mcp", server.mcp())


class Rules(unittest.TestCase):
    def test_requiring_more_is_a_break_and_requiring_less_is_not(self) -> None:
        none, one, two = ({requires("save", names)} for names in ["", "a", "ab"])
        self.assertEqual([broken(two, one), broken(one, none)], [[], []])
        self.assertEqual([broken(one, two), broken(none, one)], [["save requires a"], ["save requires nothing"]])
