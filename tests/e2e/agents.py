"""The real agent CLIs, each pointed at the scripted model from a throwaway home."""

import json
import os
import platform
import subprocess
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

from model import Call, Json, Script, ScriptedModel, Step

BINARY = os.environ["E2E_BINARY"]
PACKAGES = Path(os.environ["E2E_TOOLS"]) / "node_modules"
CHIP = "arm64" if platform.machine() == "aarch64" else "x64"


class Desk:
    """A new user's home folder, with one git repository in it."""

    def __init__(self, root: Path) -> None:
        self.home = root / "home of dev"
        self.repo = self.home / "shop"
        self.repo.mkdir(parents=True)
        self.env = {"HOME": str(self.home), "PATH": os.environ["PATH"], "LANG": "C.UTF-8", "SHELL": "/bin/bash"}
        self.run("git", "init", "--quiet")

    def run(self, *command: str | Path, env: dict[str, str] | None = None) -> str:
        env = self.env | (env or {})
        done = subprocess.run(
            command, cwd=self.repo, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=600
        )
        assert done.returncode == 0, f"{command} failed:\n{done.stdout}\n{done.stderr}"
        return done.stdout

    def lorebook(self, *arguments: str) -> Any:
        return json.loads(self.run(BINARY, "--json", *arguments))

    def write(self, path: str, text: str) -> None:
        (self.home / path).parent.mkdir(parents=True, exist_ok=True)
        (self.home / path).write_text(text)


class Agent(ABC):
    name: str
    conversation: str
    """The key of the messages in a request."""

    def __init__(self, desk: Desk, model: ScriptedModel) -> None:
        self.desk = desk
        self.model = model
        self.env = self.configure()

    def ask(self, prompt: str, *script: Step, resume: bool = False) -> list[list[Json]]:
        """Runs one turn in which the model does as `script` says. Gives the conversation in each of its requests."""
        first = len(self.model.requests)
        self.model.script.extend(script)
        self.desk.run(*self.command(prompt, resume), env=self.env)
        assert not self.model.script, "the turn ended before the script did"
        return [request[self.conversation] for request in self.model.requests[first:]]

    @abstractmethod
    def configure(self) -> dict[str, str]:
        """Points the agent at the model, and gives the variables that this takes."""

    @abstractmethod
    def command(self, prompt: str, resume: bool) -> list[str | Path]: ...

    @abstractmethod
    def shell(self, command: str) -> Call: ...

    @abstractmethod
    def tool(self, tool: str, **arguments: Any) -> Call: ...


class ClaudeCode(Agent):
    name = "claude-code"
    conversation = "messages"

    def command(self, prompt: str, resume: bool) -> list[str | Path]:
        program: list[str | Path] = ["node", PACKAGES / "@anthropic-ai/claude-code/cli-wrapper.cjs"]
        return [*program, *["--continue"] * resume, "-p", prompt, "--allowedTools", "Bash,Write,mcp__lorebook"]

    def configure(self) -> dict[str, str]:
        return {
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_API_KEY": "mock",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
        }

    def shell(self, command: str) -> Call:
        return Call("Bash", {"command": command})

    def tool(self, tool: str, **arguments: Any) -> Call:
        return Call(f"mcp__lorebook__{tool}", arguments)


class Codex(Agent):
    name = "codex"
    conversation = "input"

    def configure(self) -> dict[str, str]:
        self.desk.write(".codex/config.toml", (Path(__file__).parent / "codex.toml").read_text() % self.model.url)
        return {}

    def command(self, prompt: str, resume: bool) -> list[str | Path]:
        # The only hooks in this home are the ones that the test's own `lorebook setup` wrote.
        program: list[str | Path] = [PACKAGES / ".bin/codex", "exec", "--dangerously-bypass-hook-trust"]
        return [*program, *["resume", "--last"] * resume, prompt]

    def shell(self, command: str) -> Call:
        return Call("exec_command", {"cmd": command})

    def tool(self, tool: str, **arguments: Any) -> Call:
        return Call(tool, arguments, namespace="mcp__lorebook")


class CodexInCodeMode(Codex):
    """Under a real model's name, Codex offers one tool, which runs a script that calls the others."""

    def command(self, prompt: str, resume: bool) -> list[str | Path]:
        return [*super().command(prompt, resume), "--model", "gpt-6.2-sol"]

    def shell(self, command: str) -> Call:
        return Script("exec", {"input": f"text(await tools.exec_command({json.dumps({'cmd': command})}))"})

    def tool(self, tool: str, **arguments: Any) -> Call:
        return Script("exec", {"input": f"text(await tools.mcp__lorebook__{tool}({json.dumps(arguments)}))"})


class Gemini(Agent):
    name = "gemini"
    conversation = "contents"

    def configure(self) -> dict[str, str]:
        settings = {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
        }
        self.desk.write(".gemini/settings.json", json.dumps(settings))
        self.desk.write(".gemini/trustedFolders.json", json.dumps({str(self.desk.repo): "TRUST_FOLDER"}))
        return {"GOOGLE_GEMINI_BASE_URL": self.model.url, "GEMINI_API_KEY": "mock"}

    def command(self, prompt: str, resume: bool) -> list[str | Path]:
        program: list[str | Path] = [PACKAGES / ".bin/gemini", "--model", "gemini-2.5-pro", "--approval-mode", "yolo"]
        return [*program, *["--resume", "latest"] * resume, "-p", prompt]

    def shell(self, command: str) -> Call:
        return Call("run_shell_command", {"command": command})

    def tool(self, tool: str, **arguments: Any) -> Call:
        return Call(f"mcp_lorebook_{tool}", arguments)


class OpenCode(Agent):
    name = "opencode"
    conversation = "messages"

    def configure(self) -> dict[str, str]:
        provider = {"anthropic": {"options": {"baseURL": f"{self.model.url}/v1", "apiKey": "mock"}}}
        settings = {"model": "anthropic/claude-sonnet-4-5", "provider": provider, "autoupdate": False}
        self.desk.write(".config/opencode/opencode.json", json.dumps(settings))
        switches = ["MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"]
        return {f"OPENCODE_DISABLE_{switch}": "1" for switch in switches} | {"npm_config_offline": "true"}

    def command(self, prompt: str, resume: bool) -> list[str | Path]:
        # It would put quotation marks around an argument that has a space.
        return [PACKAGES / f"opencode-linux-{CHIP}/bin/opencode", "run", *["--continue"] * resume, *prompt.split()]

    def shell(self, command: str) -> Call:
        return Call("bash", {"command": command, "description": "Run it"})

    def tool(self, tool: str, **arguments: Any) -> Call:
        return Call(f"lorebook_{tool}", arguments)


class Copilot(Agent):
    name = "copilot"
    conversation = "messages"

    def configure(self) -> dict[str, str]:
        return {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_TYPE": "anthropic",
            "COPILOT_PROVIDER_BASE_URL": self.model.url,
            "COPILOT_PROVIDER_API_KEY": "mock",
            "COPILOT_MODEL": "claude-sonnet-4.5",
        }

    def command(self, prompt: str, resume: bool) -> list[str | Path]:
        program = PACKAGES / f"@github/copilot-linux-{CHIP}/copilot"
        return [program, "--allow-all-tools", *["--continue"] * resume, "-p", prompt]

    def shell(self, command: str) -> Call:
        return Call("bash", {"command": command, "description": "Run it"})

    def tool(self, tool: str, **arguments: Any) -> Call:
        return Call(f"lorebook-{tool}", arguments)
