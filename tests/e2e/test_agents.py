"""What the model is sent by real agents, after a real `lorebook setup`."""

import json
from typing import Any

import pytest

from agents import Agent, ClaudeCode, Codex, Desk, Gemini
from model import Say, ScriptedModel

every_agent = pytest.mark.parametrize("kind", [ClaudeCode, Codex, Gemini])


@pytest.fixture
def agent(kind: type[Agent], desk: Desk, model: ScriptedModel) -> Agent:
    agent = kind(desk, model)
    desk.lorebook("setup", agent.name, "--yes")
    return agent


def text(messages: Any) -> str:
    return json.dumps(messages, ensure_ascii=False)


def as_cached(value: Any) -> Any:
    """A conversation as the prompt cache sees it: without the marker that a host moves to its last message."""
    if isinstance(value, list):
        return [as_cached(item) for item in value]
    if not isinstance(value, dict):
        return value
    if isinstance(value.get("content"), str) and "role" in value:
        value = value | {"content": [{"type": "text", "text": value["content"]}]}
    return {key: as_cached(item) for key, item in value.items() if key != "cache_control"}


@pytest.mark.parametrize("kind", [ClaudeCode, Codex])
def test_a_memory_saved_from_outside_is_appended_at_the_next_turn(agent: Agent, desk: Desk) -> None:
    desk.lorebook("remember", "Indent with tabs")
    [first] = agent.ask("Good morning")
    desk.lorebook("remember", "Releases are cut on Tuesdays")
    [second] = agent.ask("Go on", resume=True)
    [third] = agent.ask("Thanks", resume=True)

    assert as_cached(second[: len(first)]) == as_cached(first)
    assert as_cached(third[: len(second)]) == as_cached(second)
    assert "Releases are cut on Tuesdays" in text(second[len(first) :])
    assert text(third).count("Indent with tabs") == 1
    assert text(third).count("Releases are cut on Tuesdays") == 1


@pytest.mark.parametrize("kind", [Gemini])
def test_a_resumed_session_that_lost_its_block_gets_it_again(agent: Agent, desk: Desk) -> None:
    desk.lorebook("remember", "Indent with tabs")
    agent.ask("Good morning")
    [resumed] = agent.ask("Go on", resume=True)
    assert text(resumed).count("Indent with tabs") == 1


@pytest.mark.parametrize("kind", [ClaudeCode])
def test_the_block_returns_after_compaction(agent: Agent, desk: Desk) -> None:
    desk.lorebook("remember", "Indent with tabs")
    agent.ask("Good morning")
    agent.ask("/compact", Say("<summary>We said hello.</summary>"), resume=True)
    [after] = agent.ask("Go on", resume=True)
    assert "We said hello." in text(after)
    assert text(after).count("Indent with tabs") == 1


@every_agent
def test_turns_and_corrections_are_captured_without_private_text(agent: Agent, desk: Desk) -> None:
    desk.lorebook("remember", "Indent with tabs")
    agent.ask("Add settings<private> for my tax return</private>", Say("I made settings.toml."))
    agent.ask("No, we keep settings in config/app.toml", Say("Moved."), resume=True)

    turns = desk.lorebook("list", "--kind", "turn")["memories"]
    assert [turn["content"] for turn in reversed(turns)] == [
        "Add settings",
        "I made settings.toml.",
        "No, we keep settings in config/app.toml",
        "Moved.",
    ]
    [correction] = desk.lorebook("list", "--kind", "correction")["memories"]
    assert correction["provenance"]["corrects"] == turns[2]["id"]


@pytest.mark.parametrize("kind", [ClaudeCode, Codex])
def test_the_host_cuts_nothing_from_a_full_block(agent: Agent, desk: Desk) -> None:
    notes = [{"content": f"Note {number}: " + "窯🔥 " * 100, "load": "always"} for number in range(190)]
    desk.write("notes.jsonl", "\n".join(map(json.dumps, notes)))
    desk.lorebook("import", str(desk.home / "notes.jsonl"))
    desk.lorebook("remember", "Never push to main", "--pin")

    [first] = agent.ask("Good morning")
    [session] = desk.lorebook("session", "list")["sessions"]
    sent = desk.lorebook("session", "show", session["id"])["deliveries"][0]["included"]
    assert "Never push to main" in text(first)
    assert text(first).count("窯🔥") == 100 * (len(sent) - 1) > 0
    assert f"{191 - len(sent)} more memories" in text(first)
