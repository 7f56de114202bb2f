"""The page loses nothing, overwrites nothing unseen, and does nothing twice."""

import re

import pytest
from playwright.sync_api import expect

from web import Site, contents, load, press


def test_the_second_click_of_a_double_one_does_nothing_on_the_next_page(plain_site: Site) -> None:
    desk = plain_site.desk
    load(desk, *({"content": f"Rule {n}."} for n in range(3)))
    page = plain_site.open("/memories")
    # However slow the machine, both clicks come at the same instant.
    page.clock.set_fixed_time("2026-03-01T09:00:00Z")
    press(page, "Forget")
    page.evaluate("addEventListener('submit', (event) => { event.preventDefault(); window.wasSent = true; })")
    page.get_by_role("button", name="Forget", exact=True).first.click()
    assert not page.evaluate("window.wasSent")
    assert len(contents(desk)) == 2

    page.clock.set_fixed_time("2026-03-01T09:00:01Z")
    page.get_by_role("button", name="Forget", exact=True).first.click()
    assert page.evaluate("window.wasSent")


@pytest.mark.parametrize("button", ["Pin", "Undo"])
def test_a_double_click_does_not_take_back_what_its_first_half_did(plain_site: Site, button: str) -> None:
    plain_site.desk.lorebook("remember", "Rule.")
    page = plain_site.open("/memories" if button == "Pin" else "/audit")
    page.clock.set_fixed_time("2026-03-01T09:00:00Z")
    press(page, button)
    page.evaluate("addEventListener('submit', (event) => { event.preventDefault(); window.wasSent = true; })")
    page.locator("main li").get_by_role("button", name=re.compile("Unpin|Undo|Redo")).first.click()
    assert not page.evaluate("window.wasSent")


def test_a_form_that_is_sent_twice_is_done_once(plain_site: Site) -> None:
    page = plain_site.open("/memories/new")
    page.get_by_label("Text", exact=True).fill("The build broke.")
    page.get_by_label("Kind", exact=True).select_option("error")
    send = """async (form) => {
        const body = new URLSearchParams(new FormData(form));
        return (await fetch(form.action, { method: "POST", body })).url;
    }"""
    first, second = (page.locator(".editor").evaluate(send) for _ in range(2))
    assert first == second and "done=saved" in first
    assert contents(plain_site.desk) == ["The build broke."]


def test_no_form_overwrites_a_change_that_it_did_not_show(plain_site: Site) -> None:
    desk = plain_site.desk
    desk.lorebook("remember", "--name", "port", "The port is 0.")
    page = plain_site.log_in()
    steps = [("", "Forget"), ("", "Pin"), ("/show", "Confirm"), ("/supersede", "Save to shop")]
    for number, (view, button) in enumerate(steps, 1):
        page.goto(plain_site.address(f"/memories{view}", id="port"))
        desk.lorebook("edit", "port", "--content", f"The port is {number}.")
        press(page, button)
        expect(page.get_by_role("alert")).to_contain_text("memory_version_conflict")

    page.goto(plain_site.address("/memories/edit", id="port"))
    page.get_by_label("Text", exact=True).fill("The port is mine.")
    page.get_by_label("Tags").fill("db")
    press(page, "Audit log")
    desk.lorebook("edit", "port", "--content", "The port is theirs.")
    page.go_back()
    expect(page.get_by_label("Tags")).to_have_value("db")
    press(page, "Save to shop")
    expect(page.get_by_role("alert")).to_contain_text("Someone has changed this memory")
    assert contents(desk) == ["The port is theirs."]


def test_a_draft_survives_another_scope_and_a_new_login_and_goes_once_saved(plain_site: Site) -> None:
    desk = plain_site.desk
    page = plain_site.open("/memories/new")
    page.get_by_label("Text", exact=True).fill("Answer briefly.")
    page.get_by_role("radio", name="Search").check()
    page.locator(".scope summary").click()
    press(page, "global")
    page.context.clear_cookies()
    press(page, "Save to global")
    expect(page.get_by_text("What you typed is kept")).to_be_visible()

    page = page.context.new_page()
    page.goto(desk.lorebook("token", "link", "--url", plain_site.url)["url"])
    press(page.locator(".draft"), "New memory")
    press(page, "Save to global")
    assert contents(desk, "--load", "search") == ["Answer briefly."]
    expect(page.locator(".draft")).to_have_count(0)


def test_a_successor_has_what_its_form_says_and_no_outdated_description(plain_site: Site) -> None:
    desk = plain_site.desk
    desk.lorebook(
        "remember",
        "--name",
        "db",
        "--description",
        "We use MySQL",
        "--model",
        "small",
        "--load",
        "index",
        "MySQL 8, on 3306.",
    )
    page = plain_site.open("/memories/supersede", id="db")
    page.get_by_label("Text", exact=True).fill("PostgreSQL 16, with password=Zx81qTr7Lm92VbKd")
    page.get_by_label("Models").fill("")
    press(page, "Save to shop")
    expect(page.get_by_role("alert")).to_contain_text("but not the description")
    page.get_by_label("Description", exact=True).fill("We use PostgreSQL")
    page.get_by_label("Description", exact=True).press("Control+Enter")
    expect(page.get_by_role("alert")).to_contain_text("tick “This is no secret”")
    page.get_by_label("This is no secret").check()
    press(page, "Save to shop")
    [successor] = desk.lorebook("list")["memories"]
    assert (successor["description"], successor["models"]) == ("We use PostgreSQL", [])


def test_a_stale_memory_names_its_file_and_is_fresh_once_edited(plain_site: Site) -> None:
    desk = plain_site.desk
    desk.write("shop/retry.rs", "3")
    desk.lorebook("remember", "--cites", "retry.rs", "Retry three times.")
    desk.write("shop/retry.rs", "5")
    page = plain_site.open("/review")
    expect(page.locator(".case")).to_contain_text("retry.rs")
    press(page, "Edit")
    page.get_by_label("Text", exact=True).fill("Retry five times.")
    press(page, "Save to shop")
    press(page, "Review")
    expect(page.get_by_role("main")).to_contain_text("Nothing to review")
