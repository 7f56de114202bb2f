"""The Python package, read from its source so that no adapter's dependency need be installed."""

import ast
from collections.abc import Iterator

from build import ROOT
from facts import requires

PACKAGE = ROOT / "sdk/python/lorebook"
# A program gets a session from `Lorebook.session`.
MADE_BY_US = ("lorebook.Session.__init__", "lorebook.AsyncSession.__init__")
Function = ast.FunctionDef | ast.AsyncFunctionDef


def facts() -> Iterator[str]:
    for path in PACKAGE.glob("*.py"):
        if path.stem == "__init__" or not path.stem.startswith("_"):
            module = f"lorebook.{path.stem}".removesuffix(".__init__")
            exports = _find(path.stem, "__all__")
            assert exports and isinstance(exports[1], ast.Assign), f"{module} has no __all__"
            for name in ast.literal_eval(exports[1].value):
                yield f"{module}.{name}"
                # The fields of `types` are generated from the HTTP API's, and are listed with those.
                if path.stem != "types" and (found := _find(path.stem, name)):
                    yield from (
                        fact for fact in _describe(f"{module}.{name}", *found) if not fact.startswith(MADE_BY_US)
                    )


def _find(module: str, name: str) -> tuple[str, ast.AST] | None:
    """The definition that `name` stands for in one of the package's modules, and the module that has it."""
    path = PACKAGE / f"{module}.py"
    for node in ast.walk(ast.parse(path.read_text("utf-8"))) if path.exists() else []:
        match node:
            case ast.ClassDef(name=found) | ast.FunctionDef(name=found) | ast.Assign([ast.Name(found)]) if (
                found == name
            ):
                return module, node
            case ast.ImportFrom(str(source), aliases, 1) if any(alias.name == name for alias in aliases):
                return _find(source, name)
    return None


def _describe(subject: str, module: str, node: ast.AST) -> Iterator[str]:
    if isinstance(node, Function):
        yield from _signature(subject, node)
    elif isinstance(node, ast.Assign):
        words = (word.value for word in ast.walk(node.value) if isinstance(word, ast.Constant))
        yield from (f"{subject} may be {word!r}" for word in words)
    elif isinstance(node, ast.ClassDef):
        for base in map(ast.unparse, node.bases):
            ours = _find(module, base)
            yield from _describe(subject, *ours) if ours else [f"{subject} extends {base}"]
        for member in node.body:
            yield from _member(subject, member)
        for part in ast.walk(node):
            match part:
                case ast.Attribute(ast.Name("self"), name, ast.Store()) if _is_public(name):
                    yield f"{subject}.{name}"


def _member(owner: str, member: ast.stmt) -> Iterator[str]:
    match member:
        case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) if _is_public(name):
            is_property = "property" in map(ast.unparse, member.decorator_list)
            yield from [f"{owner}.{name}"] if is_property else _signature(f"{owner}.{name}", member)
        case ast.AnnAssign(ast.Name(name), annotation) if _is_public(name):
            yield f"{owner}.{name}: {ast.unparse(annotation)}"
        case ast.Assign([ast.Name(name)]) if not name.startswith("_"):
            yield f"{owner}.{name}"


def _signature(subject: str, function: Function) -> Iterator[str]:
    arguments = function.args
    waits = "async " if isinstance(function, ast.AsyncFunctionDef) else ""
    yield f"{subject}() {waits}-> {ast.unparse(function.returns or ast.Constant(None))}"
    yield from (f"{subject}() is a {ast.unparse(decorator)}" for decorator in function.decorator_list)
    placed = [argument for argument in arguments.posonlyargs + arguments.args if argument.arg != "self"]
    defaults = [None] * (len(placed) - len(arguments.defaults)) + arguments.defaults + arguments.kw_defaults
    named = list(zip(placed + arguments.kwonlyargs, defaults, strict=True))
    yield requires(f"{subject}()", [argument.arg for argument, default in named if default is None])
    yield from (f"{subject}(#{place}) is {argument.arg}" for place, argument in enumerate(placed, 1))
    yield from (f"{subject}({argument.arg}) = {ast.unparse(default)}" for argument, default in named if default)
    labelled = [(argument.arg + "/" * (argument in arguments.posonlyargs), argument) for argument, _ in named]
    labelled += [(stars, rest) for stars, rest in [("*", arguments.vararg), ("**", arguments.kwarg)] if rest]
    for label, argument in labelled:
        yield from (f"{subject}({label}) takes {name}" for name in _alternatives(argument.annotation))


def _alternatives(annotation: ast.expr | None) -> list[str]:
    if isinstance(annotation, ast.BinOp):
        return _alternatives(annotation.left) + _alternatives(annotation.right)
    return [ast.unparse(annotation) if annotation else "Any"]


def _is_public(name: str) -> bool:
    return not name.startswith("_") or name.endswith("__")
