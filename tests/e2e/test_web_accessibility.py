"""axe-core on every view, in both themes and at both widths."""

from playwright.sync_api import Page

from agents import PACKAGES
from web import MISTAKE, Site, edit, hook, load, press, prompt, remember_at, reply, work

FIND = """async () => (await axe.run({ resultTypes: ["violations"] })).violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map((node) => `${id} at ${node.target}: ${node.failureSummary}`))"""


def faults_of(page: Page) -> list[str]:
    # Evaluating it gets past the page's security policy, which a script tag would not.
    page.evaluate((PACKAGES / "axe-core/axe.min.js").read_text())
    page.evaluate("document.querySelectorAll('main details:not([name])').forEach((drawer) => (drawer.open = true))")
    faults = []
    for scheme, width in (("light", 1280), ("dark", 360)):
        page.emulate_media(color_scheme="dark" if scheme == "dark" else "light")
        page.set_viewport_size({"width": width, "height": 800})
        faults += [f"{page.url}, {scheme}: {fault}" for fault in page.evaluate(FIND)]
    return faults


def test_no_view_has_a_serious_fault(site: Site) -> None:
    desk = site.desk
    for rule in ["Use tabs in the build scripts", "Do not use tabs in the build scripts"]:
        desk.lorebook("remember", "--tag", "style", rule)
    desk.lorebook("remember", "--name", "port", "--description", "Where it listens", "The port is 71.")
    desk.lorebook("edit", "port", "--content", "The port is 72.")
    remember_at(desk, "2020-01-01T00:00:00Z", "We run Node 12.")
    load(desk, *({"content": "Error: kiln is cold", "kind": "error", "session": day} for day in ["mon", "tue"]))
    task = prompt("Move the kiln's timer to UTC. From now on, always answer in French.")
    work(desk, "monday", task, edit("timer.py"), *MISTAKE, reply("Fait."))
    hook(desk, "tuesday")
    desk.lorebook("maintain")
    block = desk.lorebook("session", "show", "tuesday")["deliveries"][0]["id"]

    page = site.log_in()
    faults = faults_of(page)
    plain = "overview memories memories/new context sessions insights review activity audit missing".split()
    for path, query in [
        *[(path, {}) for path in plain],
        ("memories", {"q": "tabs"}),
        ("memories/edit", {"id": "port"}),
        ("sessions/show", {"id": "monday"}),
        ("sessions/delivery", {"id": "tuesday", "block": block}),
        ("memories/show", {"id": "port"}),
    ]:
        page.goto(site.address(f"/{path}", **query))
        faults += faults_of(page)
    press(page, "Pin")
    page.get_by_role("button", name="Share…").click()
    faults += faults_of(page)
    page.keyboard.press("Escape")
    press(page, "Log out")
    faults += faults_of(page)
    assert not faults, "\n".join(faults)
