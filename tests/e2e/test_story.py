"""One story in every real agent: save, fail and mend; then be told, and be warned, in the next session."""

import json

import pytest

from agents import Agent, ClaudeCode, Codex, CodexInCodeMode, Copilot, Desk, Gemini, OpenCode
from model import Call, Say, ScriptedModel

DEV = """#!/bin/sh
[ "$1" = check ] && echo "14 passed" || { echo "dev: unknown command '$1'" >&2; exit 2; }
"""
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
    desk.write("shop/dev", DEV)
    (desk.repo / "dev").chmod(0o755)
    wrong, right = agent.shell("./dev test"), agent.shell("./dev check")
    first = agent.ask("Start the app", save, wrong, right, Say("It starts now."))
    assert "kiln-7" not in json.dumps(first[0])
    assert "Saved m." in json.dumps(first[1][-1])
    assert desk.lorebook("list", "--kind", "fact")["memories"][0]["scope"] == "shop"

    [before] = agent.ask("Once more", Say("I see."))
    assert json.dumps(before).count("Deploys go through kiln-7") == 1
    assert json.dumps(before).count("use `./dev check`") == 1
    heard = captured(desk)
    assert {"Start the app", "It starts now.", "Once more", "I see."} <= set(heard)
    assert len(heard) == 5

    if history := HISTORIES.get(agent.name):
        desk.lorebook("import", str(desk.home / history))
        assert captured(desk) == heard
        elsewhere = ["--home", str(desk.home / "another store")]
        desk.env["LOREBOOK_EMBEDDING_MODEL"] = "none"
        desk.lorebook("import", str(desk.home / history), *elsewhere)
        assert captured(desk, *elsewhere) == heard


def test_work_begun_in_claude_code_survives_a_compaction_and_is_picked_up_in_codex(
    desk: Desk, model: ScriptedModel
) -> None:
    claude, codex = ClaudeCode(desk, model), Codex(desk, model)
    desk.lorebook("setup", "claude-code", "codex", "--yes")
    write = Call("Write", {"file_path": str(desk.repo / "coupons.ts"), "content": "export {}"})
    outcome = Say("Coupons are taken off before tax, because invoices show net prices.")
    claude.ask("Add coupon codes to the checkout page. Don't change the tax tables.", write, outcome)
    claude.ask("/compact", Say("<summary>We worked on the shop.</summary>"), resume=True)

    [compacted] = claude.ask("go on", Say("Ready."), resume=True)
    assert 'The user said: \\"Don\'t change the tax tables.\\". Changed: coupons.ts.' in json.dumps(compacted)

    [elsewhere] = codex.ask("continue where we left off", Say("Ready."))
    for part in ["Add coupon codes to the checkout page", "before tax", "coupons.ts", "We worked on the shop."]:
        assert part in json.dumps(elsewhere)
