"""How long the server takes to answer each view of the web page, in a small store and a large one."""

import json
import re
import urllib.request
from functools import partial
from urllib.parse import urlencode

from corpus import Corpus
from measure import Process, median_ms, print_machine, print_table, require
from stores import BINARY, Home, Stores

ROUNDS = 21


def measure(home: Home, queries: list[str]) -> dict[str, float]:
    home.run("remember", "--block", "style", "Prefer named exports.")
    turn = home.json("list", "--kind", "turn", "--limit", "1")["memories"][0]
    home.run("context", "--session", turn["session"])
    with Process([BINARY, "serve", "--port", "0", "--json"], home.environment, home.folder) as server:
        assert server.child.stdout
        started = json.loads(server.child.stdout.readline())
        browser = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor())
        browser.open(started["login_url"]).read()

        def fetch(path: str, expected: str, query: dict[str, str]) -> None:
            page = browser.open(f"{started['url']}{path}?{urlencode({'scope': home.project, **query})}").read().decode()
            require(re.search(expected, page), page)

        def view(path: str, expected: str, **query: str) -> float:
            return median_ms(partial(fetch, path, expected), [query] * ROUNDS)

        searches = [{"q": query, "part": "results"} for query in queries]
        try:
            return {
                "Memories, with the chips' counts": view("/memories", "data-row"),
                "A search as you type": median_ms(partial(fetch, "/memories", r"meaning \+"), searches),
                "A chip that few memories match": view("/memories", "named exports", block="style", part="results"),
                "One memory": view("/memories/show", "polyline", id=turn["id"]),
                "Context": view("/context", "named exports"),
                "A session": view("/sessions/show", "captured", id=turn["session"]),
                "Activity": view("/activity", "Opening block"),
                "Audit log": view("/audit", "Imported"),
            }
        finally:
            server.child.terminate()


def main() -> None:
    arguments = Stores.parser(__doc__)
    arguments.add_argument("--sizes", type=int, nargs="+", default=[6_000, 100_000], help="how many memories")
    options = arguments.parse_args()
    corpus = Corpus.load(options.data)
    print_machine()
    columns = []
    for size in options.sizes:
        with Stores(corpus, options.embedded).home(size).copy() as home:
            columns.append(measure(home, corpus.queries(ROUNDS)))
    head = ["Median, ms", *(f"{size:,} memories" for size in options.sizes)]
    print_table(head, ([view, *(column[view] for column in columns)] for view in columns[0]))


if __name__ == "__main__":
    main()
