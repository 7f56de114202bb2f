"""A project's first screen, and finding a session again."""

from playwright.sync_api import expect

from agents import BINARY
from web import Site, contents, load, press, remember_at


def test_the_first_screen_says_what_to_do_and_then_what_was_learnt(plain_site: Site) -> None:
    desk = plain_site.desk
    page = plain_site.open("/overview")
    expect(page.get_by_role("main")).to_contain_text("lorebook setup")

    load(desk, *({"content": "Error: kiln is cold", "kind": "error", "session": day} for day in ["mon", "tue", "wed"]))
    remember_at(desk, "2020-01-01T00:00:00Z", "We run Node 12.")
    desk.lorebook("insights", "run")
    page.reload()
    expect(page.locator("#doubts")).to_contain_text("We run Node 12.")
    learnt = page.locator("#learnt")
    press(learnt, "Dismiss")
    expect(learnt).to_contain_text("Nothing new.")
    press(page, "Undo")
    learnt.get_by_text("Evidence", exact=True).click()
    expect(learnt.locator(".timeline > li:visible")).to_have_count(3)
    learnt.get_by_text("Reword it").click()
    page.get_by_label("Your wording").fill("Heat the kiln first.")
    press(page, "Save in these words")
    assert "Heat the kiln first." in desk.lorebook("context")["text"]
    assert desk.lorebook("insights", "list")["insights"] == []


def test_sessions_are_titled_by_their_work_grouped_by_the_readers_days_and_erasable(plain_site: Site) -> None:
    desk = plain_site.desk
    # In Tokyo the first two are on one day, and the last two are not.
    times = {"a": "2099-03-01T16:00:00Z", "b": "2099-03-02T14:00:00Z", "c": "2099-03-02T16:00:00Z"}
    for session, time in times.items():
        desk.run(BINARY, "context", "--session", session, env={"LOREBOOK_NOW": time})
    prompts = ["go on", "Move the kiln's timer to UTC", "commit"]
    load(
        desk,
        *({"content": text, "kind": "turn", "role": "user", "session": "b"} for text in prompts),
        {"content": "Kept."},
    )
    page = plain_site.log_in(timezone_id="Asia/Tokyo")
    page.clock.set_fixed_time(times["c"])
    page.goto(plain_site.address("/sessions"))
    expect(page.locator(".rows > li:visible")).to_contain_text(
        ["Today", "No prompt", "Yesterday", prompts[1], "No prompt"]
    )
    expect(page.locator(".day:visible")).to_have_count(2)

    press(page, "Overview")
    press(page.locator("#recent"), prompts[1])
    expect(page.get_by_role("heading", level=1)).to_have_text(prompts[1])
    page.get_by_role("button", name="Erase…").click()
    press(page, "Erase for good")
    assert contents(desk) == ["Kept."]
