"""Tries each limit at its value, just past it and far past it; then each kind of input at one size and at ten times."""

import argparse
import gzip
import io
import json
import zipfile
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from capped import MEMORY_CAP, SECONDS_CAP, Request, attempt
from measure import figure, note, print_machine, print_table

MIB = 1 << 20
# Ten times the input may cost this many times as much. A quadratic would cost a hundred.
IN_STEP = 20
Make = Callable[[int], Request]


def filled(piece: str, size: int) -> str:
    return (piece * (size // len(piece) + 1))[:size]


def words(size: int) -> str:
    return " ".join(f"w{number:07x}" for number in range(size // 9 + 1))[:size]


def names(count: int) -> list[str]:
    return [f"n{number}" for number in range(count)]


def nested(levels: int) -> str:
    return '{"a":' * levels + "1" + "}" * levels


def padded(start: str, size: int, end: str = "}") -> str:
    return start.ljust(size - len(end)) + end


def lines(records: Iterable[object]) -> str:
    return "".join(json.dumps(record) + "\n" for record in records)


def post(operation: str, **fields: object) -> Request:
    return Request(["POST", operation], json.dumps(fields))


def save(**fields: object) -> Request:
    return post("remember", **{"scope": "global", "content": "Use tabs"} | fields)


def remember(text: str, *flags: str) -> Request:
    return Request(["remember", "-", "--load", *(flags or ["search"])], text)


def load(name: str, content: str | bytes) -> Request:
    return Request(["import", name], files={name: content})


def trust(files: dict[str, str]) -> Request:
    return Request(["trust"], files={f".lorebook/{name}.md": content for name, content in files.items()})


def hook(event: str, **fields: object) -> Request:
    return Request(["hook", "claude-code"], json.dumps({"hook_event_name": event, "session_id": "s"} | fields))


def failure(command: str, output: str) -> Request:
    return hook("PostToolUseFailure", tool_name="Bash", tool_input={"command": command}, error=output)


def messages(text: str) -> Request:
    return Request(["context", "--session", "s", "--messages", "-"], text)


def turns(count: int) -> list[dict[str, str]]:
    return [
        {"role": ("assistant", "user")[(count - number) % 2], "content": f"Turn {number}"} for number in range(count)
    ]


def query(text: str) -> Request:
    return Request(["recall", "--batch"], lines([{"query": text}]), before=[remember(words(20_000))])


def tier(tier_name: str, count: int) -> Request:
    memories = [{"content": name, "description": name, "load": tier_name} for name in names(count)]
    return post("remember_batch", scope="global", memories=memories)


def preloading(count: int) -> Request:
    notes = lines({"content": name, "name": name, "load": "search", "scope": "global"} for name in names(1_001))
    saved = Request(["import", "-", "--global"], notes)
    return replace(post("context", session="s", preload=names(count)), before=[saved])


def zipped(depth: int) -> bytes:
    name, content = "a.jsonl", b'{"content": "Use tabs"}\n'
    for _ in range(depth):
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            archive.writestr(name, content)
        name, content = "a.zip", packed.getvalue()
    return content


def unpacking_to(mebibytes: int) -> Request:
    """Comments, a mebibyte each. gzip files may be joined."""
    return load("a.jsonl.gz", gzip.compress(padded("#", MIB, "\n").encode()) * mebibytes)


def with_values(count: int) -> str:
    return ",".join(["0"] * count)


def chat(count: int, title: str) -> Request:
    message = {"author": {"role": "user"}, "content": {"content_type": "text", "parts": ["Hello"]}}
    nodes = {str(number): {"parent": str((number - 1) % count), "message": message} for number in range(count)}
    return load("chat.json", json.dumps([{"id": "c", "title": title, "mapping": nodes}]))


def transcript(count: int, folder: str) -> Request:
    said = ({"type": turn["role"], "sessionId": "s", "message": turn} for turn in turns(count))
    return load("a.jsonl", lines([next(said), {"type": "user", "sessionId": "s", "cwd": folder, "message": {}}, *said]))


PROMPT = '{"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "Hello"'
HEADER = '{"type": "header", "format": "lorebook", "version": 1}\n'
CITED = {"path": "a", "digest": "0"}

# What it is, its value, a value far past it, and the request for a value.
LIMITS: list[tuple[str, int, int, Make]] = [
    ("`always` text", 2_000, 60 * MIB, lambda n: remember("x" * n, "always")),
    ("`index` text", 8_192, 60 * MIB, lambda n: remember("x" * n, "index", "--description", "A")),
    ("`search` text", MIB, 200 * MIB, lambda n: remember(words(min(n, 2 * MIB)).ljust(n, "x"))),
    ("`always` memories", 200, 1_000, lambda n: tier("always", n)),
    ("`index` memories", 200, 1_000, lambda n: tier("index", n)),
    ("name", 64, 15 * MIB, lambda n: save(name="x" * n)),
    ("block", 64, 15 * MIB, lambda n: save(block="x" * n)),
    ("description", 200, 15 * MIB, lambda n: save(description="x" * n)),
    ("tags", 256, 900_000, lambda n: save(tags=names(n))),
    ("model patterns", 256, 900_000, lambda n: save(models=names(n))),
    ("cited files", 256, 300_000, lambda n: save(cites=[CITED | {"path": name} for name in names(n)])),
    (
        "overlays",
        256,
        200_000,
        lambda n: load("a", lines([{"content": "A", "overlays": dict.fromkeys(names(n), "B")}])),
    ),
    ("a tag", 1_024, 15 * MIB, lambda n: save(tags=["x" * n])),
    ("author", 1_024, 15 * MIB, lambda n: save(author="x" * n)),
    ("role", 1_024, 15 * MIB, lambda n: save(role="x" * n)),
    ("ref", 1_024, 15 * MIB, lambda n: save(ref="x" * n)),
    ("a cited path", 1_024, 15 * MIB, lambda n: save(cites=[CITED | {"path": "x" * n}])),
    ("paths", 100, 19_000, lambda n: save(paths=names(n))),
    ("a path's glob", 500, 15 * MIB, lambda n: save(paths=["x" * n])),
    ("a cited file", 16 * MIB, 200 * MIB, lambda n: Request(["remember", "A", "--cites", "a"], files={"a": "x" * n})),
    ("metadata", 65_536, 15 * MIB, lambda n: save(metadata={"a": "x" * (n - 8)})),
    ("metadata's levels", 32, 10_000, lambda n: Request(["remember", "A", "--metadata", nested(n)])),
    ("project name", 64, 15 * MIB, lambda n: post("create_project", name="x" * n)),
    ("project key", 1_024, 15 * MIB, lambda n: post("create_project", key="x" * n)),
    ("folder's path", 2_048, 15 * MIB, lambda n: post("locate", repository={"path": "x" * n})),
    ("folder's remote", 2_048, 15 * MIB, lambda n: post("locate", repository={"path": "/a", "remote": "x" * n})),
    ("token name", 128, 15 * MIB, lambda n: post("create_token", name="x" * n)),
    ("organisation name", 128, 100_000, lambda n: Request(["org", "create", "x" * n])),
    (
        "a token's projects",
        1_000,
        900_000,
        lambda n: replace(
            post("create_token", name="a", projects=["a"] * n), before=[post("create_project", name="a")]
        ),
    ),
    ("user name", 128, 15 * MIB, lambda n: post("add_user", name="x" * n)),
    ("session id", 1_024, 15 * MIB, lambda n: post("context", session="x" * n)),
    ("mute", 1_000, 900_000, lambda n: post("context", session="s", mute=names(n))),
    ("preload", 1_000, 900_000, preloading),
    ("any list", 20_000, 900_000, lambda n: post("recall", query="a", kinds=["fact"] * n)),
    ("budget", 10_000_000, 1 << 62, lambda n: post("context", session="s", budget=n)),
    ("`k`", 1_000, 1 << 62, lambda n: post("recall", query="a", k=n)),
    ("`limit`", 10_000, 1 << 62, lambda n: post("list", limit=n)),
    (
        "`show`",
        1_000,
        900_000,
        lambda n: Request(["POST", "show"], json.dumps({"refs": ["a"] * n}), before=[save(name="a")]),
    ),
    ("`remember_batch`", 1_000, 200_000, lambda n: tier("search", n)),
    (
        "`consolidate`",
        1_000,
        200_000,
        lambda n: post("consolidate", scope="global", save=[{"content": name, "load": "search"} for name in names(n)]),
    ),
    (
        "`import` batch",
        10_000,
        300_000,
        lambda n: post("import", scope="global", records=[{"record": {"content": name}} for name in names(n)]),
    ),
    ("request body", 16 * MIB, 200 * MIB, lambda n: Request(["POST", "list"], padded("{", n))),
    (
        "request's levels",
        64,
        900_000,
        lambda n: Request(
            ["POST", "context"], f'{{"session": "s", "messages": [{{"type": "x", "a": {nested(n - 3)}}}]}}'
        ),
    ),
    (
        "request's values",
        1_000_000,
        8_000_000,
        lambda n: Request(
            ["POST", "context"], f'{{"session": "s", "messages": [{{"type": "x", "a": [{with_values(n - 5)}]}}]}}'
        ),
    ),
    ("message list", 64 * MIB, 200 * MIB, lambda n: messages(padded('[{"role": "user", "content": "Hello"}', n, "]"))),
    (
        "message list's values",
        1_000_000,
        30_000_000,
        lambda n: messages(f'[{{"type": "x", "a": [{with_values(n - 3)}]}}]'),
    ),
    ("hook payload", 64 * MIB, 200 * MIB, lambda n: Request(["hook", "claude-code"], padded(PROMPT, n))),
    (
        "hook payload's values",
        1_000_000,
        30_000_000,
        lambda n: Request(["hook", "claude-code"], f'{PROMPT}, "a": [{with_values(n - 4)}]}}'),
    ),
    ("import line", 32 * MIB, 200 * MIB, lambda n: load("a.jsonl", HEADER + padded('{"content": "A"', n) + "\n")),
    (
        "import record's values",
        1_000_000,
        15_000_000,
        lambda n: load("a.jsonl", f'{{"memory": "A", "a": [{with_values(n - 2)}]}}\n'),
    ),
    ("import record's levels", 127, 900_000, lambda n: load("a.jsonl", f'{{"memory": "A", "a": {nested(n - 1)}}}\n')),
    ("note", 32 * MIB, 200 * MIB, lambda n: load("a.md", padded("A", n, "\n"))),
    ("table's row", 4 * MIB, 200 * MIB, lambda n: load("a.csv", "content,tags\n" + padded("A,", n, "b") + "\n")),
    ("table's columns", 1_000, 9_000, lambda n: load("a.csv", ",".join(["content", *names(n - 1)]) + "\nA\n")),
    ("table's header line", 50, 900_000, lambda n: load("a.csv", "A report\n" * (n - 1) + "content,tags\nA,b\n")),
    ("claude.ai summary", MIB, 30 * MIB, lambda n: load("a.json", padded('{"conversations_memory":"A', n, '"}'))),
    ("shared file", 64 << 10, 200 * MIB, lambda n: trust({"a": padded("A", n, "\n")})),
    ("shared files", 1_000, 20_000, lambda n: trust({name: f"---\nload: search\n---\n{name}" for name in names(n)})),
    ("archives in archives", 2, 100, lambda n: load("a.zip", zipped(n))),
    ("unpacked MiB", 4_096, 100_000, unpacking_to),
]

# What it is, a size that is usual or large, and the request for a size.
SHAPES: list[tuple[str, int, Make]] = [
    ("Save: one line of distinct words", 100_000, lambda n: remember(words(n))),
    ("Save: short lines", 100_000, lambda n: remember(filled("a\n", n))),
    ("Save: no spaces", 100_000, lambda n: remember(filled("aB3/", n))),
    ("Save: Chinese and accents", 100_000, lambda n: remember(filled("迁移数据库e\u0301\u200d", n))),
    ("Save: near-secrets", 100_000, lambda n: remember(filled("token:sk-eyJ-a://b:c/password==AKIA-", n))),
    ("Save: near-keys", 100_000, lambda n: remember(filled("Comment: -----BEGIN PRIVATE KEY-----a\n", n))),
    ("Save: tags of 1,000 characters", 25, lambda n: save(tags=[name + words(990) for name in names(n)])),
    ("Save: a batch", 100, lambda n: tier("search", n)),
    ("Query: distinct words", 1_000_000, lambda n: query(words(n))),
    ("Query: no spaces", 1_000_000, lambda n: query("x" * n)),
    ("Query: dates", 1_000_000, lambda n: query(filled("3 may in june ", n))),
    (
        "Query: tags",
        2_000,
        lambda n: Request(["POST", "recall"], json.dumps({"query": "tabs", "tags": names(n)}), before=[save()]),
    ),
    (
        "Hook: a prompt of braces",
        3_000_000,
        lambda n: Request(["hook", "claude-code"], PROMPT[:-1].ljust(n, "}") + '"}'),
    ),
    ("Hook: a prompt of secrets", 1_000_000, lambda n: hook("UserPromptSubmit", prompt=filled("password=a1b2 ", n))),
    (
        "Hook: a prompt of nested tags",
        1_000_000,
        lambda n: hook("UserPromptSubmit", prompt=filled("<pri", n // 2) + filled("vate></private>", n // 2)),
    ),
    ("Hook: a failure's output", 1_000_000, lambda n: failure("make", filled("\x1b[31merror: at a.rs:1\n", n))),
    ("Hook: a command of many parts", 1_000_000, lambda n: failure(filled("a <<E && (b; ", n), "error")),
    ("Messages: context", 20_000, lambda n: messages(json.dumps(turns(n)))),
    (
        "Messages: parts of one",
        20_000,
        lambda n: messages(
            json.dumps([{"role": "user", "content": [{"type": "text", "text": name} for name in names(n)]}])
        ),
    ),
    ("Messages: capture", 500, lambda n: post("capture", scope="global", session="s", messages=turns(n))),
    ("Import: JSON Lines", 1_000, lambda n: load("a.jsonl", lines({"content": name} for name in names(n)))),
    (
        "Import: descriptions that give one name",
        200,
        lambda n: load(
            "a.jsonl", lines({"content": "A", "description": f"API {chr(0x4E00 + number)}"} for number in range(n))
        ),
    ),
    ("Import: one event repeated", 1_000, lambda n: load("a.jsonl", lines([{"content": "Same", "kind": "error"}] * n))),
    ("Import: rows with open quotes", 3_000, lambda n: load("a.csv", "content,tags\n" + 'a","b\n' * n)),
    (
        "Import: rules under a long heading",
        1_000,
        lambda n: load("AGENTS.md", f"# {words(20 * n)}\n" + "".join(f"- {name}\n" for name in names(n))),
    ),
    (
        "Import: keys of front matter",
        10_000,
        lambda n: load("a.md", "---\n" + "".join(f"{name}: a: b\n" for name in names(n)) + "---\nA"),
    ),
    ("Import: refused records", 10_000, lambda n: load("a.jsonl", lines([{"content": "A", "kind": "x"}] * n))),
    ("Import: a looped chat with a long title", 1_000, lambda n: chat(n, words(20 * n))),
    (
        "Import: observations of a long name",
        300,
        lambda n: load("a.jsonl", lines([{"type": "entity", "name": words(20 * n), "observations": names(n)}])),
    ),
    ("Import: a transcript in a long folder", 1_000, lambda n: transcript(n, "/" + "x" * 100 * n)),
]


def try_limit(name: str, limit: int, far: int, make: Make, has_model: bool) -> list[Any]:
    at, past, far_past = (attempt(make(size), has_model) for size in (limit, limit + 1, far))
    faults = [f"refused at the limit: {at.error}"] if at.error else []
    for where, outcome in (("just", past), ("far", far_past)):
        if not (outcome.error and outcome.error.get("message") and outcome.error.get("hint")):
            faults.append(f"no refusal {where} past it: {outcome.error}")
        elif outcome.is_stored:
            faults.append(f"stored {where} past it")
    code = (far_past.error or {}).get("code", "")
    costs = [at.seconds, at.peak_mb, f"{far:,}", code, far_past.seconds, far_past.peak_mb]
    return [name, f"{limit:,}", *costs, "; ".join(faults)]


def try_shape(name: str, size: int, make: Make, has_model: bool) -> list[Any]:
    small, large = attempt(make(size), has_model), attempt(make(10 * size), has_model)
    growth = large.seconds / small.seconds
    faults = [outcome.error["code"] for outcome in (small, large) if outcome.error and "hint" not in outcome.error]
    faults += ["out of step"] if growth > IN_STEP else []
    answer = (large.error or {}).get("code", "")
    costs = [small.seconds, large.seconds, figure(growth), small.peak_mb, large.peak_mb]
    return [name, f"{size:,}", *costs, answer, "; ".join(faults)]


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("only", nargs="?", default="", help="try only the rows whose name holds this")
    arguments.add_argument("--model", action="store_true", help="embed too, which takes far longer")
    options = arguments.parse_args()
    print_machine()
    print(f"Each process is capped at {MEMORY_CAP >> 20} MiB and {SECONDS_CAP} s of processor time.")

    def rows(attempt_row: Callable[..., list[Any]], cases: Iterable[tuple[Any, ...]]) -> list[list[Any]]:
        done = []
        for case in (case for case in cases if options.only in case[0]):
            done.append(attempt_row(*case, options.model))
            note(f"{case[0]}: {done[-1][-1] or 'ok'}")
        return done

    limits, shapes = rows(try_limit, LIMITS), rows(try_shape, SHAPES)
    print_table(["Limit", "Value", "CPU s", "MB", "Far past", "Refusal", "CPU s", "MB", "Fault"], limits)
    print_table(["Input", "Size", "CPU s", "At 10×", "Growth", "MB", "At 10×", "Refusal", "Fault"], shapes)
    raise SystemExit(any(row[-1] for row in limits + shapes))


if __name__ == "__main__":
    main()
