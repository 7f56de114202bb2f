"""What Cargo has built, from the messages that `run` kept."""

import json
import os
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]

_MESSAGES = map(json.loads, Path(os.environ["COMPATIBILITY_BUILD"]).read_text().splitlines())
ARTIFACTS: list[Any] = [message for message in _MESSAGES if message["reason"] == "compiler-artifact"]
BINARY: str = next(artifact["executable"] for artifact in ARTIFACTS if artifact["target"]["kind"] == ["bin"])
