"""The six commands of Anthropic's memory tool, on memories. A directory exists while a file is under it."""

import inspect
import re
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import unquote

from ._client import Lorebook
from ._entries import name_for, tagged
from ._errors import LorebookError
from ._session import require_scope
from .types import Code, Deletion, Edit, Load, Memory

ROOT = "/memories"
TAG = "memory-tool"
# A path is also its memory's description, which has this limit.
LONGEST_PATH = 200
LONGEST_VIEW = 16_000
MOST_DELETES = 1_000
EXCERPT_MARGIN = 2

# Hints that a model can follow, in place of those that name flags.
HINTS: dict[Code, str] = {
    "memory_too_long": "Shorten it, or split it into several files.",
    "memory_scope_full": "Merge or delete some files first.",
    "memory_empty": "A file needs some text. To remove it, use delete.",
    "memory_contains_secret": "Leave the secret out, and say where it is kept instead.",
    "memory_version_conflict": "View the file again, then repeat the change.",
    "memory_name_taken": "View the directory again, then repeat the change.",
}


class Files:
    def __init__(self, book: Lorebook, load: Load, session: str | None) -> None:
        require_scope(book)
        self._book, self._load, self._session = book, load, session

    def run(self, request: Mapping[str, Any]) -> str:
        """Runs a command as the model wrote it, which nothing has checked yet."""
        commands: list[Callable[..., str]]
        commands = [self.view, self.create, self.str_replace, self.insert, self.delete, self.rename]
        arguments = {name: value for name, value in request.items() if value is not None}
        name = arguments.pop("command", None)
        command = next((command for command in commands if command.__name__ == name), None)
        if command is None:
            raise invalid("There is no such command.", f"Use one of {', '.join(c.__name__ for c in commands)}.")
        check_arguments(command, arguments)
        try:
            return command(**arguments)
        except LorebookError as error:
            raise LorebookError(error.code, error.message, HINTS.get(error.code, error.hint)) from error

    def view(self, path: str, view_range: list[int] | None = None) -> str:
        path, files = checked(path), self._files()
        if path not in files:
            inside = under(path, files)
            if not inside and path != ROOT:
                raise missing(path)
            return listing(path, inside)
        # Reading it, unlike listing it, counts as a use and keeps it from expiring.
        lines = self._book.show([files[path]["id"]], session=self._session)["memories"][0]["content"].split("\n")
        if view_range is not None and [type(number) for number in view_range] != [int, int]:
            raise invalid("The view_range is not two line numbers.", "Give [first, last], with -1 for the end.")
        first, last = view_range or (1, -1)
        if not 1 <= first <= len(lines) or (last < first and last != -1):
            raise invalid(f"{path} has no lines {first} to {last}.", f"Its lines are 1 to {len(lines)}.")
        return f"The content of {path}, with line numbers:\n" + numbered(lines, first, len(lines) if last < 0 else last)

    def create(self, path: str, file_text: str) -> str:
        path, files = checked(path), self._files()
        if path in files:
            return self._rewrite(files[path], file_text, f"Overwrote {path}.")
        check_is_free(path, files)
        saved = self._book.remember(
            file_text,
            name=memory_name(path),
            description=path,
            load=self._load,
            tags=[TAG],
            metadata={"path": path},
            session=self._session,
        )
        return " ".join([f"Created {path}.", *saved["warnings"]])

    def str_replace(self, path: str, old_str: str, new_str: str = "") -> str:
        file = self._file(path)
        text = file["content"]
        start = text.find(old_str) if old_str else -1
        if start < 0:
            raise invalid(f"Nothing was replaced: old_str is not in {path}.", "View the file, and quote it exactly.")
        if text.find(old_str, start + 1) >= 0:
            found = zip(range(20), re.finditer(f"(?={re.escape(old_str)})", text), strict=False)
            places = ", ".join(dict.fromkeys(str(text.count("\n", 0, match.start()) + 1) for _, match in found))
            raise invalid(f"Nothing was replaced: old_str occurs more than once, in lines {places}.", "Quote more.")
        changed, line = text.replace(old_str, new_str, 1), text.count("\n", 0, start) + 1
        last = line + new_str.count("\n") + EXCERPT_MARGIN
        excerpt = numbered(changed.split("\n"), max(1, line - EXCERPT_MARGIN), last)
        return self._rewrite(file, changed, f"Edited {path}:\n{excerpt}")

    def insert(self, path: str, insert_line: int, insert_text: str) -> str:
        file = self._file(path)
        body = file["content"].removesuffix("\n")
        lines, ending = body.split("\n"), file["content"][len(body) :]
        if not 0 <= insert_line <= len(lines):
            raise invalid(f"{path} has no line {insert_line}.", f"Use 0, for the top, to {len(lines)}.")
        lines.insert(insert_line, insert_text.removesuffix("\n"))
        return self._rewrite(file, "\n".join(lines) + ending, f"Edited {path}.")

    def delete(self, path: str) -> str:
        self._trash(self._at_or_under(checked(path), self._files()))
        return f"Deleted {path}."

    def rename(self, old_path: str, new_path: str) -> str:
        old_path, new_path, files = checked(old_path), checked(new_path), self._files()
        moved = self._at_or_under(old_path, files)
        check_is_free(new_path, files)
        if new_path.startswith(old_path + "/"):
            raise invalid(f"{old_path} cannot be moved into itself.", "Choose a path outside it.")
        targets = [checked(new_path + path.removeprefix(old_path)) for path in moved]
        for file, path in zip(moved.values(), targets, strict=True):
            metadata = file["metadata"] | {"path": path}
            self._edit(file, {"name": memory_name(path), "description": path, "metadata": metadata})
        return f"Renamed {old_path} to {new_path}."

    def clear(self) -> str:
        self._trash(self._files())
        return "Deleted every file."

    def _files(self) -> dict[str, Memory]:
        return {file["metadata"]["path"]: file for file in tagged(self._book, TAG) if "path" in file["metadata"]}

    def _file(self, path: str) -> Memory:
        path, files = checked(path), self._files()
        if path == ROOT or under(path, files):
            raise invalid(f"{path} is a directory.", "Name a file.")
        if path not in files:
            raise missing(path)
        return files[path]

    @staticmethod
    def _at_or_under(path: str, files: dict[str, Memory]) -> dict[str, Memory]:
        if path == ROOT:
            raise invalid(f"{ROOT} itself cannot be deleted or renamed.", "Name something inside it.")
        if not (found := {path: files[path]} if path in files else under(path, files)):
            raise missing(path)
        return found

    def _rewrite(self, file: Memory, text: str, report: str) -> str:
        self._edit(file, {"content": text})
        return report

    def _edit(self, file: Memory, change: Edit) -> None:
        self._book.edit(file["id"], **change | {"if_version": file["version"], "session": self._session})

    def _trash(self, files: dict[str, Memory]) -> None:
        deletes: list[Deletion] = [{"ref": file["id"], "if_version": file["version"]} for file in files.values()]
        for start in range(0, len(deletes), MOST_DELETES):
            self._book.consolidate(delete=deletes[start : start + MOST_DELETES], session=self._session)


def check_arguments(command: Callable[..., str], arguments: dict[str, Any]) -> None:
    signature = inspect.signature(command)
    hint = f"{command.__name__} takes {', '.join(signature.parameters)}."
    try:
        signature.bind(**arguments)
    except TypeError as cause:
        raise invalid(f"Bad arguments: {cause}.", hint) from None
    for name, value in arguments.items():
        expected = {"view_range": list, "insert_line": int}.get(name, str)
        if type(value) is not expected:
            raise invalid(f"Bad arguments: {name} is not of type {expected.__name__}.", hint)


def checked(path: str) -> str:
    """The path in its one spelling, if it is inside the root."""
    if len(path) > LONGEST_PATH:
        raise invalid(f"The path has over {LONGEST_PATH} characters.", "Use a shorter one.")
    decoded = path
    while (further := unquote(decoded)) != decoded:
        decoded = further
    parts = [part for part in path.split("/") if part not in ("", ".")]
    is_inside = path.startswith("/") and parts[:1] == [ROOT[1:]] and ".." not in decoded.split("/")
    if not is_inside or "\\" in decoded or not path.isprintable():
        raise invalid(f"{path!r} is not a path inside {ROOT}.", f"Use a plain one, such as {ROOT}/notes.md.")
    return "/" + "/".join(parts)


def check_is_free(path: str, files: dict[str, Memory]) -> None:
    if path == ROOT or path in files or under(path, files):
        raise invalid(f"{path} already exists.", "Choose another path.")
    if parent := next((file for file in files if path.startswith(file + "/")), None):
        raise invalid(f"{parent} is a file, not a directory.", "Choose another path.")


def under(directory: str, files: dict[str, Memory]) -> dict[str, Memory]:
    return {path: file for path, file in files.items() if path.startswith(directory + "/")}


def memory_name(path: str) -> str:
    return name_for(path.removeprefix(ROOT), path)


def listing(directory: str, files: dict[str, Memory]) -> str:
    sizes = {directory: 0}
    for path, file in files.items():
        parts, size = path.removeprefix(directory + "/").split("/"), len(file["content"].encode())
        sizes[directory] += size
        for depth, part in enumerate(parts[:2], 1):
            if part.startswith(".") or part == "node_modules":
                break
            shown = "/".join([directory, *parts[:depth]]) + "/" * (depth < len(parts))
            sizes[shown] = sizes.get(shown, 0) + size
    rows = (
        f"{size}B\t{path}" if size < 1024 else f"{size / 1024:.1f}K\t{path}" for path, size in sorted(sizes.items())
    )
    return "\n".join([f"The files and directories in {directory}, two levels deep, without hidden ones:", *rows])


def numbered(lines: list[str], first: int, last: int) -> str:
    text = "\n".join(f"{number:6}\t{line}" for number, line in enumerate(lines[first - 1 : last], first))
    if len(text) <= LONGEST_VIEW:
        return text
    cut_at = first + text.count("\n", 0, LONGEST_VIEW)
    return f"{text[:LONGEST_VIEW]}\n[Cut in line {cut_at} of {len(lines)}. Read on with view_range.]"


def invalid(message: str, hint: str) -> LorebookError:
    return LorebookError("invalid_input", message, hint)


def missing(path: str) -> LorebookError:
    return LorebookError("memory_not_found", f"{path} does not exist.", f"View {ROOT} to see what does.")
