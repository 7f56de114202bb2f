"""Fits the ranker's weights.

The signals come from `recall --explain`, so the binary must have been built from the weights now in the tree.
"""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ranking.sets import Conversation, Json, Question

Array = NDArray[np.float64]

WEIGHTS = Path(__file__).resolve().parents[2] / "crates/lorebook-core/src/search/weights.rs"
WEIGHT = re.compile(r'\("(\w+)", (-?[\d.]+)\)')
END_OF_FITTED = "// Chosen"
CANDIDATES = 128
RIDGE = 0.001
STEPS = 10


@dataclass(frozen=True)
class Example:
    """A question, and one row of signal values for each of its candidates."""

    conversation: Conversation
    question: Question
    refs: list[str]
    values: Array

    def recall(self, weights: Array, k: int) -> float:
        order = np.argsort(-(self.values @ weights), kind="stable")
        return self.question.recall([self.refs[row] for row in order[:k]])


def read_weights() -> dict[str, float]:
    fitted = WEIGHTS.read_text().partition(END_OF_FITTED)[0]
    return {name: float(value) for name, value in WEIGHT.findall(fitted)}


def write_weights(weights: dict[str, float]) -> None:
    def rewritten(found: re.Match[str]) -> str:
        # A weight of zero would hide its signal from the next fit.
        return f'("{found[1]}", {round(weights[found[1]], 2) or 0.01})' if found[1] in weights else found[0]

    WEIGHTS.write_text(WEIGHT.sub(rewritten, WEIGHTS.read_text()))


def examples_of(conversation: Conversation, answers: list[list[Json]], weights: dict[str, float]) -> list[Example]:
    examples = []
    for question, results in zip(conversation.questions, answers, strict=True):
        rows = [[result["signals"].get(name, 0) / weight for name, weight in weights.items()] for result in results]
        values = np.array(rows).reshape(-1, len(weights))
        examples.append(Example(conversation, question, [result["ref"] for result in results], values))
    return examples


def derivatives(example: Example, weights: Array) -> tuple[Array, Array]:
    """Gradient and Hessian of the loss: how unlikely each piece of evidence is to beat all the other candidates."""
    is_evidence = np.array([ref in example.question.evidence for ref in example.refs], dtype=bool)
    evidence, others = example.values[is_evidence], example.values[~is_evidence]
    if not len(evidence) or not len(others):
        return np.zeros(len(weights)), np.zeros((len(weights), len(weights)))
    if example.question.any_will_do:
        evidence = evidence[[np.argmax(evidence @ weights)]]
    rivals = np.logaddexp.reduce(others @ weights)
    shares = np.exp(others @ weights - rivals)
    centre = shares @ others
    losing = 1 / (1 + np.exp(evidence @ weights - rivals))
    gaps = centre - evidence
    hessian = (
        losing.sum() * ((others - centre).T * shares) @ (others - centre) + (gaps.T * losing * (1 - losing)) @ gaps
    )
    return losing @ gaps / len(evidence), hessian / len(evidence)


def fit(examples: list[Example], start: Array) -> Array:
    """Newton's method. A set counts by the root of its size, so that the largest does not decide everything."""
    sizes = Counter(example.conversation.set_name for example in examples)
    total = sum(size**0.5 for size in sizes.values())
    weights = start.copy()
    for _ in range(STEPS):
        gradient, hessian = RIDGE * weights, RIDGE * np.eye(len(weights))
        for example in examples:
            share = sizes[example.conversation.set_name] ** -0.5 / total
            own_gradient, own_hessian = derivatives(example, weights)
            gradient, hessian = gradient + share * own_gradient, hessian + share * own_hessian
        step = np.linalg.solve(hessian, gradient)
        weights -= step / max(1, np.abs(step).max())
        if np.abs(step).max() < 0.005:
            break
    return weights


def left_out(examples: list[Example], fitted: Array) -> dict[Path, Array]:
    """For each conversation, the weights fitted on all the others."""
    return {
        turns: fit([example for example in examples if example.conversation.turns != turns], fitted)
        for turns in {example.conversation.turns for example in examples}
    }
