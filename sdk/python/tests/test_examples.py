"""The examples, as they stand, with the providers' real packages and a scripted model."""

import json
import os
import re
import subprocess
import sys
from itertools import pairwise

import pytest

from lorebook import Lorebook, LorebookError

from conftest import SDK, contents
from model import Call, Json, Say, ScriptedModel

FACT = "The kiln fires at cone 6"
SAVE = Call("memory_save", {"content": FACT})
FILE = "/memories/kiln.md"


def run(example: str, model: ScriptedModel, *prompts: str) -> list[Json]:
    """Holds one conversation in a new process, and gives the requests that the model got."""
    model.requests.clear()
    providers = {"ANTHROPIC_BASE_URL": model.url, "OPENAI_BASE_URL": f"{model.url}/v1"}
    providers |= {"ANTHROPIC_API_KEY": "mock", "OPENAI_API_KEY": "mock", "OPENAI_AGENTS_DISABLE_TRACING": "1"}
    printed = subprocess.check_output(command(example), input="\n".join(prompts), env=os.environ | providers, text=True)
    assert not model.script and printed.strip()
    for earlier, later in pairwise(model.requests):
        key = "messages" if "messages" in later else "input"
        assert len(later[key]) > len(earlier[key])
        assert later | {key: later[key][: len(earlier[key])]} == earlier
    return list(model.requests)


def command(example: str) -> list[str]:
    if example.endswith(".py"):
        return [sys.executable, str(SDK / "python/examples" / example)]
    return ["node", str(SDK / "typescript/build/examples" / example)]


def holding(text: str, requests: list[Json]) -> list[int]:
    return [json.dumps(request).count(text) for request in requests]


@pytest.fixture
def served(server: dict[str, str], monkeypatch: pytest.MonkeyPatch) -> None:
    for name, value in server.items():
        monkeypatch.setenv(name, value)


@pytest.mark.parametrize(
    "example",
    ["anthropic_messages.py", "openai_chat.py", "openai_responses.py", "openai_agents_session.py", "anthropic.js"],
)
def test_a_session_carries_a_fact_to_the_next(
    example: str, model: ScriptedModel, request: pytest.FixtureRequest
) -> None:
    if example.endswith(".js"):
        request.getfixturevalue("served")
    model.script += [SAVE, Say("Noted."), Say("A fine glaze.")]
    first = run(example, model, "Remember how we fire", "Our glaze is called tenmoku")
    assert holding(FACT, first)[0] == 0
    turns = ["Remember how we fire", "Noted.", "Our glaze is called tenmoku", "A fine glaze."]
    assert contents(Lorebook(scope="assistant"), kind="turn") == turns

    model.script += [Say("Hello."), Call("memory_recall", {"query": "glaze"}), Say("Tenmoku.")]
    second = run(example, model, "Good morning", "And the other thing?")
    assert holding(FACT, second) == [1, 1, 1]
    assert holding("called tenmoku", second) == [0, 0, 1]


def test_a_recorded_turn_comes_back_unasked(model: ScriptedModel, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.delenv("LOREBOOK_EMBEDDING_MODEL")
    run("anthropic_messages.py", model, "Our kiln is a Skutt 1027 and we fire stoneware to cone 6")
    second = run("anthropic_messages.py", model, "Good morning", "Which cone do we fire stoneware to in our kiln?")
    assert holding("Skutt 1027", second) == [0, 1]


def test_the_memory_tool(model: ScriptedModel) -> None:
    view = Call("memory", {"command": "view", "path": FILE})
    model.script += [view, Call("memory", {"command": "create", "path": FILE, "file_text": FACT})]
    first = run("anthropic_memory_tool.py", model, "Remember how we fire", "Thanks")
    assert first[0]["tools"] == [{"type": "memory_20250818", "name": "memory"}]
    assert first[1]["messages"][-1]["content"][0]["is_error"]
    model.script += [view]
    assert holding(FACT, run("anthropic_memory_tool.py", model, "How do we fire?")) == [0, 1]


def test_the_langgraph_store(model: ScriptedModel) -> None:
    model.script += [Call("save_note", {"content": FACT})]
    run("langgraph_store.py", model, "Remember this")
    assert holding(FACT, run("langgraph_store.py", model, "Good morning", "How hot is the kiln?")) == [0, 1]


def test_the_support_chatbot(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.delenv("LOREBOOK_EMBEDDING_MODEL")
    source = (SDK / "python/examples/support_chatbot.py").read_text()
    assert source.split('"""\n\n', 1)[1] in (SDK.parent / "docs/chatbots.md").read_text()
    printed = subprocess.check_output(command("support_chatbot.py"), text=True)
    first, moved, replaced, forgotten, erased = (chat.partition("\n")[2] or chat for chat in printed[2:].split("\n> "))

    assert "<lorebook" not in first
    assert re.search(r"; [\d-]{10}\] The customer moved to Ghent.*address; [\d-]{10}[^\n]*Porto", moved, re.DOTALL)
    assert "Ghent" in replaced and "Premium" in replaced and "Porto" not in replaced and "Basic" not in replaced
    assert "holiday" in forgotten and "wool" not in forgotten
    assert erased.endswith("erased 10 memories\n") and int(erased.split()[1]) >= 10
    with pytest.raises(LorebookError, match="No project has that key"):
        Lorebook().project(key="customer-4711", create=False)
    assert Lorebook().list_projects()["projects"] == []


def test_the_python_quickstart(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.delenv("LOREBOOK_EMBEDDING_MODEL")
    assert subprocess.check_output(command("quickstart.py"), text=True) == "We install packages with pnpm\n"


@pytest.mark.usefixtures("served")
def test_the_typescript_quickstart() -> None:
    assert subprocess.check_output(command("quickstart.js"), text=True) == "We install packages with pnpm\n"


@pytest.mark.usefixtures("served")
def test_the_typescript_client() -> None:
    subprocess.run(["node", "--test", SDK / "typescript/build/test/client.test.js"], check=True)
