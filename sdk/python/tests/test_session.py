import asyncio
import json
from typing import Any

import pytest
from agents import SQLiteSession
from agents.memory import Session

from lorebook import AsyncLorebook, Lorebook
from lorebook.openai_agents import LorebookSession

from conftest import contents, refused


def said(role: str, content: object) -> dict[str, Any]:
    return {"role": role, "content": content}


def test_a_block_is_appended_once_and_again_when_trimmed_away(book: Lorebook) -> None:
    book.remember("Answer in French")
    session = book.session()
    messages = session.prepare(session.prepare([said("user", "Good morning")]))
    assert ["Answer in French" in message["content"] for message in messages] == [False, True]

    book.remember("Prices are in euros")
    messages += [said("assistant", "Bonjour"), said("user", "How much?")]
    update = book.session(session.id).prepare(messages)[-1]["content"]
    assert "euros" in update and "French" not in update

    assert "Answer in French" in session.prepare(messages[2:4])[-1]["content"]
    assert contents(book, kind="turn") == ["Good morning", "Bonjour", "How much?"]


def test_what_is_not_recorded(book: Lorebook) -> None:
    book.session(capture=False).prepare([said("user", "Off the record")])
    # Larger than a server takes, so this works only if the image stays here.
    image = {"type": "image", "source": {"data": "A" * (17 << 20)}}
    book.session().prepare(
        [
            said("system", "Be brief"),
            said("user", [image, {"type": "text", "text": "Read it<private>, says my aunt</private>"}]),
            said("assistant", "Looking") | {"tool_calls": [{"id": "a"}]},
            said("tool", "A tool's output") | {"tool_call_id": "a"},
        ]
    )
    assert contents(book) == ["Read it"]


@pytest.mark.parametrize("messages", ["hello", ["hello"], [{"role": "user"}], [said("robot", "hi")], [said("user", 7)]])
def test_a_malformed_list_is_refused(book: Lorebook, messages: Any) -> None:
    with refused("invalid_messages"):
        book.session().prepare(messages)


def test_a_session_needs_a_scope() -> None:
    with refused("memory_scope_required"):
        Lorebook().session()


def test_the_tools_stay_in_their_project(book: Lorebook) -> None:
    session, other = book.session(), book.project(key="another user")
    other.remember("The vault code is 19")
    theirs = other.session()
    theirs.prepare([said("user", "Hello")])

    def call(name: str, arguments: object) -> Any:
        return session.answer({"type": "tool_use", "id": "a", "name": name, "input": arguments})

    assert call("memory_save", {"content": "For everyone", "global": True})["is_error"]
    assert call("memory_save", '{"content": ')["is_error"]
    assert "code is 19" not in call("memory_recall", {"query": "vault", "session": theirs.id})["content"]
    assert not call("memory_save", {"content": "The kiln code is 71"})["is_error"]
    assert call("weather", {}) is None
    assert contents(book) == ["The kiln code is 71"]
    assert book.history()["changes"][0]["session"] == session.id
    assert not [word for word in ("global", "cites", '"session"') if word in json.dumps(session.tools("chat"))]


def test_an_agents_session_keeps_history_where_it_is_told_and_warns_without_its_config() -> None:
    async def scenario() -> None:
        book, history = AsyncLorebook(scope="global"), SQLiteSession("chat-1")
        session = LorebookSession(book, history)
        assert isinstance(session, Session)
        with pytest.warns(UserWarning, match="run_config"):
            await session.add_items([{"role": "user", "content": "One"}, {"role": "assistant", "content": "Two"}])
        assert await session.pop_item() == said("assistant", "Two")
        assert await session.get_items() == await history.get_items() == [said("user", "One")]
        await session.clear_session()
        assert await history.get_items() == []
        assert contents(book.blocking, from_session="chat-1") == ["One", "Two"]

    asyncio.run(scenario())


def test_an_output_whose_call_a_history_limit_cut_off_is_not_sent() -> None:
    history: list[Any] = [{"type": "function_call_output", "call_id": "gone", "output": "orphan"}]
    new: list[Any] = [said("user", "Go on")]

    async def prepared() -> object:
        callback: Any = LorebookSession(AsyncLorebook(scope="global")).run_config().session_input_callback
        return await callback(history, new)

    sent = str(asyncio.run(prepared()))
    assert "Go on" in sent and "orphan" not in sent
