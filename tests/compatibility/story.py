"""What the fixtures hold, one of everything, and the questions that read it back."""

import json
from typing import Any

from build import ROOT
from sandbox import Sandbox

HISTORY = ROOT / "examples/shop.jsonl"
ERASED = "The safe's combination is on the fridge"
REPEATED = "Invoices are numbered by year"
KEYED = "User 42/é"
CONFLICT = ["The bakery opens on Sundays", "The bakery does not open on Sundays"]
REPLY_AFTER_UPGRADE = {
    "session_id": "hooked",
    "hook_event_name": "Stop",
    "last_assistant_message": "It is at cone 10 now.",
}
FAILING = {"tool_name": "Bash", "tool_input": {"command": "make glaze"}}
SENT_ONCE = {"scope": "shop", "content": "Sent with a key", "kind": "decision"}

# What an export carries too, and then what only a store does.
PORTABLE_READS = [
    *(f"list --all --limit 1000 --state {state}" for state in ["live", "superseded", "trashed"]),
    "history --all --limit 1000",
    "project list",
    "session list --all",
    "session show monday",
    *(f"insights list --all --status {status}" for status in ["active", "applied", "dismissed", "retired"]),
    "capture status --project quiet",
    "capture status --project shop --session muted",
]
STORE_READS = [
    "review --all",
    "activity",
    "token list",
    "user list",
    "org list",
    "--as-user ana list --project shop --kind preference",
    "--org acme list --project bulk --limit 2",
]


def tell(box: Sandbox) -> dict[str, Any]:
    """Fills a store. Gives what a test must know and cannot read from it."""
    shop = box.with_model().inside("shop")
    _memories(shop)
    _projects(shop)
    _sessions(shop)
    _insights(shop)
    _tidying(shop)
    shop.json(f"sync {shop.root}/synced")
    shop.json("sync --stop")
    known = _team(shop)
    _large_scope(box)
    return known | {"transcript": _transcript(shop)}


def _memories(shop: Sandbox) -> None:
    shop.json(f"import {HISTORY}")
    shop.json("import -", '{"content": "Hello from Ana", "kind": "turn", "role": "user", "author": "Ana", "ref": "t1"}')
    shop.using(LOREBOOK_NOW="2025-01-01T00:00:00Z").json("remember 'We deploy on Fridays' --name expired")
    (shop.folder / "retry.rs").write_text("three times")
    for command in [
        "remember --global --kind preference --name answers 'Answer briefly'",
        "remember --global --block style 'Use spaces'",
        "remember --block style --name indent --pin --importance 0.9 --tag go 'Indent Go with tabs'",
        "edit indent --content 'Indent Go and Make with tabs'",
        "edit indent --overlay gpt-5 --content 'Never convert them'",
        "remember --name small-models --model small --model 'qwen*' 'Take one step at a time'",
        "remember --kind procedure --description 'How we retry' --name retry --cites retry.rs 'Three times'",
        "confirm retry",
        """remember --kind scratch --metadata '{"n": [1, 2.5, null], "é": {"ok": true}}' '窑炉 🔥 "quoted" \\ text'""",
        "remember --kind decision --outcome failed --at 2026-03-01 --session monday 'We tried a CDN'",
        "remember --name kiln --load search 'The kiln code is 17'",
        "remember --supersedes kiln --load search 'The kiln code is 71'",
        "remember --name sale --load search --expires 2090-01-01 'The spring sale is on'",
        "remember --name glazes --path 'glazes/**' 'Recipes are in grams'",
        "remember --name trashed 'An old note'",
        "forget trashed",
        "remember --name restored 'A note that came back'",
        "forget restored",
        "restore restored",
        "remember --name part 'Half of a rule'",
        "consolidate --delete part --save 'The whole rule'",
        "remember 'A slip'",
        "undo",
        f"remember '{REPEATED}'",
        f'remember --name erased "{ERASED}"',
        "forget erased --erase",
    ]:
        shop.json(command)


def _projects(shop: Sandbox) -> None:
    keyed = shop.json(f"project create --key '{KEYED}'")["project"]["id"]
    shop.json(f"remember --project {keyed} 'Prefers email'")
    shop.json("project create quiet")
    shop.json("capture off --project quiet")
    clone = shop.inside("clone")
    clone.json("remember 'Saved before the link'")
    clone.json("project link shop")


def _sessions(shop: Sandbox) -> None:
    shop.json("context --session monday --model gpt-5 --mute answers --preload retry --budget 9000")
    shop.json("context --session monday --event compact")
    shop.json("remember --name freeze 'No deploys until April'")
    shop.json("forget restored --session monday")
    shop.json("context --session monday --prompt 'What is the kiln code?'")
    for session in ["monday", "b", "c"]:
        shop.json(f"show vat --session {session}")
    shop.json("capture off --session muted")
    shop.hook("taught", "UserPromptSubmit", prompt="From now on, weigh the clay twice.")
    missing = {"tool_name": "Bash", "tool_input": {"command": "npm test"}, "error": 'npm error Missing script: "test"'}
    shop.hook("taught", "PostToolUseFailure", **missing)
    shop.hook("taught", "PostToolUse", tool_name="Bash", tool_input={"command": "npm run check"})
    shop.hook("hooked", "UserPromptSubmit", prompt="Fire the kiln")
    shop.hook("hooked", "Stop", last_assistant_message="I set it to cone 6.")
    shop.hook("hooked", "UserPromptSubmit", prompt="No, use cone 10 instead")
    shop.hook("hooked", "PostToolUseFailure", **FAILING, error="Exit code 2\nError: no rule to make glaze")
    shop.hook("hooked", "PostToolUse", tool_name="Bash", tool_input={"command": "cp glaze.mk Makefile"})


def _insights(shop: Sandbox) -> None:
    errors = [
        shop.json(f"remember --kind error --session e{n} 'Error: the label printer is offline'")["memory"]["id"]
        for n in range(2)
    ]
    shop.json("insights run")
    for error in errors:
        shop.json(f"forget {error}")
    shop.json("insights run")
    ids = {insight["type"]: insight["id"] for insight in shop.json("insights list")["insights"]}
    shop.json(f"insights feedback {ids['recurring_error']} helpful --comment 'It saved an hour'")
    shop.json(f"insights dismiss {ids['decision_pattern']}")
    shop.json(f"insights apply {ids['correction_pattern']} --to memory --yes")


def _tidying(shop: Sandbox) -> None:
    for content in CONFLICT:
        shop.json(f"remember '{content}'")
    shop.using(LOREBOOK_NOW="2026-03-10T00:00:00Z").json(
        "remember --load search --importance 0.2 --tag clay --tag stock 'We are low on stoneware'"
    )
    shop.json("maintain")
    [kept] = [item for item in shop.json("review")["items"] if item["memories"][0]["content"] == CONFLICT[0]]
    shop.json(f"review --keep {kept['id']}")
    shop.json("remember 'Parcels leave at 4 pm'")
    shop.json("remember 'Parcels leave at 5 pm'")
    shop.json("maintain")


def _team(shop: Sandbox) -> dict[str, Any]:
    shop.json("user add ana")
    shop.json("--as-user ana remember --project shop --kind preference 'Ana likes short diffs'")
    shop.json("--as-user ana remember --project shop --name monday 'Ana runs the Monday release'")
    shop.json("token create ci --role reader")
    shop.json("token link")
    token = shop.json("token create laptop --user ana --projects shop --expires 90d --rate-limit 600")["token"]
    with shop.serve() as server:
        answer = json.loads(server.send(token, "/v1/remember", SENT_ONCE, key="once"))
        update = {"name": "update", "arguments": {"name": "monday", "pinned": True}}
        server.send(token, "/mcp?project=shop", {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": update})
    return {"token": token, "sent_once": answer["memory"]["id"]}


def _large_scope(box: Sandbox) -> None:
    """A sketch takes 1,024 memories. They are in another organisation, to keep them out of the export."""
    box.json("org create acme")
    acme = box.using(LOREBOOK_ORG="acme")
    acme.json("project create bulk")
    with_vector = [acme.with_model().json(f"remember --project bulk '{text}'") for text in ["A pottery oven", "A bell"]]
    acme.json(
        "import - --project bulk --no-wait", '{"content": "tick", "kind": "turn", "visibility": "shared"}\n' * 1022
    )
    acme.json(f"forget --project bulk {with_vector[1]['memory']['id']}")


def _transcript(shop: Sandbox) -> str:
    common = {"sessionId": "past", "cwd": str(shop.folder), "timestamp": "2026-02-20T10:00:00Z"}
    records = [
        {"type": "user", "uuid": "1", "promptId": "p", "message": {"content": "Where is the wheel?"}},
        {"type": "assistant", "uuid": "2", "message": {"content": [{"type": "text", "text": "In the shed."}]}},
    ]
    transcript = "".join(json.dumps(record | common) + "\n" for record in records)
    (shop.root / "past.jsonl").write_text(transcript)
    shop.json(f"import {shop.root}/past.jsonl")
    return transcript
