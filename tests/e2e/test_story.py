"""One story in every real agent: save, fail and mend; then be told, and be warned, in the next session."""

import json

import pytest

from agents import Agent, ClaudeCode, Codex, CodexInCodeMode, Copilot, Desk, Gemini, OpenCode
from model import Say, ScriptedModel

HISTORIES = {"codex": ".codex", "gemini": ".gemini", "opencode": ".local/share/opencode"}


def captured(desk: Desk, *flags: str) -> list[str]:
    kinds = [desk.lorebook("list", "--kind", kind, *flags)["memories"] for kind in ["turn", "error"]]
    return sorted(memory["content"] for memories in kinds for memory in memories)


@pytest.mark.parametrize("kind", [ClaudeCode, Codex, CodexInCodeMode, Gemini, OpenCode, Copilot])
def test_what_one_session_saves_and_mends_reaches_the_next(kind: type[Agent], desk: Desk, model: ScriptedModel) -> None:
    agent = kind(desk, model)
    # Copilot CLI runs VS Code's hooks as well as its own.
    desk.lorebook("setup", agent.name, "vscode", "--yes")
    save = agent.tool("save", content="Deploys go through kiln-7")
    read, mend = agent.shell("cat glaze.toml"), agent.shell("touch glaze.toml")
    first = agent.ask("Start the app", save, read, mend, read, Say("It starts now."))
    assert "kiln-7" not in json.dumps(first[0])
    assert "Saved m." in json.dumps(first[1][-1])
    assert "Likely fix" not in json.dumps(first)
    assert desk.lorebook("list", "--kind", "fact")["memories"][0]["scope"] == "shop"

    (desk.repo / "glaze.toml").unlink()
    before, after = agent.ask("Once more", read, Say("I see."))
    assert json.dumps(before).count("Deploys go through kiln-7") == 1
    assert json.dumps(after[len(before) :]).count("Likely fix: ran `touch glaze.toml`") == 1
    heard = captured(desk)
    assert {"Start the app", "It starts now.", "Once more", "I see."} <= set(heard)
    assert len(heard) == 6

    if history := HISTORIES.get(agent.name):
        desk.lorebook("import", str(desk.home / history))
        assert captured(desk) == heard
        elsewhere = ["--home", str(desk.home / "another store")]
        desk.env["LOREBOOK_EMBEDDING_MODEL"] = "none"
        desk.lorebook("import", str(desk.home / history), *elsewhere)
        assert captured(desk, *elsewhere) == heard
