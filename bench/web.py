"""How long the server takes to answer each view of the web page, in a small store and a large one."""

import json
import re
import urllib.request
from functools import partial
from urllib.parse import urlencode

from corpus import Corpus
from measure import Process, median_ms, print_machine, print_table, processor_ms, require
from stores import BINARY, Home, Stores

ROUNDS = 21
# As many as a busy project has while its receipts are kept.
SESSIONS = 260
TOOLS = 20


def work(home: Home, prompts: list[str]) -> str:
    """Plays sessions through the hook, so that there are records, receipts and lessons. Gives the last one's id."""
    for number, prompt in enumerate(prompts):
        session, tool = f"worked-{number}", f"tool{number % TOOLS}"
        hook = partial(home.hook, session=session)
        hook("SessionStart", source="startup")
        hook("UserPromptSubmit", prompt=prompt)
        hook("PostToolUse", tool_name="Edit", tool_input={"file_path": f"src/part{number % TOOLS}.rs"})
        missing = f"bash: {tool}: command not found"
        hook("PostToolUseFailure", tool_name="Bash", tool_input={"command": f"{tool} check"}, error=missing)
        hook("PostToolUse", tool_name="Bash", tool_input={"command": f"uv run {tool} check"}, tool_response={})
        hook("Stop", last_assistant_message=f"Part {number} is done.")
    return session


def measure(home: Home, queries: list[str]) -> dict[str, tuple[float, float]]:
    """Each view's median time, and the mean processor time that the server spent on it."""
    home.run("remember", "--block", "style", "Prefer named exports.")
    turn = home.json("list", "--kind", "turn", "--limit", "1")["memories"][0]
    session = work(home, queries)
    block = home.json("session", "show", session)["deliveries"][0]["id"]
    with Process([BINARY, "serve", "--port", "0", "--json"], home.environment, home.folder) as server:
        assert server.child.stdout
        started = json.loads(server.child.stdout.readline())
        browser = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor())
        browser.open(started["login_url"]).read()

        def fetch(path: str, expected: str, query: dict[str, str]) -> None:
            page = browser.open(f"{started['url']}{path}?{urlencode({'scope': home.project, **query})}").read().decode()
            require(re.search(expected, page), page)

        def view(path: str, expected: str, typed_in: str | None = None, **query: str) -> tuple[float, float]:
            rounds = [query | ({typed_in: text} if typed_in else {}) for text in queries[:ROUNDS]]
            before = processor_ms(server.child.pid)
            median = median_ms(partial(fetch, path, expected), rounds)
            return median, (processor_ms(server.child.pid) - before) / ROUNDS

        try:
            return {
                "Scopes": view("/", home.project),
                "Overview": view("/overview", "(?s)Repeated mistakes.*uv run.*is done"),
                "Memories, with the chips' counts": view("/memories", "data-row"),
                "A search as you type": view("/memories", r"meaning \+", typed_in="q", part="results"),
                "A search, as a whole page": view("/memories", r"meaning \+", typed_in="q"),
                "A chip that few memories match": view("/memories", "named exports", block="style", part="results"),
                "A search of the trash": view("/memories", "Nothing matches", state="trashed", q="exports"),
                "One memory": view("/memories/show", "polyline", id=turn["id"]),
                "The editor": view("/memories/edit", "textarea", id=turn["id"]),
                "Context": view("/context", "named exports"),
                "Context, with a first prompt": view("/context", "Added by that prompt", typed_in="prompt"),
                "Sessions": view("/sessions", "is done"),
                "Sessions, by words": view("/sessions", "is done", typed_in="q"),
                "Sessions, by file": view("/sessions", "src/part7.rs", q="part7.rs"),
                "A session": view("/sessions/show", "as sent", id=session),
                "A delivery": view("/sessions/delivery", "uv run", id=session, block=block),
                "Insights": view("/insights", "uv run"),
                "Review": view("/review", "Nothing to review"),
                "Activity": view("/activity", "Opening block"),
                "Audit log": view("/audit", r'"timeline">\s*<li'),
            }
        finally:
            server.child.terminate()


def main() -> None:
    arguments = Stores.parser(__doc__)
    arguments.add_argument("--sizes", type=int, nargs="+", default=[6_000, 100_000], help="how many memories")
    options = arguments.parse_args()
    corpus = Corpus.load(options.data)
    print_machine()
    for size in options.sizes:
        with Stores(corpus, options.embedded).home(size).copy() as home:
            times = measure(home, corpus.queries(SESSIONS))
        head = [f"{size:,} memories", "Median, ms", "Mean processor time, ms"]
        print_table(head, ([view, *figures] for view, figures in times.items()))


if __name__ == "__main__":
    main()
