"""Seeded simulation of `runs: auto` through the real runner. Prints the table in docs/statistics.md.

Each trial approves a new baseline in a new project, then runs the suite unchanged, with one case broken, and
with every case a little worse.
"""

import argparse
import random
import tempfile
from collections import Counter
from dataclasses import dataclass

from vibenb import Suite
from vibenb.engine.stats import wilson

BROKEN = 0.3
DRIFT = 0.1


@dataclass(frozen=True)
class Scenario:
    name: str
    cases: int
    trials: int
    rates: tuple[float, ...] = (0.99, 0.99, 0.99, 0.99, 0.9)
    """Each check's pass rate, case after case in turn."""
    checks: int = 1
    correlated: bool = False
    baseline_from_run: bool = False


SCENARIOS = [
    Scenario("50 cases", 50, 600),
    Scenario("5 cases", 5, 500),
    Scenario("500 cases", 500, 100),
    Scenario("50 cases, 3 independent checks", 50, 150, checks=3),
    Scenario("50 cases, 3 identical checks", 50, 150, checks=3, correlated=True),
    Scenario("50 cases, baseline from an ordinary run", 50, 150, baseline_from_run=True),
    Scenario("50 cases, all at 90%", 50, 150, rates=(0.9,)),
    Scenario("50 cases, all at 80%", 50, 150, rates=(0.8,)),
]


def trial(scenario: Scenario, seed: str) -> Counter[str]:
    """Count the unchanged run's calls, and which of the three runs were red."""
    rng = random.Random(seed)
    usual = [scenario.rates[case % len(scenario.rates)] for case in range(scenario.cases)]
    rates = list(usual)
    words = [f"<{check}>" for check in range(scenario.checks)]

    async def answer(ctx):
        shared = rng.random()
        draws = [shared if scenario.correlated else rng.random() for _ in words]
        rate = rates[int(ctx.input)]
        return "answer " + "".join(word for word, draw in zip(words, draws, strict=True) if draw < rate)

    with tempfile.TemporaryDirectory() as folder:
        suite = Suite(
            "simulation",
            function=answer,
            cases=[{"id": f"case-{case}", "input": str(case)} for case in range(scenario.cases)],
            expect=[{"type": "contains", "value": word} for word in words],
            runs="auto",
            concurrency=1,  # Keeps the order of the random draws fixed.
            folder=folder,
        )
        if scenario.baseline_from_run:
            suite.run().approve()
        else:
            suite.approve()
        unchanged = suite.run()
        rates[rng.randrange(scenario.cases)] = BROKEN
        broken = suite.run()
        rates[:] = [rate - DRIFT for rate in usual]
        drifted = suite.run()
        return Counter(
            calls=unchanged.calls,
            alarms=int(unchanged.exit_code != 0),
            broken=int(broken.exit_code == 1),
            drifted=int(drifted.exit_code == 1),
        )


def simulate(scenario: Scenario, seed: int) -> Counter[str]:
    return sum((trial(scenario, f"{seed}/{scenario.name}/{n}") for n in range(scenario.trials)), Counter())


def row(scenario: Scenario, tally: Counter[str]) -> str:
    def share(key: str) -> str:
        low, high = wilson(tally[key], scenario.trials)
        return f"{tally[key] / scenario.trials:.1%} ({low * 100:.1f}–{high * 100:.1f})"

    calls = tally["calls"] / scenario.trials / scenario.cases
    cells = [
        scenario.name,
        scenario.trials,
        share("alarms"),
        f"{calls:.2f}",
        share("broken"),
        share("drifted"),
    ]
    return f"| {' | '.join(map(str, cells))} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=2027)
    seed = parser.parse_args().seed
    print("| Suite | Trials | Red when unchanged | Calls a case | One case to 30% | All down 10 points |")
    print("|---|--:|--:|--:|--:|--:|")
    for scenario in SCENARIOS:
        print(row(scenario, simulate(scenario, seed)), flush=True)
