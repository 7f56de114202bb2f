"""The TypeScript package, as its compiler sees it."""

import subprocess
from pathlib import Path

from build import ROOT


def facts() -> list[str]:
    script = Path(__file__).with_suffix(".mjs")
    return subprocess.check_output(["node", script, ROOT / "sdk/typescript"], text=True).splitlines()
