"""mem0, MemPalace and ai-memory: each is installed in a folder of its own, and run with no network."""

import json
import shutil
import subprocess
import sys
import uuid
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from pathlib import Path

from huggingface_hub import hf_hub_download

from measure import WORK, Command, McpServer, Process, Session, note, require
from reference_models import ONNX_FLOAT, ONNX_REPOSITORY
from vectors import real_vectors

MODEL_FILES = ["config.json", "special_tokens_map.json", "tokenizer_config.json", "tokenizer.json", "vocab.txt"]
STOP_WORDS = (
    "a about an and are as at be been but by can did do does for from had has have he her his how i if in is it its "
    "me my no not of on or our she so that the their them they this to was we were what when where which who why "
    "will with you your"
)


class Peer(ABC):
    name: str
    requirements: tuple[str, ...]

    def __init__(self) -> None:
        self.folder = WORK / f"peer-{self.name.lower()}"

    def install(self) -> None:
        subprocess.run([sys.executable, "-m", "venv", self.folder], check=True)
        subprocess.run([self.folder / "bin/pip", "install", "--quiet", *self.requirements], check=True)

    @abstractmethod
    def place_model(self, home: Path) -> None:
        """Puts the model where the peer would have downloaded it to."""

    @abstractmethod
    def start(self, home: Path) -> AbstractContextManager[Session]: ...

    def filled_home(self, corpus_name: str, texts: list[str]) -> Path:
        """A home that holds `texts`. Kept between runs."""
        self._install_once()
        home = WORK / f"{self.requirements[0].replace('==', '-')}-{corpus_name}-{len(texts)}"
        if not (home / "filled").exists():
            note(f"Saving {len(texts):,} texts in {self.name}.")
            shutil.rmtree(home, ignore_errors=True)
            self.place_model(home)
            self.fill(home, corpus_name, texts)
            (home / "filled").touch()
        return home

    def fill(self, home: Path, corpus_name: str, texts: list[str]) -> None:
        with self.start(home) as session:
            for text in texts:
                session.save(text)

    def _install_once(self) -> None:
        stamp, wanted = self.folder / "installed", " ".join(self.requirements)
        if not stamp.exists() or stamp.read_text() != wanted:
            note(f"Installing {wanted}.")
            self.install()
            stamp.write_text(wanted)


class Mem0(Peer):
    name = "mem0"
    requirements = ("mem0ai==2.2.1", "fastembed==0.10.0", "tokenizers<1")

    def place_model(self, home: Path) -> None:
        _link_model(self._snapshot(home, "Qdrant--all-MiniLM-L6-v2-onnx"))
        # Its BM25 "model" is only lists of stop words, and every language's file must exist.
        bm25 = self._snapshot(home, "Qdrant--bm25")
        code = "from fastembed.sparse.bm25 import supported_languages; print(*supported_languages)"
        command = _offline([self.folder / "bin/python", "-c", code])
        for language in subprocess.check_output(command, env=_environment(home), text=True).split():
            (bm25 / f"{language}.txt").write_text(STOP_WORDS.replace(" ", "\n") if language == "english" else "")
        (bm25 / "config.json").write_text("{}")

    @contextmanager
    def start(self, home: Path) -> Iterator[Session]:
        command = _offline([self.folder / "bin/python", Path(__file__).with_name("mem0_driver.py")])
        with Process(command, _environment(home)) as process:

            def ask(**request: str) -> None:
                answer = process.ask(request)
                require(answer["results"], answer)

            yield Session(process, recall=lambda query: ask(query=query), save=lambda text: ask(content=text))

    @staticmethod
    def _snapshot(home: Path, repository: str) -> Path:
        folder, revision = home / f"fastembed/models--{repository}", "0" * 40
        (folder / "refs").mkdir(parents=True)
        (folder / "refs/main").write_text(revision)
        (folder / "snapshots" / revision).mkdir(parents=True)
        return folder / "snapshots" / revision


class MemPalace(Peer):
    name = "MemPalace"
    requirements = ("mempalace==3.11.0", "tokenizers<1")

    def place_model(self, home: Path) -> None:
        _link_model(home / ".cache/chroma/onnx_models/all-MiniLM-L6-v2/onnx")

    def fill(self, home: Path, corpus_name: str, texts: list[str]) -> None:
        """Saving each text would take a quarter of an hour, so all but the first go straight into its Chroma store."""
        super().fill(home, corpus_name, texts[:1])
        rest = json.dumps({"texts": texts[1:], "vectors": real_vectors(corpus_name, texts)[1:].tolist()})
        command = [self.folder / "bin/python", Path(__file__).with_name("chroma_loader.py"), home / "store"]
        subprocess.run(_offline(command), input=rest, text=True, env=_environment(home), check=True)

    @contextmanager
    def start(self, home: Path) -> Iterator[Session]:
        command = _offline([self.folder / "bin/mempalace-mcp", "--palace", home / "store"])
        with McpServer(command, _environment(home)) as server:

            def recall(query: str) -> None:
                answer = json.loads(server.call("mempalace_search", query=query, limit=10))
                require(answer.get("results"), answer)

            def save(text: str) -> None:
                answer = json.loads(server.call("mempalace_add_drawer", wing="bench", room="talk", content=text))
                require(answer.get("success") and "reason" not in answer, answer)

            yield Session(server, recall, save)


class AiMemory(Peer):
    name = "ai-memory"
    requirements = ("ai-memory@0.6.4",)

    def install(self) -> None:
        subprocess.run(
            ["cargo", "install", "--quiet", "--locked", "--root", self.folder, *self.requirements], check=True
        )

    def place_model(self, home: Path) -> None:
        repository = "sentence-transformers/all-MiniLM-L6-v2"
        hub = home / f".cache/huggingface/hub/models--{repository.replace('/', '--')}"
        for folder in (hub / "refs", hub / "snapshots/main", home / "store"):
            folder.mkdir(parents=True)
        (hub / "refs/main").write_text("main")
        for file in ("config.json", "tokenizer.json", "model.safetensors"):
            (hub / "snapshots/main" / file).symlink_to(hf_hub_download(repository, file))

    @contextmanager
    def start(self, home: Path) -> Iterator[Session]:
        command = _offline([self.folder / "bin/ai-memory", "--db", home / "store/memory.db", "mcp"])
        with McpServer(command, _environment(home)) as server:

            def recall(query: str) -> None:
                answer = json.loads(server.call("memory_recall", context=query, limit=10, format="json"))
                require(answer.get("memories") and "hybrid" in answer["mode"], answer)

            def save(text: str) -> None:
                # It merges memories that have one title.
                answer = json.loads(server.call("memory_store", title=uuid.uuid4().hex, content=text, tier="long"))
                require(answer.get("id") and not answer.get("duplicate"), answer)

            yield Session(server, recall, save)


def _link_model(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for file in (*MODEL_FILES, ONNX_FLOAT):
        (folder / Path(file).name).symlink_to(hf_hub_download(ONNX_REPOSITORY, file))


def _environment(home: Path) -> dict[str, str]:
    return {
        "HOME": str(home),
        "PATH": "/usr/bin:/bin",
        "ANONYMIZED_TELEMETRY": "False",
        "MEM0_TELEMETRY": "False",
        "HF_HUB_OFFLINE": "1",
        "FASTEMBED_CACHE_PATH": str(home / "fastembed"),
    }


def _offline(command: Command) -> Command:
    return [*_network_sandbox(), *command]


@cache
def _network_sandbox() -> list[str]:
    prefix = ["unshare", "--map-root-user", "--net"]
    if shutil.which(prefix[0]) and subprocess.run([*prefix, "true"], check=False).returncode == 0:
        return prefix
    note("This system allows no network namespace, so only the peers' own settings keep them offline.")
    return []
