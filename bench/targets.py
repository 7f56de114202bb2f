"""Prints each ratio that Lorebook's speed is held to, beside its target. Both sides of one are timed in turns."""

import argparse
import itertools
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import maintain
import speed
from corpus import Corpus
from hooks import Build, tool
from measure import elapsed_ms, figure, interleaved_ms, note, print_machine, print_table, require
from replay import Checkout, payloads, read_events
from scale import COLD_SAMPLES, WARM_SAMPLES, prompt_hook_ms, warm_recall
from stores import BINARY, Home, Stores

SMALL, LARGE, HUGE = 6_000, 100_000, 1_000_000
ROUNDS = 200
EARLY, LATE = 50, 5_000
TOOLS = ["git", "npm", "cargo", "make", "go", "docker", "pip", "gh"]


@dataclass(frozen=True)
class Ratio:
    name: str
    over_ms: float
    under_ms: float
    target: float
    is_least: bool = False

    def row(self) -> list[str | float]:
        ratio = self.over_ms / self.under_ms
        is_met = ratio >= self.target if self.is_least else ratio <= self.target
        target = f"{'at least' if self.is_least else 'at most'} {self.target:g}×"
        times = f"{figure(self.over_ms)} ÷ {figure(self.under_ms)}"
        return [self.name, times, f"{figure(ratio)}×", target, "met" if is_met else "missed"]


def idle_hook(stores: Stores, _: argparse.Namespace) -> Iterator[Ratio]:
    with tempfile.TemporaryDirectory() as home:
        build = Build(BINARY, Path(home), stores.corpus.texts(2_000))
        read = partial(build.hook, lambda number: tool("Read", file_path=f"src/{number}.rs"))
        hook, version = interleaved_ms([read, partial(build.hook, None)], range(ROUNDS))
        build.check()
    yield Ratio("A tool hook with nothing to say or store, over `lorebook --version`", hook, version, 1.5)


def replayed_prompts(_: Stores, options: argparse.Namespace) -> Iterator[Ratio]:
    if not (options.recording and options.against):
        return note("The replay needs --recording and --against.")
    times: list[list[float]] = []
    with tempfile.TemporaryDirectory() as ours, tempfile.TemporaryDirectory() as theirs:
        checkouts = [Checkout(BINARY, Path(ours)), Checkout(options.against.resolve(), Path(theirs))]
        started: set[str] = set()
        for event in itertools.islice(read_events(options.recording), options.events):
            session = event["session"]
            for checkout in checkouts:
                checkout.move_to(event)
                if session not in started:
                    checkout.run("maintain", "--due-only")
                    checkout.hook(session, {"hook_event_name": "SessionStart", "source": "startup"})
            started.add(session)
            for payload in payloads(event):
                pair = [elapsed_ms(partial(checkout.hook, session), payload) for checkout in checkouts]
                times += [pair] if event["event"] == "prompt" else []
    new, old = (sum(column) / len(times) for column in zip(*times, strict=True))
    yield Ratio(f"The mean prompt hook of a replay's {len(times):,}, against the other build", new, old, 0.6)


def teach(home: Home) -> None:
    """Plays a session that leaves a rule and a pitfall for each tool, and work for a brief."""
    send = partial(home.hook, session="taught")
    send("UserPromptSubmit", prompt="Add coupon codes to the checkout page")
    for name in TOOLS:
        send("UserPromptSubmit", prompt=f"From now on, never run {name} in the vendor-{name} folder.")
        failure = f"Exit code 1\nerror: unknown flag: --{name}-all"
        send("PostToolUseFailure", tool_name="Bash", tool_input={"command": f"{name} test --{name}-all"}, error=failure)
        send("PostToolUse", tool_name="Bash", tool_input={"command": f"{name} test"})
        send("PostToolUse", tool_name="Edit", tool_input={"file_path": f"src/{name}.ts"})
    send("Stop", last_assistant_message="Coupon codes now apply before tax.")


def session_start(stores: Stores, _: argparse.Namespace) -> Iterator[Ratio]:
    def start(home: Home, number: int) -> None:
        block = home.hook("SessionStart", f"timed-{number}", source="startup")
        require(all(words in block for words in ("oupon codes", "vendor-", "-all")), block)

    with stores.home(LARGE).copy() as large, stores.home(SMALL).copy() as small:
        for home in (large, small):
            teach(home)
        over, under = interleaved_ms([partial(start, large), partial(start, small)], range(COLD_SAMPLES))
    yield Ratio(f"A session's start with its brief and lessons, at {LARGE:,} against {SMALL:,}", over, under, 1.2)


def prompt_by_size(stores: Stores, _: argparse.Namespace) -> Iterator[Ratio]:
    with stores.home(HUGE).copy() as huge, stores.home(SMALL).copy() as small:
        over, under = prompt_hook_ms([huge, small], stores.corpus.queries(COLD_SAMPLES))
    yield Ratio(f"A whole prompt hook, at {HUGE:,} against {SMALL:,}", over, under, 2)


def recall_by_size(stores: Stores, _: argparse.Namespace) -> Iterator[Ratio]:
    for size, target in ((LARGE, 2), (HUGE, 5)):
        figures = warm_recall(stores.home(size), stores.corpus.queries(WARM_SAMPLES))
        recall, embedding = figures["Warm recall, ms"], figures["The query's embedding alone, ms"]
        yield Ratio(f"Warm recall at {size:,}, over the query's embedding", recall, embedding, target)


def save_by_peer(stores: Stores, _: argparse.Namespace) -> Iterator[Ratio]:
    ours, *theirs = (figures[speed.SAVE] for figures in speed.compare(stores.corpus, SMALL).values())
    yield Ratio("The fastest peer's save, over a durable one of Lorebook's", min(theirs), ours, 3, is_least=True)


def long_session(stores: Stores, _: argparse.Namespace) -> Iterator[Ratio]:
    prompts = stores.corpus.queries(LATE + ROUNDS)

    def send(home: Home, session: str, number: int) -> None:
        """Of ten events, one is a prompt and one a reply, and the rest are edits and commands."""
        if number % 10 == 0:
            home.hook("UserPromptSubmit", session, prompt=prompts[number], prompt_id=str(number))
        elif number % 10 == 9:
            home.hook("Stop", session, last_assistant_message=f"Part {number} now reads its settings at the start.")
        elif number % 2:
            home.hook("PostToolUse", session, tool_name="Edit", tool_input={"file_path": f"src/{number}.rs"})
        else:
            home.hook("PostToolUse", session, tool_name="Bash", tool_input={"command": f"cargo test part_{number}"})

    def turn(home: Home, session: str, first: int, number: int) -> None:
        for place in range(10):
            send(home, session, first + 10 * number + place)

    with stores.home(SMALL).copy() as home:
        for session, events in (("long", LATE), ("short", EARLY)):
            for number in range(events):
                send(home, session, number)
        turns = [partial(turn, home, "long", LATE), partial(turn, home, "short", EARLY)]
        late, early = interleaved_ms(turns, range(10))
        require(home.hook_failure() is None, home.hook_failure())
    yield Ratio(f"An event after a session's {LATE:,}th, against one after its {EARLY}th", late / 10, early / 10, 1.1)


def jobs_by_size(stores: Stores, _: argparse.Namespace) -> Iterator[Ratio]:
    over, under = (float(maintain.figures(stores.corpus, size)[maintain.AFTER_NEW]) for size in (LARGE, 10_000))
    yield Ratio(f"The jobs after {maintain.NEW} new memories, at {LARGE:,} against 10,000", over, under, 1.3)


ROWS: dict[str, Callable[[Stores, argparse.Namespace], Iterator[Ratio]]] = {
    "idle": idle_hook,
    "replay": replayed_prompts,
    "start": session_start,
    "prompt": prompt_by_size,
    "recall": recall_by_size,
    "save": save_by_peer,
    "session": long_session,
    "jobs": jobs_by_size,
}


def main() -> None:
    arguments = Stores.parser(__doc__)
    arguments.add_argument("--only", nargs="+", choices=ROWS, default=list(ROWS), help="which rows")
    arguments.add_argument("--recording", type=Path, help="a NAME.jsonl.gz of recorded sessions, as `replay` reads")
    arguments.add_argument("--against", type=Path, help="the build to replay it with as well")
    arguments.add_argument("--events", type=int, help="replay only this many")
    options = arguments.parse_args()
    print_machine()
    stores, rows = Stores(Corpus.load(options.data), options.embedded), []
    for ratio in itertools.chain.from_iterable(ROWS[name](stores, options) for name in options.only):
        note(str(ratio.row()))
        rows.append(ratio.row())
    print_table(["", "ms", "Ratio", "Target", ""], rows)


if __name__ == "__main__":
    main()
