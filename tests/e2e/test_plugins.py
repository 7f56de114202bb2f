"""The plugins, installed from this repository by each agent's own command."""

import json
from pathlib import Path

import pytest

from agents import BINARY, Agent, ClaudeCode, Codex, Desk, Gemini
from model import ScriptedModel

ROOT = Path(__file__).parents[2]


def install(agent: Agent) -> None:
    program = agent.command("", resume=False)[: 2 if isinstance(agent, ClaudeCode) else 1]
    if isinstance(agent, Codex):
        config = agent.desk.home / ".codex/config.toml"
        config.write_text(config.read_text().replace("plugins = false", "plugins = true"))
    if isinstance(agent, Gemini):
        trusted = {str(folder): "TRUST_FOLDER" for folder in [agent.desk.repo, ROOT]}
        agent.desk.write(".gemini/trustedFolders.json", json.dumps(trusted))
        agent.desk.run(*program, "extensions", "install", ROOT / "plugins/gemini", "--consent", env=agent.env)
        return
    agent.desk.run(*program, "plugin", "marketplace", "add", ROOT, env=agent.env)
    verb = "add" if isinstance(agent, Codex) else "install"
    agent.desk.run(*program, "plugin", verb, "lorebook@lorebook", env=agent.env)


@pytest.mark.parametrize("kind", [ClaudeCode, Codex, Gemini])
def test_a_plugin_works_once_without_the_binary_with_it_and_beside_setup(
    kind: type[Agent], desk: Desk, model: ScriptedModel
) -> None:
    agent = kind(desk, model)
    install(agent)
    desk.lorebook("remember", "Indent with tabs")

    [without] = agent.ask("Good morning")
    assert "Indent with tabs" not in json.dumps(without)
    assert (desk.home / f".local/state/lorebook/told-{agent.name}").exists()

    def is_told_and_has_tools_once() -> None:
        [told] = agent.ask("Good morning")
        assert json.dumps(told).count("Indent with tabs") == 1
        assert json.dumps(model.requests[-1]).count("Search memories and past conversations") == 1

    # Claude Code does not try a server again for a while after it has failed to start.
    (desk.home / ".claude/mcp-needs-auth-cache.json").unlink(missing_ok=True)
    desk.env["PATH"] = f"{Path(BINARY).parent}:{desk.env['PATH']}"
    is_told_and_has_tools_once()
    desk.lorebook("setup", agent.name, "--yes", "--no-import")
    is_told_and_has_tools_once()
