"""Seeded simulation of `runs: auto` through the real runner. Prints the tables in docs/statistics.md.

Each trial approves a new baseline in a new project, then runs the suite unchanged, with one case broken, and
with every case a little worse. The second table is of suites that have no baseline.
"""

import argparse
import random
import tempfile
from collections import Counter
from collections.abc import Callable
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

    @property
    def usual(self) -> list[float]:
        return [self.rates[case % len(self.rates)] for case in range(self.cases)]


Trial = Callable[[Scenario, random.Random], Counter[str]]


SCENARIOS = [
    Scenario("50 cases", 50, 300),
    Scenario("5 cases", 5, 300),
    Scenario("500 cases", 500, 30),
    Scenario("50 cases, 3 independent checks", 50, 100, checks=3),
    Scenario("50 cases, 3 identical checks", 50, 100, checks=3, correlated=True),
    Scenario("50 cases, baseline from an ordinary run", 50, 100, baseline_from_run=True),
    Scenario("50 cases, all at 90%", 50, 100, rates=(0.9,)),
    Scenario("50 cases, all at 80%", 50, 100, rates=(0.8,)),
]
WITHOUT_BASELINE = [
    Scenario(f"{cases} cases, all at {rate:.0%}", cases, 100, rates=(rate,))
    for cases, rate in [(50, 0.8), (50, 0.75), (50, 0.7), (10, 0.7), (10, 0.6)]
]


def simulated(scenario: Scenario, rates: list[float], rng: random.Random, folder: str) -> Suite:
    """A suite whose cases pass at whatever `rates` holds when it runs."""
    words = [f"<{check}>" for check in range(scenario.checks)]

    async def answer(ctx):
        shared = rng.random()
        draws = [shared if scenario.correlated else rng.random() for _ in words]
        rate = rates[int(ctx.input)]
        return "answer " + "".join(word for word, draw in zip(words, draws, strict=True) if draw < rate)

    return Suite(
        "simulation",
        function=answer,
        cases=[{"id": f"case-{case}", "input": str(case)} for case in range(scenario.cases)],
        expect=[{"type": "contains", "value": word} for word in words],
        runs="auto",
        concurrency=1,  # Keeps the order of the random draws fixed.
        folder=folder,
    )


def trial_without_baseline(scenario: Scenario, rng: random.Random) -> Counter[str]:
    with tempfile.TemporaryDirectory() as folder:
        run = simulated(scenario, scenario.usual, rng, folder).run()
        return Counter(calls=run.calls, alarms=int(run.exit_code != 0))


def trial(scenario: Scenario, rng: random.Random) -> Counter[str]:
    """Count the unchanged run's calls, and which of the three runs were red."""
    rates = scenario.usual
    with tempfile.TemporaryDirectory() as folder:
        suite = simulated(scenario, rates, rng, folder)
        if scenario.baseline_from_run:
            suite.run().approve()
        else:
            suite.approve()
        unchanged = suite.run()
        rates[rng.randrange(scenario.cases)] = BROKEN
        broken = suite.run()
        rates[:] = [rate - DRIFT for rate in scenario.usual]
        drifted = suite.run()
        return Counter(
            calls=unchanged.calls,
            alarms=int(unchanged.exit_code != 0),
            broken=int(broken.exit_code == 1),
            drifted=int(drifted.exit_code == 1),
        )


def simulate(scenario: Scenario, seed: int, one: Trial = trial) -> Counter[str]:
    rngs = (random.Random(f"{seed}/{scenario.name}/{n}") for n in range(scenario.trials))
    return sum((one(scenario, rng) for rng in rngs), Counter())


def table(scenarios: list[Scenario], seed: int, one: Trial, shares: dict[str, str]) -> None:
    """`shares` has the heading of each count that is shown as a share of the trials."""
    print(f"| Suite | Trials | Calls a case | {' | '.join(shares.values())} |")
    print("|---|--:|--:|" + "--:|" * len(shares))
    for scenario in scenarios:
        tally, trials = simulate(scenario, seed, one), scenario.trials
        cells = [scenario.name, str(trials), f"{tally['calls'] / trials / scenario.cases:.2f}"]
        for key in shares:
            low, high = wilson(tally[key], trials)
            cells.append(f"{tally[key] / trials:.1%} ({low * 100:.1f}–{high * 100:.1f})")
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=2027)
    seed = parser.parse_args().seed
    drops = {"broken": "One case to 30%", "drifted": "All down 10 points"}
    table(SCENARIOS, seed, trial, {"alarms": "Red when unchanged"} | drops)
    print()
    table(WITHOUT_BASELINE, seed, trial_without_baseline, {"alarms": "Red"})
