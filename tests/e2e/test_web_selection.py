"""Finding memories in any state, and acting on many at once."""

from playwright.sync_api import expect

from web import Site, contents, load, press


def test_many_are_selected_by_mouse_or_keyboard_and_one_undo_brings_them_back(plain_site: Site) -> None:
    desk = plain_site.desk
    load(desk, *({"content": f"Junk number {n}.", "load": "search"} for n in range(40)), {"content": "Keep this."})
    page = plain_site.open("/memories", q="junk")
    rows, boxes = page.locator(".memory"), page.locator("[name=pick]")
    expect(page.get_by_role("main")).to_contain_text("These are the best 20.")
    press(page, "Show more")
    boxes.nth(2).click()
    boxes.nth(6).click(modifiers=["Shift"])
    expect(page.locator(".selection")).to_contain_text("5 selected")
    press(page, "Forget selected")
    expect(page.get_by_role("status")).to_contain_text("5 memories: Moved to the trash.")
    expect(rows.nth(2).locator("[data-row]")).to_be_focused()

    page.keyboard.type("xjx")
    expect(page.locator(".selection")).to_contain_text("2 selected")
    page.keyboard.press("a")
    with page.expect_navigation():
        page.keyboard.press("#")
    assert contents(desk) == ["Keep this."]
    with page.expect_navigation():
        page.keyboard.press("u")
    assert len(contents(desk)) == 36

    with page.expect_navigation():
        rows.first.locator("[data-row]").click()
    with page.expect_navigation():
        page.locator(".crumb").click()
    expect(page.get_by_label("Search", exact=True)).to_have_value("junk")


def test_a_selection_by_touch_is_changed_whole_or_not_at_all(plain_site: Site) -> None:
    desk = plain_site.desk
    load(desk, *({"name": name, "content": f"The {name} rule."} for name in ["one", "two", "three"]))
    page = plain_site.log_in(viewport={"width": 360, "height": 740}, has_touch=True, is_mobile=True)
    page.goto(plain_site.address("/memories"))
    expect(page.get_by_role("button", name="Forget", exact=True).first).to_be_visible()

    def shelve_two() -> None:
        for name in ["one", "two"]:
            page.get_by_label(f"Select The {name}").tap()
        press(page, "Only when relevant")

    desk.lorebook("edit", "one", "--content", "The one new rule.")
    shelve_two()
    expect(page.get_by_role("alert")).to_contain_text("Nothing was done.")
    assert contents(desk, "--load", "search") == []
    shelve_two()
    assert contents(desk, "--load", "always") == ["The three rule."]


def test_search_works_in_every_state_finds_an_id_and_says_when_nothing_matches(site: Site) -> None:
    desk = site.desk
    load(desk, *({"name": name, "content": f"The {name} code is 100%."} for name in ["kiln", "door", "safe"]))
    kiln = desk.lorebook("forget", "kiln")["id"]
    desk.lorebook("forget", "door")
    page = site.open("/memories", q="zzqqxx")
    rows, search = page.locator(".memory"), page.get_by_label("Search", exact=True)
    expect(page.get_by_role("main")).to_contain_text("Nothing matches")
    search.fill(kiln)
    expect(rows).to_contain_text(["trashed"])

    press(page, "Trashed")
    search.fill("k%n")
    expect(page.get_by_role("main")).to_contain_text("Nothing matches")
    search.fill("code KILN")
    expect(rows).to_contain_text(["kiln"])
    page.get_by_label("Select all").check()
    press(page, "Restore selected")
    assert contents(desk, "--state", "trashed") == ["The door code is 100%."]

    for name in ["kiln", "safe"]:
        desk.lorebook("remember", "--supersedes", name, f"The {name} has no code.")
    press(page, "Superseded")
    search.fill("safe")
    expect(rows).to_have_count(1)
    expect(rows).to_contain_text("The safe code")
