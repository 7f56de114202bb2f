"""What the page says is so."""

import re
import socket

from playwright.sync_api import Browser, expect

from agents import Desk
from web import MISTAKE, Site, hook, load, press, prompt, reply, serving, work


def test_the_context_is_what_the_hook_sends_and_follows_a_changed_setting(plain_site: Site) -> None:
    desk = plain_site.desk
    desk.lorebook("config", "set", "context.budget", "16000")
    rules = ["From now on, always answer in French.", "Never push to the release branch."]
    work(
        desk,
        "here",
        prompt("Move the kiln's timer to UTC"),
        *MISTAKE,
        *map(prompt, rules),
        reply("Fait."),
        branch="kiln",
    )
    work(desk, "elsewhere", prompt("Glaze the mugs twice"), reply("Fait."), branch="glaze")
    desk.write("shop/.git/HEAD", "ref: refs/heads/kiln\n")
    desk.write("shop/AGENTS.md", rules[1])
    desk.write("shop/.lorebook/team.md", "---\npinned: true\n---\n\nThe team deploys on Tuesday.\n")
    desk.lorebook("trust")
    page = plain_site.log_in(viewport={"width": 360, "height": 740})
    page.goto(plain_site.address("/context"))

    def unmarked(block: str | None) -> str:
        """Without the ids of its own session and delivery."""
        return re.sub(r"\b[sd]\.[a-z0-9]+", "ID", block or "")

    sent = hook(desk, "roomy")
    for part in ["answer in French", "uv run pytest", "timer to UTC", "deploys on Tuesday"]:
        assert part in sent
    assert f'] "{rules[1]}' not in sent
    assert unmarked(page.locator("#block").text_content()) == unmarked(sent)
    expect(page.locator("#left-out")).to_contain_text("1 rule or pitfall")

    load(desk, *({"content": f"Fact {n}: " + "word " * 180, "load": "always"} for n in range(15)))
    page.reload()
    sent = hook(desk, "full")
    assert 0 < sent.count("Fact ") < 15
    assert unmarked(page.locator("#block").text_content()) == unmarked(sent)
    expect(page.locator(".budget")).to_contain_text("10,000 characters that Claude Code accepts")
    for needless in ["Pin it", "--pin", "WHAT IT IS ABOUT", "Everything that applies fits"]:
        expect(page.get_by_role("main")).not_to_contain_text(needless)
    left_out = page.locator("#left-out").bounding_box()
    assert left_out and left_out["y"] < 1500
    expect(page.get_by_role("link", name="Audit log")).to_be_in_viewport(ratio=1)

    desk.lorebook("config", "set", "context.budget", "3000")
    page.reload()
    expect(page.locator(".budget")).to_contain_text("of 3,000 characters")


def test_a_delivery_shows_what_was_sent_and_what_has_become_of_it(plain_site: Site) -> None:
    desk = plain_site.desk
    load(desk, *({"name": name, "content": f"The {name} is 71."} for name in ["port", "door", "kiln"]))
    work(desk, "sunday", *MISTAKE)
    hook(desk, "monday")
    desk.lorebook("edit", "port", "--content", "The port is 72.")
    desk.lorebook("forget", "--erase", "--yes", "door")
    page = plain_site.open("/sessions/show", id="monday")
    press(page, "4 items as sent")
    rows = page.locator(".rows > li")
    expect(rows.filter(has_text="The port is 71.")).to_contain_text("changed since")
    expect(rows.filter(has_text="The kiln is 71.")).not_to_contain_text("since")
    expect(rows.filter(has_text="use `uv run pytest`")).not_to_contain_text("since")
    expect(rows.filter(has_text="erased")).to_have_count(1)
    expect(rows.filter(has_text="erased").get_by_role("link")).to_have_count(0)
    assert "door is" not in page.content()


def test_a_job_that_failed_is_not_reported_as_a_success(browser: Browser, desk: Desk) -> None:
    desk.lorebook("remember", "This one waits for its vector.")
    # The model is not in this home, and its folder cannot be made.
    desk.write("a file", "")
    desk.env["LOREBOOK_MODELS"] = str(desk.home / "a file" / "models")
    desk.lorebook("config", "set", "embedding.model", "all-MiniLM-L6-v2")
    with serving(browser, desk) as site:
        page = site.open("/activity")
        press(page, "Run the jobs")
        expect(page.get_by_role("status")).to_contain_text("A job failed.")


def test_a_job_that_hangs_is_given_up_on_and_reported(browser: Browser, desk: Desk) -> None:
    desk.lorebook("remember", "This one waits for its vector.")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        desk.lorebook("config", "set", "embedding.endpoint", f"http://127.0.0.1:{silent.getsockname()[1]}/v1")
        desk.lorebook("config", "set", "embedding.model", "any")
        # Far beyond the server's limit on a request, so only the run's own limit can end the wait.
        desk.lorebook("config", "set", "embedding.timeout_seconds", "600")
        with serving(browser, desk) as site:
            page = site.open("/activity")
            press(page, "Run the jobs")
            expect(page.get_by_role("status")).to_contain_text("A job failed.")
            expect(page.locator(".job", has_text="Embed")).to_contain_text("did not answer in time")

            reader = site.log_in(desk.lorebook("token", "create", "guest", "--role", "reader")["token"])
            reader.goto(site.address("/activity"))
            expect(reader.get_by_role("main")).to_contain_text("shown to a login that can write")


def test_a_limited_login_is_told_what_it_cannot_see(plain_site: Site) -> None:
    desk = plain_site.desk
    desk.write("shop/retry.rs", "3")
    desk.lorebook("remember", "--cites", "retry.rs", "Retry three times.")
    page = plain_site.log_in(
        desk.lorebook("token", "create", "guest", "--role", "reader", "--projects", "shop")["token"]
    )
    page.goto(plain_site.address("/review"))
    expect(page.get_by_role("main")).to_contain_text("1 cited file was not checked")
    expect(page.get_by_role("main")).not_to_contain_text("Nothing to review")
    press(page, "Activity")
    expect(page.get_by_role("main")).to_contain_text("shown to a login that can write")
    press(page, "Audit log")
    expect(page.get_by_role("button", name="Undo")).to_have_count(0)


def test_nothing_is_offered_that_would_be_refused_or_is_not_so(plain_site: Site) -> None:
    desk = plain_site.desk
    desk.lorebook("remember", "--name", "port", "--load", "search", "--tag", "#Foo", "The port is 71.")
    desk.lorebook("edit", "port", "--content", "The port is 72.")
    desk.lorebook("edit", "port", "--content", "The port is 73.")
    page = plain_site.open("/memories/show", id="port")
    expect(page.locator(".tag")).to_have_text("#foo")
    changes = page.locator(".change")
    expect(changes.first.get_by_role("button", name="Undo")).to_be_visible()
    expect(changes.nth(1)).to_contain_text("Changed since")
    expect(changes.nth(1).get_by_role("button")).to_have_count(0)

    expect(page.get_by_role("main")).to_contain_text("recall can find it")
    press(page, "Forget")
    expect(page.get_by_role("main")).not_to_contain_text("recall can find it")

    page.goto(plain_site.address("/memories/new", scope="nowhere"))
    expect(page.get_by_role("alert")).to_contain_text("memory_scope_unknown")

    name = "w" * 64
    desk.lorebook("project", "create", name)
    page.set_viewport_size({"width": 360, "height": 740})
    for path in ["/memories", "/memories/new"]:
        page.goto(plain_site.address(path, scope=name))
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
    expect(page.get_by_role("link", name="Lorebook: all scopes")).to_be_visible()


def test_a_login_link_works_from_another_site(plain_site: Site) -> None:
    link = plain_site.desk.lorebook("token", "link", "--url", plain_site.url)["url"]
    page = plain_site.browser.new_page()
    page.route(
        "http://mail.test/", lambda route: route.fulfill(content_type="text/html", body=f'<a href="{link}">Go</a>')
    )
    page.goto("http://mail.test/")
    press(page, "Go")
    assert "Logged in as" in page.content()


def test_a_project_where_lorebook_is_off_says_so(plain_site: Site) -> None:
    plain_site.desk.lorebook("off")
    page = plain_site.open("/context")
    expect(page.locator("main")).to_contain_text("Lorebook is off")
