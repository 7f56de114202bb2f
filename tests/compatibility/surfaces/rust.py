"""The two public crates, as their reference shows them. Rustdoc reuses the libraries that the tests linked."""

import html
import re
import subprocess
import tempfile
import tomllib
from collections.abc import Iterator
from pathlib import Path

from build import ARTIFACTS, ROOT
from facts import requires

CRATES = ["lorebook-api", "lorebook-engine"]
# Their types and traits are in the API, so a new major version of one would be a break.
SHOWN_DEPENDENCIES = {"jiff", "schemars", "serde", "serde_json"}
# The other automatic and derived traits are unstable, or no promise.
MARKERS = re.compile(r"^impl(<.*>)? (!\w+|Freeze|Unpin|UnsafeUnpin|UnwindSafe|RefUnwindSafe|StructuralPartialEq) ")


def facts() -> Iterator[str]:
    for artifact in ARTIFACTS:
        if (name := artifact["target"]["name"]) in SHOWN_DEPENDENCIES:
            yield f"uses {name} {artifact['package_id'].rpartition('@')[2].split('.')[0]}"
    with tempfile.TemporaryDirectory() as folder:
        for crate in CRATES:
            _document(crate, folder)
            for page in Path(folder, crate.replace("-", "_")).rglob("*.*.html"):
                if "<main>" in (text := page.read_text("utf-8")):
                    kind, name, _ = page.name.split(".")
                    yield from _describe("::".join([*page.parent.relative_to(folder).parts, name]), kind, text)


def _document(crate: str, output: str) -> None:
    manifest = tomllib.loads((ROOT / "crates" / crate / "Cargo.toml").read_text())
    # A library that build scripts use is built twice. Its later copy with more features is the one that is linked.
    built = sorted(ARTIFACTS, key=lambda artifact: len(artifact["features"]))
    libraries = {item["target"]["name"]: item["filenames"][0] for item in built if "bin" not in item["target"]["kind"]}
    names = [name.replace("-", "_") for name in manifest["dependencies"]]
    command = ["rustdoc", "--edition=2024", "--cap-lints=allow", f"--crate-name={crate.replace('-', '_')}"]
    command += [f"--extern={name}={libraries[name]}" for name in names]
    command += [f"-Ldependency={Path(libraries[names[0]]).parent}", f"--out-dir={output}", f"crates/{crate}/src/lib.rs"]
    subprocess.run(["env", "CARGO_PKG_VERSION=0", *command], cwd=ROOT, check=True)


def _describe(item: str, kind: str, page: str) -> Iterator[str]:
    page = page.split('<h2 id="blanket-implementations"')[0].split('<h2 id="deref-methods')[0]
    declaration = _text(re.findall(r'(?s)<pre class="rust item-decl">(.*?)</pre>', page)[0])
    yield f"{item}: {declaration if kind in ('type', 'fn', 'constant') else kind}"
    if kind == "type" or item == "lorebook_api::Timestamp":
        return
    variants = declaration.partition("{")[2] if kind == "enum" else ""
    for variant, fields in re.findall(r"(\w+) (\{[^{}]*\})", variants):
        yield f"{item}::{variant} is exactly {fields}"
    if kind in ("struct", "enum") and "non_exhaustive" not in declaration and "private fields" not in declaration:
        # Callers may write out all its parts, so it can gain none.
        yield f"{item} is exactly {declaration}"
    if kind == "trait":
        yield f"{item}: {declaration.partition(' {')[0]}"
        needed = page.partition('id="required-methods"')[2].partition("<h2")[0]
        yield requires(item, re.findall(r'id="tymethod\.(\w+)', needed))
    for field in re.findall(r'<span id="structfield\.[^>]*>.*?<code>(.*?)</code>', page):
        yield f"{item}.{_text(field)}"
    traits, is_in_trait_impl = [], False
    for level, header in re.findall(r'(?s)<h([34]) class="code-header">(.*?)</h[34]>', page):
        text = _text(header)
        if level == "3":
            is_in_trait_impl = text.startswith("impl") and " for " in text
            if is_in_trait_impl and not MARKERS.match(text):
                traits.append(re.sub(r"^impl(<.*?>)? | where .*| for " + item.rpartition("::")[2] + r"\b.*", "", text))
            elif not text.startswith("impl"):
                yield f"{item}::{text}"
        elif not is_in_trait_impl:
            # A parameter's name is no part of a call.
            yield f"{item}: {re.sub(r'(?<=[( ])[a-z_]+: (?=.*[)])', '', text).removeprefix('pub ')}"
    yield from (f"{item} implements {name}" for name in traits if kind != "trait")


def _text(markup: str) -> str:
    markup = re.sub(r"<div|<summary.*?</summary>", lambda found: " <div" * (found[0] == "<div"), markup)
    words = " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup)).split())
    return words.replace("( ", "(").replace(", )", ")")
