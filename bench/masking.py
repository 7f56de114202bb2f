"""Measures the masker: how many generated secrets it masks, and how many ordinary lines it touches.

bench/masking.py [SESSIONS.jsonl.gz ...]

The forms in masking.json were written by a model that had not seen the masker. Those under "secret" were used in
developing it, and those under "held_out" were not. Recorded sessions, if given, supply ordinary commands and output.
"""

import gzip
import json
import random
import string
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

HERE = Path(__file__).parent
VALUES_A_FORM = 20
WORDS = ["Winter", "Coming", "Troubador", "Harbour", "Purple", "Monkey", "Summer", "Dragon"]


def card(rng: random.Random) -> str:
    digits = [int(digit) for digit in rng.choice(["4", "51", "55"]).ljust(2, "1")] + rng.choices(range(10), k=13)
    total = sum(sum(divmod(digit * (2 - place % 2), 10)) for place, digit in enumerate(digits))
    number = "".join(map(str, [*digits, -total % 10]))
    return rng.choice(["", " ", "-"]).join(number[start : start + 4] for start in range(0, 16, 4))


def value(kind: str, rng: random.Random) -> str:
    def drawn(alphabet: str, shortest: int, longest: int) -> str:
        return "".join(rng.choices(alphabet, k=rng.randint(shortest, longest)))

    base62 = string.ascii_letters + string.digits
    return {
        "hex": drawn("0123456789abcdef", 32, 64),
        "base62": drawn(base62, 24, 48),
        "base64": drawn(base62 + "+/", 40, 64),
        "pem": drawn(base62 + "+/", 64, 64),
        "password": drawn(base62 + string.punctuation, 12, 20),
        "human": rng.choice([".", "", "-", "&"]).join(rng.sample(WORDS, 2)) + drawn("123456789", 1, 4),
        "card": card(rng),
        "ssn": f"{rng.randint(100, 665)}-{rng.randint(10, 99)}-{rng.randint(1000, 9999)}",
    }[kind]


def masked(texts: list[str]) -> list[str]:
    command = ["cargo", "run", "--quiet", "--package", "lorebook-core", "--example", "mask"]
    given = "".join(json.dumps(text) + "\n" for text in texts)
    output = subprocess.run(command, input=given, stdout=subprocess.PIPE, text=True, check=True, cwd=HERE).stdout
    return [json.loads(line) for line in output.split("\n")[:-1]]


def share_masked(forms: list[dict[str, str]]) -> float:
    """A secret counts as masked if no six characters of it are left together."""
    rng, cases = random.Random(1), []
    for form in forms:
        for _ in range(VALUES_A_FORM):
            before, after = form["template"].split("@@", 1)
            secret = value(form["value"], rng)
            # A quoted value cannot hold its own quotation mark.
            secret = secret.replace(before[-1], "x").replace("\\", "x") if before.endswith(("'", '"', "`")) else secret
            cases.append((secret, before + secret + after, before + after))
    results = masked([text for _, text, _ in cases])
    missed = 0
    for (secret, _, around), result in zip(cases, results, strict=True):
        pieces = (secret[start : start + 6] for start in range(len(secret) - 5))
        missed += any(piece in result and piece not in around for piece in pieces)
    return 1 - missed / len(cases)


def recorded_lines(paths: list[str]) -> Iterator[str]:
    for path in paths:
        with gzip.open(path, "rt") as events:
            for event in map(json.loads, events):
                for key in ("command", "output", "text"):
                    yield from filter(str.strip, event.get(key, "").splitlines())


def report_touched(name: str, lines: list[str]) -> None:
    touched = sum(line != result for line, result in zip(lines, masked(lines), strict=True))
    print(f"{name}: {touched} of {len(lines):,} lines touched ({touched / len(lines):.3%})")


if __name__ == "__main__":
    data = json.loads((HERE / "masking.json").read_text())
    print(f"development forms: {share_masked(data['secret']):.1%} masked")
    print(f"held-out forms: {share_masked(data['held_out']):.1%} masked")
    report_touched("awkward but harmless", data["ordinary"])
    if sys.argv[1:]:
        report_touched("recorded sessions", list(recorded_lines(sys.argv[1:])))
