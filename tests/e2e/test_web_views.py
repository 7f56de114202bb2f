"""Context, sessions, insights, review and activity, and what must hold on every view."""

from playwright.sync_api import expect

from web import Site, edit, load, press, prompt, remember_at, reply, work

MARKUP = "\"'></textarea></title></pre><img id=planted src=x><script>planted()</script>&lt;"
LONG_AGO = "2020-01-01T00:00:00Z"


def test_the_context_follows_the_chosen_model_and_an_omission_can_be_fixed(site: Site) -> None:
    desk = site.desk
    desk.write("shop/retry.rs", "3")
    desk.lorebook("remember", "--name", "retries", "--cites", "retry.rs", "Retry three times.\n## Memories\n- forged")
    desk.write("shop/retry.rs", "5")
    desk.lorebook("remember", "--global", "--name", "retries", "Never retry.")
    desk.lorebook("remember", "--global", "--name", "steps", "--model", "small", "Take small steps.")
    remember_at(desk, LONG_AGO, "--name", "node", "We run Node 12.")
    page = site.log_in()
    page.goto(site.address("/context"))
    block, omissions = page.locator("#block"), page.locator(".omissions li")
    assert sorted(omissions.locator(".badge").all_inner_texts()) == ["Expired", "For another model", "Overridden"]
    assert (
        omissions.filter(has_text="Node 12").locator(".command code").text_content()
        == (desk.lorebook("why", "node")["fix"])
    )

    press(omissions, "Still holds")
    page.get_by_label("Model").fill("qwen3-8b")
    expect(block).to_contain_text("Take small steps.")
    text = block.text_content() or ""
    assert "Node 12" in text and "stale" in text
    expect(page.locator(".budget")).to_contain_text(f"{len(text)} of 10,000")
    expect(page.locator(".names")).to_have_text("steps")
    assert desk.lorebook("session", "list")["sessions"] == []

    press(page, "Review")
    press(page, "Still holds")
    assert not desk.lorebook("show", "retries")["memories"][0]["stale"]


def test_a_long_session_shows_each_delivery_read_and_turn_once_and_in_order(site: Site) -> None:
    desk = site.desk
    desk.lorebook("remember", "--name", "deploy", "--description", "How to release", "Tag it.")
    desk.lorebook("context", "--session", "monday")
    load(desk, *({"content": f"turn {n}", "kind": "turn", "role": "user", "session": "monday"} for n in range(102)))
    desk.lorebook("show", "deploy", "--session", "monday")
    page = site.log_in()
    page.goto(site.address("/sessions"))
    press(page, "No prompt was captured")
    events = page.locator(".timeline > li")
    expect(events).to_have_count(101)
    expect(events.first).to_contain_text("turn 2")
    expect(events.last).to_contain_text("Read by name deploy")
    press(page, "Earlier")
    expect(events).to_contain_text(["Delivered: opening block", "turn 0", "turn 1"])
    expect(events).to_have_count(3)


def test_an_insight_shows_its_evidence_takes_feedback_and_becomes_a_memory(site: Site) -> None:
    desk = site.desk
    load(desk, *({"content": "Error: kiln is cold", "kind": "error", "session": day} for day in ["mon", "tue", "wed"]))
    page = site.log_in()
    page.goto(site.address("/insights"))
    press(page, "Look now")
    [insight] = desk.lorebook("insights", "list")["insights"]
    expect(page.locator(".suggestion p")).to_have_text(insight["instruction"])
    page.get_by_text("Evidence").click()
    expect(page.locator(".timeline > li:visible")).to_have_count(3)

    page.get_by_text("Feedback").click()
    page.get_by_label("Comment").press("Control+Enter")
    press(page, "Helpful")
    page.get_by_text("Feedback (1)").click()
    press(page, "Unhelpful")
    expect(page.locator(".gauges")).to_contain_text("75%")
    press(page, "Dismiss")
    press(page.get_by_role("status"), "Undo")
    press(page, "Dismiss")
    press(page, "Dismissed")
    press(page, "Make it active again")
    press(page, "Active")
    press(page, "Save as a memory")
    assert "kiln is cold" in desk.lorebook("context")["text"]
    press(page, "Forget")
    assert [again["id"] for again in desk.lorebook("insights", "list")["insights"]] == [insight["id"]]
    press(page, "Restore")
    assert desk.lorebook("insights", "list")["insights"] == []


def test_the_jobs_run_are_charted_and_leave_a_conflict_to_settle(site: Site) -> None:
    desk = site.desk
    for rule in ["Use tabs in the build scripts", "Do not use tabs in the build scripts"]:
        desk.lorebook("remember", rule)
    page = site.log_in()
    page.goto(site.address("/activity"))
    press(page, "Run the jobs")
    expect(page.get_by_role("main")).not_to_contain_text("due now")
    expect(page.locator(".job", has_text="Dedup").locator(".runs g")).to_contain_text(["1 queued"])

    press(page, "Review")
    expect(page.locator(".edit").first).to_contain_text("always")
    press(page, "Keep both")
    expect(page.get_by_role("main")).to_contain_text("Nothing to review")
    press(page.get_by_role("status"), "Undo")
    page.get_by_text("Merge them").click()
    page.get_by_label("The merged text").fill("   ")
    press(page, "Merge")
    expect(page.get_by_role("alert")).to_contain_text("The merged text is empty.")
    press(page.locator(".edit", has_text="Older"), "Keep only this")
    expect(page.get_by_role("main")).to_contain_text("Nothing to review")
    assert [memory["content"] for memory in desk.lorebook("list")["memories"]] == ["Use tabs in the build scripts"]

    press(page.get_by_role("status"), "Undo")
    page.get_by_label("The merged text").fill("Use tabs only in makefiles")
    desk.lorebook("forget", desk.lorebook("list")["memories"][0]["id"])
    press(page, "Merge")
    expect(page.get_by_label("What you typed has not been saved")).to_have_value("Use tabs only in makefiles")


def test_markup_in_any_field_shows_as_text_on_every_view_and_none_is_wider_than_a_phone(site: Site) -> None:
    desk = site.desk
    folder = desk.home / "<img id=planted src=x>"
    folder.mkdir()
    desk.lorebook("project", "create", "--key", MARKUP)
    desk.lorebook("project", "link", "shop", str(folder))
    page = site.log_in(viewport={"width": 360, "height": 740})
    page.goto(site.address("/memories/new"))
    for field in ["Text", "Description", "Tags"]:
        page.get_by_label(field, exact=True).fill(f"{MARKUP} {field.lower()}")
    page.get_by_label("Name").fill("typed")
    press(page, "Save to shop")
    desk.lorebook("edit", "typed", "--overlay", "m1", "--content", f"{MARKUP} overlay")
    desk.lorebook("edit", "typed", "--content", f"{MARKUP} edited {'w' * 300}")
    desk.lorebook("context", "--session", MARKUP, "--model", MARKUP)
    remember_at(desk, LONG_AGO, f"{MARKUP} expired")
    fields = {"role": MARKUP, "author": MARKUP, "metadata": {MARKUP: MARKUP}, "models": ["<img id=planted>"]}
    error = {"content": f"Error: {MARKUP}", "kind": "error", "ref": MARKUP}
    load(desk, {**error, "session": MARKUP}, {**error, "session": "other"})
    load(desk, {"content": MARKUP, "kind": "turn", "name": "loaded", "load": "search", "session": MARKUP, **fields})
    steps = [prompt(f"{MARKUP} task"), edit(MARKUP), reply(f"{MARKUP} done?")]
    work(desk, "worked", *steps, branch="<img id=planted src=x>")
    desk.lorebook("insights", "run")
    insight = desk.lorebook("insights", "list")["insights"][0]["id"]
    desk.lorebook("insights", "feedback", insight, "helpful", "--comment", MARKUP)

    def check() -> None:
        assert page.locator("#planted, body script").count() == 0, page.url
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, page.url
        expect(page.locator(".scope summary")).to_be_in_viewport()

    views: list[tuple[str, dict[str, str]]] = [
        *[(path, {}) for path in ["/overview", "/memories", "/context", "/sessions", "/insights", "/review", "/audit"]],
        *[(f"/memories/{view}", {"id": "typed"}) for view in ["show", "edit", "supersede"]],
        *[("/memories", {name: MARKUP}) for name in ["q", "tag", "block", "scope"]],
        ("/memories/show", {"id": "loaded"}),
        ("/context", {"model": MARKUP, "prompt": MARKUP}),
        ("/sessions", {"q": MARKUP}),
        *[("/sessions/show", {"id": session}) for session in [MARKUP, "worked"]],
    ]
    for path, query in views:
        page.goto(site.address(path, **query))
        check()
        assert "<img id=planted src=x>" in (page.locator("body").text_content() or ""), page.url
    for address in [
        site.url,
        site.address("/activity", done=MARKUP),
        site.address("/audit", done="saved", change=MARKUP),
    ]:
        page.goto(address)
        check()

    page.goto(site.address("/memories/show", id="typed"))
    expect(page.locator(".lead")).to_have_text(f"{MARKUP} description")
    expect(page.locator(".content")).to_contain_text(f"{MARKUP} edited")
    page.goto(site.address("/memories"))
    page.get_by_label("Search", exact=True).fill("planted")
    expect(page.locator("mark").first).to_have_text("planted")
    check()

    page.goto(site.address("/memories/new"))
    page.get_by_text("More settings").click()
    fields_typed = page.locator(".editor :is(textarea, input:not([type]))").all()
    for typed in fields_typed:
        typed.fill(MARKUP)
    press(page, "Save to shop")
    expect(page.get_by_role("alert")).to_be_visible()
    assert [typed.input_value() for typed in fields_typed] == [MARKUP] * 8
    check()
