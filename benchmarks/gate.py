"""Seeded simulation of a `gate` through the real runner, at one call a case. Prints the table in docs/metrics.md.

Of 200 cases with four labels, 170 are always right, 10 always wrong and 20 a coin toss. Each trial approves a new
baseline in a new project, then runs the suite unchanged, and with 16 more cases broken. Every floor is far below its
metric, so only the test against the baseline makes a build red.
"""

import argparse
import random
import tempfile
from collections import Counter
from collections.abc import Iterable

from vibenb import Suite
from vibenb.engine.stats import wilson

LABELS = ("billing", "sales", "shipping", "tech")
CHANCES = [1.0] * 170 + [0.0] * 10 + [0.5] * 20
BROKEN = 16
_EACH = dict.fromkeys(LABELS, 0.1)
GATES: dict[str, dict[str, object]] = {
    "`pass_rate`": {"pass_rate": 0.1},
    "`macro_f1`": {"macro_f1": 0.1},
    "Both, and each label's precision, recall and F1 (14 in all)": {
        "pass_rate": 0.1,
        "macro_f1": 0.1,
        **dict.fromkeys(("precision", "recall", "f1"), _EACH),
    },
    "Only each label's recall (4 in all)": {"recall": _EACH},
}


def trial(gates: Iterable[str], seed: int) -> Counter[tuple[str, int]]:
    """The red builds, by gate and number of broken cases."""
    chance = random.Random(seed)
    expected = chance.choices(LABELS, k=len(CHANCES))
    cases = [{"id": f"c{n}", "input": n, "expected": label} for n, label in enumerate(expected)]
    broken: list[int] = []

    async def classify(ctx) -> str:
        label = expected[ctx.input]
        if ctx.input not in broken and chance.random() < CHANCES[ctx.input]:
            return label
        return chance.choice([each for each in LABELS if each != label])

    red: Counter[tuple[str, int]] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        Suite("triage", folder=folder, function=classify, cases=cases).approve()
        for size in (0, BROKEN):
            broken[:] = chance.sample(range(CHANCES.count(1.0)), size)
            for name in gates:
                run = Suite("triage", folder=folder, function=classify, cases=cases, gate=GATES[name]).run()
                assert (run.calls, run.exit_code in (0, 1)) == (len(cases), True)
                red[name, size] += run.exit_code
    return red


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=200)
    trials = parser.parse_args().trials
    red = sum((trial(GATES, seed) for seed in range(trials)), Counter())
    print(f"| Gated | Red when unchanged | Red with {BROKEN} more broken |\n|---|--:|--:|")
    for name in GATES:
        counts = [(red[name, size], *wilson(red[name, size], trials)) for size in (0, BROKEN)]
        cells = (f"{times / trials:.1%} ({low:.1%} to {high:.1%})" for times, low, high in counts)
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
