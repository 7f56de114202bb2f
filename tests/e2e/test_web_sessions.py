"""Finding a session again, and erasing it."""

import json
import re

from playwright.sync_api import expect

from agents import BINARY
from web import Site, contents, edit, hook, press, prompt, reply, work


def test_imported_sessions_are_titled_by_their_work_and_grouped_by_the_readers_days(plain_site: Site) -> None:
    desk = plain_site.desk
    # In Tokyo the first two are on one day, and the last two are not.
    times = {"a": "2026-03-01T16:00:00Z", "b": "2026-03-02T14:00:00Z", "c": "2026-03-02T16:00:00Z"}
    for session, time in times.items():
        place = {"type": "user", "sessionId": session, "cwd": str(desk.repo), "gitBranch": "kiln", "timestamp": time}
        rows = [
            {**place, "uuid": f"{session}{number}", "message": {"role": "user", "content": text}}
            for number, text in enumerate(["go on", f"Move the timer of kiln {session} to UTC", "commit"])
        ]
        desk.write(f"{session}.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
        desk.run(BINARY, "import", f"../{session}.jsonl")
    page = plain_site.log_in(timezone_id="Asia/Tokyo")
    page.clock.set_fixed_time(times["c"])
    page.goto(plain_site.address("/sessions"))
    expect(page.locator(".rows > li:visible")).to_contain_text(["Today", "kiln c", "Yesterday", "kiln b", "kiln a"])
    expect(page.locator(".day:visible")).to_have_count(2)
    expect(page.locator(".session .meta").first).to_contain_text("Claude Code kiln", use_inner_text=True)
    press(page, "Move the timer of kiln b to UTC")
    expect(page.get_by_role("heading", level=1)).to_have_text("Move the timer of kiln b to UTC")


def test_a_session_is_found_by_its_words_its_files_and_its_branch(plain_site: Site) -> None:
    desk = plain_site.desk
    work(desk, "one", prompt("Fire the kiln later"), edit("src/timer.py"), reply("The cone is warped."), branch="ovens")
    work(desk, "two", prompt("Glaze the mugs twice"), edit("src/timer.py"), edit("src/dip.py"))
    page = plain_site.open("/sessions")
    rows, search = page.locator(".session"), page.get_by_label("Search", exact=True)
    for query, titles in [("Warped cone", ["Fire"]), ("dip.py", ["Glaze"]), ("ovens", ["Fire"]), ("kiln zzqqxx", [])]:
        search.fill(query)
        expect(rows.locator(".whole")).to_have_text([re.compile(title) for title in titles])
    expect(page.get_by_role("main")).to_contain_text("Nothing matches")

    page.goto(plain_site.address("/sessions/show", id="two"))
    press(page, "src/timer.py")
    expect(rows.locator("mark")).to_have_text(["src/timer.py"] * 2)


def test_an_erased_session_leaves_no_turn_record_or_receipt(plain_site: Site) -> None:
    desk = plain_site.desk
    desk.lorebook("remember", "Kept.")
    work(desk, "gone", prompt("Move the kiln's timer to UTC"), edit("hush-file.py"), branch="hush-branch")
    hook(desk, "gone", hook_event_name="SubagentStart", agent_id="helper")
    desk.write("shop/.git/HEAD", "ref: refs/heads/main\n")
    assert "timer to UTC" in hook(desk, "later")
    page = plain_site.open("/sessions/show", id="later")
    press(page, "2 items as sent")
    press(page, "Move the kiln's timer to UTC")
    page.get_by_role("button", name="Erase…").click()
    press(page, "Erase for good")

    expect(page.locator(".session")).to_have_count(1)
    assert contents(desk) == ["Kept."]
    stored = b"".join(file.read_bytes() for file in desk.home.rglob("lorebook.db*"))
    assert [trace for trace in [b"Kept.", b"timer to UTC", b"hush-file", b"hush-branch"] if trace in stored] == [
        b"Kept."
    ]
    page.goto(plain_site.address("/sessions/show", id="later"))
    press(page, "2 items as sent")
    expect(page.locator(".rows > li").last).to_contain_text("erased")
