"""The distil job, with the real Claude Code as its way to the scripted model."""

import json
import shlex

import pytest

from agents import PACKAGES, ClaudeCode, Desk
from model import Json, Say, ScriptedModel, Step

RULE = "Test against the real database, not a mock."


def test_claude_code_distils_with_no_tools_hooks_or_instructions(
    desk: Desk, model: ScriptedModel, monkeypatch: pytest.MonkeyPatch
) -> None:
    agent = ClaudeCode(desk, model)
    desk.lorebook("setup", agent.name, "--yes")
    settings = json.loads((desk.home / ".claude/settings.json").read_text())
    own_hook = {"type": "command", "command": 'echo >> "$HOME/prompts"'}
    settings["hooks"]["UserPromptSubmit"].append({"hooks": [own_hook]})
    desk.write(".claude/settings.json", json.dumps(settings))
    desk.write(".claude/CLAUDE.md", "Always answer in verse.")
    agent.ask("Add a test for refunds", Say("The refund test runs on a stand-in for the database."))
    [conversation] = agent.ask("Why are you mocking the database?", Say("It is real now."), resume=True)
    assert "in verse" in json.dumps(conversation)

    wrapper = PACKAGES / "@anthropic-ai/claude-code/cli-wrapper.cjs"
    desk.write("claude", f'#!/bin/sh\nexec node {shlex.quote(str(wrapper))} "$@"\n')
    (desk.home / "claude").chmod(0o755)
    chosen = {"provider": "claude-code", "model": "haiku", "program": str(desk.home / "claude"), "idle_minutes": "0"}
    for key, value in chosen.items():
        desk.lorebook("config", "set", f"distil.{key}", value)
    requests: list[Json] = []

    def answer(request: Json) -> Step:
        requests.append(request)
        operation = {"op": "add", "kind": "rule", "text": RULE, "session": 1, "quote": "mocking the database"}
        return Say(json.dumps({"operations": [operation]}))

    # A job that a hook starts has the session's environment.
    desk.env |= agent.env | {"CLAUDECODE": "1"}
    with monkeypatch.context() as patch:
        patch.setattr(model, "answer", answer)
        [run] = desk.lorebook("maintain", "--job", "distil")["jobs"]
    del desk.env["CLAUDECODE"]

    assert run["counts"] == {"read": 1, "added": 1, "tokens": 15}, run
    [request] = requests
    assert not request.get("tools")
    assert "haiku" in request["model"] and request["max_tokens"] == 4000
    assert "long-term memory of a coding agent" in json.dumps(request["system"])
    assert "Why are you mocking" in json.dumps(request["messages"])
    assert "in verse" not in json.dumps(request) and "<lorebook" not in json.dumps(request)
    assert (desk.home / "prompts").read_text() == "\n\n"
    assert len(list(desk.home.glob(".claude/projects/*/*.jsonl"))) == 1
    assert len(desk.lorebook("session", "list", "--all")["sessions"]) == 1

    [first] = agent.ask("Good morning")
    assert RULE in json.dumps(first)
