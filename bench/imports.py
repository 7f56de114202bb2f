"""Time and peak memory of importing a large transcript tree and a large chat export, at a quarter and at full size."""

import json
import os
import random
import shutil
import subprocess
import tempfile
import time
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from corpus import Corpus
from measure import figure, note, parser, peak_mb, print_machine, print_table, require
from stores import BINARY

PROJECTS = 8
TURNS_PER_SESSION = 30
CALLS_PER_TURN = 5
# Said once, in the last record that is read.
NEEDLE = "The kiln code is quokka7."


class Writer:
    """Makes up sessions whose bulk, as in real ones, is tool output and bookkeeping."""

    def __init__(self, corpus: Corpus) -> None:
        self.chance = random.Random(0)
        self.pools = corpus.sentences

    def id(self) -> str:
        return f"{self.chance.getrandbits(128):032x}"

    def text(self, sentences: int, gap: str = " ") -> str:
        return gap.join(self.chance.choices(self.chance.choice(self.pools), k=sentences))

    def claude_turn(self, prompt: str) -> Iterator[dict[str, Any]]:
        yield {"type": "user", "promptId": self.id(), "message": {"role": "user", "content": prompt}}
        fails = self.chance.random() < 0.2
        for step in range(CALLS_PER_TURN):
            call, is_error = self.id(), fails and step == 0
            command = "make check" if step in (0, CALLS_PER_TURN - 1) else f"./tool --step {step}"
            use = {"type": "tool_use", "id": call, "name": "Bash", "input": {"command": command}}
            yield {"type": "assistant", "message": {"content": [use], "stop_reason": "tool_use"}}
            output = f"Exit code 1\nerror: {self.text(3)}" if is_error else self.text(self.chance.randrange(60), "\n")
            result = {"type": "tool_result", "tool_use_id": call, "is_error": is_error, "content": output}
            yield {"type": "user", "message": {"content": [result]}, "toolUseResult": {"stdout": output}}
        reply = [{"type": "text", "text": self.text(8)}]
        yield {"type": "assistant", "message": {"content": reply, "stop_reason": "end_turn"}}

    def tree(self, folder: Path, size: int) -> tuple[Path, int]:
        """Claude Code's `projects` folder, and its size. The oldest file, which is read last, has the needle."""
        written = number = 0
        while written < size:
            repository = folder / f"project{number % PROJECTS}"
            (repository / ".git").mkdir(parents=True, exist_ok=True)
            common = {"sessionId": self.id(), "cwd": str(repository), "timestamp": "2026-01-05T10:00:00Z"}
            prompts = [self.text(2) for _ in range(TURNS_PER_SESSION)] + [NEEDLE] * (number == 0)
            records = (record for prompt in prompts for record in self.claude_turn(prompt))
            path = folder / "projects" / f"-{repository.name}" / f"{common['sessionId']}.jsonl"
            path.parent.mkdir(parents=True, exist_ok=True)
            written += path.write_text(
                "".join(json.dumps(one | common | {"uuid": self.id()}) + "\n" for one in records)
            )
            number += 1
        return folder / "projects", written

    def conversation(self, ending: str) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        parent = None
        for text in [self.text((2, 16)[number % 2]) for number in range(19)] + [ending]:
            node, role = self.id(), ("user", "assistant")[len(mapping) % 2]
            content = {"content_type": "text", "parts": [text]}
            message = {"id": node, "author": {"role": role}, "create_time": 1767607200.5, "content": content}
            details = {"recipient": "all", "status": "finished_successfully", "metadata": {"request_id": self.id()}}
            mapping[node], parent = {"id": node, "parent": parent, "message": message | details}, node
        return {"id": self.id(), "title": self.text(1), "current_node": parent, "mapping": mapping}

    def export(self, folder: Path, size: int) -> tuple[Path, int]:
        """A ChatGPT archive, and the size of the one line of JSON in it."""
        path, written = folder / "export.zip", 0
        with (
            zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
            archive.open("conversations.json", "w") as file,
        ):
            file.write(b"[")
            while written < size:
                written += file.write(json.dumps(self.conversation(self.text(16))).encode() + b",")
            file.write(json.dumps(self.conversation(NEEDLE)).encode() + b"]")
        return path, written


@dataclass(frozen=True)
class Run:
    answer: Any
    seconds: float
    cpu_seconds: float
    peak_mb: float


def run(folder: Path, *arguments: str | Path) -> Run:
    # No model is fetched or loaded, so whatever is found is found by keyword.
    environment = {"HOME": folder, "LOREBOOK_HOME": folder / "home", "LOREBOOK_MODELS": folder / "no-models"}
    started = time.perf_counter()
    answer = folder / "answer.json"
    with (
        answer.open("w") as output,
        subprocess.Popen(
            [BINARY, "--json", *arguments],
            env=environment | {"LOREBOOK_EMBEDDING_DOWNLOAD": "false", "LOREBOOK_JOBS_BACKGROUND": "false"},
            cwd=folder,
            stdout=output,
        ) as child,
    ):
        # `ru_maxrss` would count this process, which the child was before it became Lorebook.
        peak = 0.0
        while not (ended := os.wait4(child.pid, os.WNOHANG))[0]:
            peak = max(peak, peak_mb(child.pid))
            time.sleep(0.01)
    _, status, usage = ended
    printed = answer.read_text()
    require(status == 0, printed)
    seconds = time.perf_counter() - started
    return Run(json.loads(printed), seconds, usage.ru_utime + usage.ru_stime, peak)


def measure(writer: Writer, kind: str, megabytes: float) -> list[str | float]:
    folder = Path(tempfile.mkdtemp(prefix="lorebook-bench-"))
    try:
        note(f"Writing and importing {megabytes:g} MB: {kind}")
        is_tree = kind == "transcript tree"
        path, size = (writer.tree if is_tree else writer.export)(folder, int(megabytes * 1e6))
        command: list[str | Path] = ["import", path, "--no-wait", *([] if is_tree else ["--global"])]
        first, second = run(folder, *command), run(folder, *command)
        require(second.answer["imported"] == 0, second.answer)
        found = run(folder, "recall", "quokka7", "--all").answer
        require(found["results"][0]["content"] == NEEDLE, found)
        require(run(folder, "status").answer["unembedded"] > 0, "the vectors were done already")
        sizes = [kind, figure(size / 1e6), f"{first.answer['imported']:,}"]
        return [*sizes, first.seconds, first.cpu_seconds, size / 1e6 / first.cpu_seconds, first.peak_mb, second.seconds]
    finally:
        shutil.rmtree(folder)


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--tree-mb", type=int, default=1000, help="the larger transcript tree")
    options.add_argument("--export-mb", type=int, default=200, help="the larger chat export, unpacked")
    arguments = options.parse_args()
    writer = Writer(Corpus.load(arguments.data))
    print_machine()
    inputs = [("transcript tree", arguments.tree_mb), ("chat export", arguments.export_mb)]
    rows = [measure(writer, kind, size / part) for kind, size in inputs for part in (4, 1)]
    print_table(
        ["Input", "MB", "Memories", "Seconds", "CPU seconds", "MB a CPU second", "Peak MB", "Again, seconds"], rows
    )


if __name__ == "__main__":
    main()
