"""Measures what recall finds, through the command line, and refits the ranker. docs/benchmarks.md has the method."""

import argparse
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import mean

import numpy as np

from measure import RELEASE, note, print_table
from ranking import fit
from ranking.sets import Conversation, Json, Project, Question, conversations, project

LABELLED = Path(__file__).resolve().parent / "ranking"
NOISE = ["ok thanks", "continue", "run the tests", "what is 2+2?", "yes please", "commit and push", "try again"]
UNKNOWN_SUBJECTS = [
    "How is our Kubernetes ingress configured?",
    "Which shader draws the water?",
    "What is the dosage of amoxicillin for a cat?",
    "Who signs the iOS provisioning profile?",
    "How do I rotate the Kafka broker certificates?",
]

Scores = dict[str, list[float]]


def percent(values: Iterable[float]) -> str:
    return f"{100 * mean(values):.1f}"


def recalls(questions: Sequence[Question], answers: Sequence[list[Json]], k: int) -> list[float]:
    pairs = zip(questions, answers, strict=True)
    return [question.recall([result["ref"] for result in results[:k]]) for question, results in pairs]


def ask(store: Project, conversation: Conversation, deep: bool) -> Scores:
    queries = [question.text for question in conversation.questions]
    answers = store.recall(queries)
    scores = {f"@{k}": recalls(conversation.questions, answers, k) for k in (1, 3, 10)}
    if deep:
        scores["@3, deep"] = recalls(conversation.questions, store.recall(queries, "--deep", "-k", "3"), 3)
    return scores


def among_chatter(store: Project) -> list[str]:
    """Counts what is confident and should not be, then saves the facts and counts those that come first."""
    noise = sum(bool(store.sent_with(prompt)) for prompt in NOISE)
    unknown = sum(map(bool, store.recall(UNKNOWN_SUBJECTS, "--confident")))
    [facts] = conversations(LABELLED / "facts")
    store.load(facts.turns)
    first = recalls(facts.questions, store.recall([question.text for question in facts.questions]), 1)
    return [f"{sum(first):.0f} of {len(first)}", f"{noise} of {len(NOISE)}", f"{unknown} of {len(UNKNOWN_SUBJECTS)}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with one subfolder for each set of labelled conversations")
    parser.add_argument("--binary", type=Path, default=RELEASE / "lorebook", help="built from this tree")
    parser.add_argument("--no-deep", action="store_true", help="skip --deep, which takes most of the time")
    parser.add_argument("--chatter", default="coding", metavar="SET", help="the set to hide saved facts in")
    parser.add_argument("--write", action="store_true", help="put the refitted weights into weights.rs")
    args = parser.parse_args()
    folders = sorted({turns.parent for turns in args.data.glob("*/*.turns.jsonl")})
    if not folders:
        parser.error(f"there is no SET/NAME.turns.jsonl in {args.data}")

    current = fit.read_weights()
    table: dict[str, Scores] = defaultdict(lambda: defaultdict(list))
    examples, chatter = [], []
    for conversation in (conversation for folder in folders for conversation in conversations(folder)):
        note(f"{conversation.set_name}/{conversation.name}")
        with project(args.binary, conversation.turns) as store:
            for column, values in ask(store, conversation, not args.no_deep).items():
                table[conversation.set_name][column] += values
            queries = [question.text for question in conversation.questions]
            examples += fit.examples_of(
                conversation, store.recall(queries, "--explain", "-k", str(fit.CANDIDATES)), current
            )
            if conversation.set_name == args.chatter:
                chatter.append([conversation.name, *among_chatter(store)])

    fitted = fit.fit(examples, np.array(list(current.values())))
    without = fit.left_out(examples, fitted)
    for example in examples:
        for k in (1, 10):
            recall = example.recall(without[example.conversation.turns], k)
            table[example.conversation.set_name][f"@{k}, left out"].append(recall)

    rows = [[name, str(len(scores["@1"])), *map(percent, scores.values())] for name, scores in table.items()]
    print_table(["Set", "Questions", *next(iter(table.values()))], rows)
    print_table(["Among", "Saved fact first", "Noise answered", "Unknown subject confident"], chatter)
    refitted = dict(zip(current, map(float, fitted), strict=True))
    print_table(["Signal", "Weight", "Refitted"], [[n, f"{w:.2f}", f"{refitted[n]:.2f}"] for n, w in current.items()])
    if args.write:
        fit.write_weights(refitted)


if __name__ == "__main__":
    main()
