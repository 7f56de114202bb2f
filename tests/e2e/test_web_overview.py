"""A project's first screen."""

from playwright.sync_api import expect

from web import MISTAKE, Site, command, edit, load, press, prompt, remember_at, reply, work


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


def test_the_first_screen_counts_mistakes_and_tokens_by_week_beside_the_recent_work(plain_site: Site) -> None:
    desk = plain_site.desk
    work(desk, "first", prompt("Move the kiln's timer to UTC"), *MISTAKE, days_ago=14)
    work(desk, "second", *MISTAKE, days_ago=7)
    steps = [prompt("Glaze the mugs twice. From now on, always answer in French."), edit("glaze.py"), reply("Fait.")]
    work(desk, "third", *steps, branch="glaze")
    page = plain_site.open("/overview")

    def figures(chart: str) -> list[str]:
        return page.locator("section", has_text=chart).locator(".weeks text").all_text_contents()

    stats = desk.lorebook("stats")
    assert figures("Repeated mistakes") == ["0", "0", "1", "0"]
    assert figures("Tokens sent") == ["0", "0", *(str(week["tokens"]) for week in stats["weeks"])]
    recent = page.locator("#recent article")
    expect(recent).to_contain_text(["Glaze the mugs", "Move the kiln's timer"])
    expect(recent.first.locator(".meta")).to_contain_text("Claude Code glaze 1 file", use_inner_text=True)
    learnt = page.locator("#learnt article")
    expect(learnt).to_contain_text(["always answer in French", "uv run pytest"])
    expect(learnt.last).to_contain_text("once after being told")

    press(learnt.last, "Keep")
    press(page, "Overview")
    expect(learnt).to_have_count(1)
    assert figures("Repeated mistakes") == ["0", "0", "1", "0"]


def test_share_writes_a_file_where_there_is_a_checkout_and_elsewhere_gives_the_command(plain_site: Site) -> None:
    desk = plain_site.desk
    work(desk, "first", command("npm test", 'npm error Missing script: "test"'), command("npm run check"))
    memory = desk.lorebook("remember", "--name", "port", "The port is 71.")["memory"]["id"]
    page = plain_site.open("/overview")
    page.get_by_role("button", name="Share…").click()
    press(page, "Write the file")
    [file] = (desk.repo / ".lorebook").iterdir()
    assert "npm run check" in file.read_text()
    expect(page.get_by_role("main")).to_contain_text(f"Commit .lorebook/{file.name}")

    page.goto(plain_site.address("/memories/show", id="port"))
    desk.lorebook("edit", "port", "--content", "The port is 72.")
    for outcome in ["memory_version_conflict", "Commit .lorebook/port."]:
        page.get_by_role("button", name="Share…").click()
        press(page, "Write the file")
        expect(page.get_by_role("main")).to_contain_text(outcome)

    guest = plain_site.log_in(desk.lorebook("token", "create", "guest", "--role", "writer")["token"])
    guest.goto(plain_site.address("/memories/show", id="port"))
    guest.get_by_role("button", name="Share…").click()
    expect(guest.locator(":popover-open .command code")).to_have_text(f"lorebook share {memory}")
    expect(guest.get_by_role("button", name="Write the file")).to_have_count(0)
