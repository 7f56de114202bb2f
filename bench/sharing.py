"""What a repository's shared files and an idle sync add to a hook. Each is compared with a home that lacks them."""

import argparse
import json
import os
import resource
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from measure import RELEASE


class Machine:
    """A home, and a repository to work in."""

    def __init__(self, binary: Path, root: Path) -> None:
        self.binary, self.root, self.repository = binary, root, root / "shop"
        self.environment = {"PATH": os.environ["PATH"], "HOME": str(root), "LOREBOOK_HOME": str(root / "home")}
        self.environment |= {"LOREBOOK_EMBEDDING_MODEL": "none", "LOREBOOK_HOOK_DEADLINE_MS": "60000"}
        self.repository.mkdir(parents=True)
        subprocess.run(["git", "init", "-q"], cwd=self.repository, env=self.environment, check=True)

    def run(self, *arguments: str, text: str = "") -> str:
        command = [str(self.binary), *arguments]
        return subprocess.check_output(command, input=text, cwd=self.repository, env=self.environment, text=True)

    def fill(self, count: int, *flags: str) -> None:
        lines = (json.dumps({"content": fact(number), "load": "search"}) for number in range(count))
        self.run("import", "-", "--no-wait", *flags, text="\n".join(lines))

    def hook_ms(self, event: dict[str, str]) -> tuple[float, float]:
        """The time on the clock, and on a processor."""
        # The jobs' own round, at most once a minute, is in another process and is no part of a hook.
        if (lock := self.root / "home/sync.lock").exists():
            lock.touch()
        started, used = time.perf_counter(), processor_seconds()
        self.run("hook", "claude-code", text=json.dumps(event))
        return (time.perf_counter() - started) * 1000, (processor_seconds() - used) * 1000


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def fact(number: int) -> str:
    return f"Service {number} listens on port {8000 + number}."


def compare(title: str, machines: list[Machine], event: dict[str, str], rounds: int) -> None:
    events = [event | {"session_id": f"s{number}"} for number in range(rounds)]
    samples = [[machine.hook_ms(each) for machine in machines] for each in events]
    for column, measure in enumerate(["clock", "processor"]):
        without, with_it = (statistics.median(row[side][column] for row in samples) for side in range(2))
        print(f"| {title}, {measure} ms | {without:.1f} | {with_it:.1f} | {with_it - without:+.1f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=RELEASE / "lorebook")
    parser.add_argument("--files", type=int, default=500)
    parser.add_argument("--memories", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=200)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        plain, sharing, alone, syncing = (Machine(options.binary.resolve(), Path(folder, name)) for name in "abcd")
        print("| Hook | Without | With | More |\n| --- | --- | --- | --- |")

        plain.fill(options.files)
        (sharing.repository / ".lorebook").mkdir()
        for number in range(options.files):
            (sharing.repository / f".lorebook/{number}.md").write_text(f"---\nload: search\n---\n{fact(number)}\n")
        sharing.run("trust")
        prompt = {"hook_event_name": "UserPromptSubmit", "prompt": "Which port does service 7 listen on?"}
        compare(f"Prompt, {options.files} shared files", [plain, sharing], prompt, options.rounds)

        alone.fill(options.memories, "--global")
        shutil.copytree(alone.root / "home", syncing.root / "home")
        syncing.run("sync", str(Path(folder, "synced")))
        started = time.perf_counter()
        syncing.run("sync")
        idle_ms = (time.perf_counter() - started) * 1000
        for machine in (alone, syncing):
            # A hook that finds no job due asks about the sync all the same.
            machine.environment["LOREBOOK_JOBS_BACKGROUND"] = "false"
        stop = {"hook_event_name": "Stop", "last_assistant_message": "Done."}
        compare(f"End of turn, idle sync of {options.memories:,}", [alone, syncing], stop, options.rounds)
        print(f"\nA whole `lorebook sync` with nothing to do takes {idle_ms:.0f} ms.")


if __name__ == "__main__":
    main()
