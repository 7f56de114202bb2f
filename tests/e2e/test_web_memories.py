"""Saving, changing and finding memories in the page. What it did is checked through the command line."""

import pytest
from playwright.sync_api import expect

from web import Site, contents, hook, press


@pytest.mark.parametrize("has_script", [True, False])
def test_a_saved_memory_is_in_that_projects_next_session_and_not_in_anothers(site: Site, has_script: bool) -> None:
    site.desk.lorebook("project", "create", "firmware")
    site.desk.lorebook("remember", "--project", "firmware", "Flash with probe-rs.")
    page = site.log_in(java_script_enabled=has_script)

    with page.expect_navigation():
        page.get_by_role("main").get_by_role("link", name="firmware").click()
    press(page, "New memory")
    page.get_by_label("Text", exact=True).fill("The watchdog fires after 71 ms.")
    press(page, "Save to firmware")

    expect(page.get_by_role("status")).to_contain_text("Memory saved.")
    site.desk.lorebook("remember", "Prices are integer cents.")
    assert "The watchdog fires after 71 ms." in hook(site.desk, "one", "--project", "firmware")
    other = hook(site.desk, "two", "--project", "shop")
    assert "integer cents" in other and "watchdog" not in other


def test_a_memory_that_is_too_long_is_refused_and_what_was_typed_is_kept(site: Site) -> None:
    typed = "\n" + "é & </textarea>\n" * 125
    page = site.log_in()
    page.goto(site.address("/memories/new"))
    text = page.get_by_label("Text", exact=True)
    text.fill(typed)
    page.get_by_label("Tags").fill("long, kept")
    press(page, "Save to shop")

    # A line break counts once, although the browser sends two characters for it.
    expect(page.get_by_role("alert")).to_contain_text("2,001")
    expect(page.get_by_role("alert")).to_contain_text("memory_too_long")
    assert (text.input_value(), page.get_by_label("Tags").input_value()) == (typed, "long, kept")
    assert contents(site.desk) == []

    page.get_by_role("radio", name="Search").check()
    press(page, "Save to shop")
    assert contents(site.desk) == [typed]


def test_each_action_changes_the_store_and_can_be_undone(site: Site) -> None:
    desk = site.desk
    desk.lorebook("remember", "--name", "freeze", "No deploys on Friday.")
    page = site.log_in()
    page.goto(site.address("/memories"))
    press(page, "Pin")
    assert desk.lorebook("show", "freeze")["memories"][0]["pinned"]

    press(page, "Edit")
    page.get_by_label("Text", exact=True).fill("No deploys on Monday.")
    press(page, "Save to shop")
    expect(page.locator(".change").first.locator("del")).to_have_text(["Friday."])
    expect(page.locator(".change").first.locator("ins")).to_have_text(["Monday."])

    press(page, "Supersede")
    page.get_by_label("Text", exact=True).fill("Deploy on any day.")
    press(page, "Save to shop")
    assert contents(desk) == ["Deploy on any day."]
    expect(page.get_by_role("article")).to_contain_text("It replaced “No deploys on Monday.”")
    assert desk.lorebook("list", "--state", "superseded")["memories"][0]["content"] == "No deploys on Monday."

    press(page, "Forget")
    assert contents(desk) == []
    press(page.get_by_role("status"), "Undo")
    assert contents(desk) == ["Deploy on any day."]
    press(page, "Forget")
    press(page, "Restore")
    assert contents(desk) == ["Deploy on any day."]

    press(page, "Forget")
    page.get_by_role("button", name="Erase…").click()
    press(page, "Erase for good")
    press(page, "Audit log")
    expect(page.get_by_role("main")).to_contain_text("has been erased")
    expect(page.get_by_role("main")).not_to_contain_text("any day")
    assert desk.lorebook("history")["changes"][0]["surface"] == "web"


def test_an_edit_neither_overwrites_a_newer_one_unseen_nor_touches_other_fields(site: Site) -> None:
    desk = site.desk
    desk.lorebook("remember", "--name", "port", "--tag", "db", "The port is\r\n5432.")
    page = site.log_in()
    page.goto(site.address("/memories/edit", id="port"))
    page.get_by_label("Tags").fill("db, local")
    press(page, "Save to shop")
    assert contents(desk) == ["The port is\r\n5432."]

    press(page, "Edit")
    page.get_by_label("Text", exact=True).fill("The port is 5433.")
    desk.lorebook("edit", "port", "--content", "The port is 6000.")
    press(page, "Save to shop")
    expect(page.get_by_role("alert")).to_contain_text("memory_version_conflict")
    expect(page.get_by_role("main")).to_contain_text("The port is 6000.")
    assert contents(desk) == ["The port is 6000."]
    press(page, "Save to shop")
    assert contents(desk) == ["The port is 5433."]


def test_search_follows_the_keyboard_and_the_chips_and_counts_no_use(site: Site) -> None:
    desk = site.desk
    desk.lorebook("remember", "--name", "kiln", "--block", "workshop", "The kiln code is 71.")
    desk.lorebook("remember", "--kind", "decision", "Fire the kiln only at night.")
    desk.lorebook("remember", "--global", "Answer briefly.")
    desk.lorebook("remember", "--global", "--block", "workshop", "An overridden kiln note.")
    page = site.log_in()
    page.goto(site.address("/memories"))
    rows = page.locator(".memory")
    expect(rows).to_have_count(3)
    expect(page.get_by_role("radiogroup", name="Kind").locator("label")).to_have_text(["any", "fact 2", "decision 1"])

    page.keyboard.type("/kiln")
    expect(rows.locator("mark")).to_have_text(["kiln", "kiln"])
    expect(rows.first.locator(".legend")).to_contain_text("meaning +")
    expect(rows.first.locator(".legend")).to_contain_text("keywords +")
    page.get_by_role("radio", name="workshop 1").check()
    expect(rows).to_have_count(1)
    page.reload()
    expect(rows).to_contain_text(["The kiln code is 71."])

    page.keyboard.press("j")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("kiln")
    assert {memory["uses"] for memory in desk.lorebook("list")["memories"]} == {0}


def test_a_reader_is_told_why_not_and_sees_no_other_project(site: Site) -> None:
    desk = site.desk
    desk.lorebook("project", "create", "payroll")
    desk.lorebook("remember", "Prices are integer cents.")
    page = site.log_in(desk.lorebook("token", "create", "guest", "--role", "reader", "--projects", "shop")["token"])
    expect(page.get_by_role("main")).to_contain_text("shop")
    assert "payroll" not in page.content()
    page.goto(site.address("/memories", scope="payroll"))
    expect(page.get_by_role("alert")).to_contain_text("memory_scope_unknown")

    for path in ["/context", "/sessions", "/insights", "/review", "/activity", "/audit", "/memories"]:
        reply = page.goto(site.address(path))
        assert reply and reply.status == 200, path
    expect(page.locator(".who")).to_contain_text("reader, some projects")
    press(page, "Forget")
    expect(page.get_by_role("alert")).to_contain_text("Your login does not allow that.")
    press(page, "New memory")
    page.get_by_label("Text", exact=True).fill("Worth keeping.")
    press(page, "Save to shop")
    expect(page.get_by_role("alert")).to_contain_text("forbidden")
    expect(page.get_by_label("Text", exact=True)).to_have_value("Worth keeping.")
    assert contents(desk) == ["Prices are integer cents."]


def test_no_scope_is_assumed_and_logging_out_ends_the_login(site: Site) -> None:
    page = site.log_in()
    page.goto(site.url + "/memories/new")
    expect(page.get_by_role("heading", level=1)).to_have_text("Choose a scope")
    page.get_by_label("Project name").fill("garden")
    press(page, "Create")
    expect(page.get_by_role("main")).to_contain_text("No memories yet")

    press(page, "Log out")
    page.goto(site.address("/memories"))
    expect(page.get_by_role("main")).to_contain_text("lorebook token link")
