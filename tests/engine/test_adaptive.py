import random
import re
from itertools import cycle

import pytest

from vibenb.engine.adaptive import Evidence, decide, wanted

RESULTS = {"P": True, "F": False, "E": None}
PERFECT = (20, 20)


def scripted(pattern):
    """A case with one check, whose results repeat this pattern of Pass, Fail and Error."""
    return ([RESULTS[letter]] for letter in cycle(pattern))


def flaky(rate, rng):
    while True:
        yield [rng.random() < rate]


def play(sources, baseline=None, **settings):
    """Sample as the runner does, and return the evidence with its verdicts."""
    settings = {"threshold": 0.8, "cap": None, "approving": False} | settings
    baselines = baseline if isinstance(baseline, list) else [[baseline]] * len(sources)
    cases = [Evidence([], entries) for entries in baselines]
    for _ in range(7):
        totals = wanted(cases, **settings)
        if totals == sizes(cases):
            return cases, decide(cases, **settings)
        for case, total, source in zip(cases, totals, sources, strict=True):
            case.samples.extend(next(source) for _ in range(total - len(case.samples)))
    pytest.fail("Sampling did not end")


def among_steady(pattern, baseline=None, **settings):
    """The sample count and verdict of one case beside 49 that always pass."""
    cases, decision = play([scripted(pattern)] + [scripted("P") for _ in range(49)], baseline, **settings)
    assert decision.checks[1:] == [["passed"]] * 49
    return len(cases[0].samples), decision.checks[0][0]


def sizes(cases):
    return [len(case.samples) for case in cases]


def red(decision):
    return decision.suite_regressed or any(verdict != "passed" for row in decision.checks for verdict in row)


def test_a_steady_suite_costs_three_calls_a_case_and_says_what_it_could_have_seen():
    cases, decision = play([scripted("P") for _ in range(50)], PERFECT)
    assert sizes(cases) == [3] * 50
    assert not red(decision)
    assert decision.sentences == [
        "This run would catch, 9 times in 10, one case falling to a pass rate of 40% "
        "or every case falling by about 4 points.",
    ]


@pytest.mark.parametrize(
    ("pattern", "baseline", "settings", "outcome"),
    [
        ("F", None, {}, (6, "failed")),
        ("F", (1, 1), {}, (6, "failed")),
        ("F", (3, 3), {}, (6, "failed")),
        ("F", (0, 20), {}, (6, "failed")),
        ("F", PERFECT, {}, (6, "regressed")),
        ("FPPPPP", PERFECT, {}, (6, "passed")),
        ("FPPPP", None, {}, (15, "passed")),
        ("FP", None, {}, (50, "failed")),
        ("PPF", PERFECT, {"threshold": 1}, (3, "failed")),
        ("FFP", PERFECT, {"threshold": 0.2}, (15, "regressed")),
        ("FFP", (7, 20), {"threshold": 0.2}, (3, "passed")),
        ("F", None, {"threshold": 0}, (50, "failed")),
        ("F" * 14 + "P", None, {"threshold": 0.2}, (15, "passed")),
        ("FFFFP", None, {"threshold": 0}, (6, "passed")),
        ("F", None, {"threshold": 0.1}, (50, "incomplete")),
    ],
)
def test_only_suspects_are_sampled_further(pattern, baseline, settings, outcome):
    assert among_steady(pattern, baseline, **settings) == outcome


@pytest.mark.parametrize(
    ("pattern", "settings", "outcome"),
    [
        ("E", {}, (3, "incomplete")),
        ("EPPPPP", {}, (6, "passed")),
        ("EEP", {}, (6, "incomplete")),
        ("PPE", {"threshold": 1}, (3, "incomplete")),
        ("FE", {}, (15, "failed")),
        ("FFFFEE" + "P" * 44, {}, (50, "incomplete")),
        ("FE", {"threshold": 0}, (50, "incomplete")),
        ("F" + "E" * 99, {}, (50, "incomplete")),
    ],
)
def test_errors_neither_pass_nor_fail_a_check(pattern, settings, outcome):
    assert among_steady(pattern, **settings) == outcome


@pytest.mark.parametrize(("pattern", "cap"), [("F", 1), ("F", 3), ("FFFFP", 5), ("FFP", 3), ("FFP", 6)])
def test_a_cap_too_low_to_prove_a_failure_does_not_pass_it(pattern, cap):
    assert among_steady(pattern, cap=cap) == (cap, "incomplete")


def test_a_weak_check_that_is_not_shown_to_fail_is_mentioned():
    _, decision = play([scripted("FPP")] + [scripted("P") for _ in range(49)])
    assert not red(decision)
    assert "1 of 50 checks still looked weak after 50 samples" in decision.sentences[0]
    assert decision.sentences[-1].endswith("nbvibe baseline approve")


@pytest.mark.parametrize(("cap", "size"), [(None, 20), (8, 8), (100, 20)])
def test_approval_samples_every_case_alike_and_leaves_no_suspects(cap, size):
    cases, decision = play([scripted(p) for p in ["P", "FPP", "F", "E"]], approving=True, cap=cap)
    assert sizes(cases) == [size] * 4
    assert decision.checks == [["passed"], ["passed"], ["failed"], ["incomplete"]]


def test_a_run_that_stopped_early_leaves_its_suspects_incomplete_and_resumes_the_round():
    seen = ["", "PP", "PPP", "PFP", "PFPPP", "FFF"]
    cases = [Evidence([[RESULTS[letter]] for letter in letters], [PERFECT]) for letters in seen]
    decision = decide(cases, threshold=0.8, cap=None)
    assert [row == ["incomplete"] for row in decision.checks] == [True, True, False, True, True, True]
    assert decision.sentences[-1].startswith("A complete run would catch")
    assert wanted(cases, threshold=0.8, cap=None) == [3, 3, 3, 6, 6, 6]


def test_a_small_drop_everywhere_is_caught_though_no_case_is_to_blame():
    sources = [scripted("FPPPPP" if case < 15 else "P") for case in range(50)]
    _, decision = play(sources, PERFECT)
    assert decision.checks == [["passed"]] * 50
    assert decision.suite_regressed
    assert decision.sentences[0] == (
        "Across the suite, the pass rate fell from 100% to 90%, which is more than noise explains."
    )


def test_one_bad_answer_counts_once_however_many_checks_it_fails():
    sources = [(row * 10 for row in scripted("FPPPPP" if case == 0 else "P")) for case in range(50)]
    assert not red(play(sources, [[PERFECT] * 10] * 50)[1])


def test_a_baseline_taken_from_an_ordinary_run_does_not_flatter_a_large_flaky_suite():
    rng = random.Random(2)
    for _ in range(3):
        approved, _ = play([flaky(0.9, rng) for _ in range(2000)])
        baselines = [[(sum(row[0] for row in case.samples), len(case.samples))] for case in approved]
        assert not play([flaky(0.9, rng) for _ in range(2000)], baselines)[1].suite_regressed


def test_the_stated_detectable_drops_are_caught_about_nine_times_in_ten():
    rng = random.Random(3)
    approved = [18 if case % 5 == 4 else 20 for case in range(30)]
    baselines = [[(passes, 20)] for passes in approved]
    sentence = play([scripted("P") for _ in approved], baselines)[1].sentences[-1]
    rate, drop = map(int, re.search(r"(\d+)% or .* (\d+) points", sentence).groups())
    one = suite = 0
    for _ in range(150):
        _, decision = play([flaky(rate / 100, rng)] + [scripted("P") for _ in approved[1:]], baselines)
        one += decision.checks[0] != ["passed"]
        suite += play([flaky(passes / 20 - drop / 100, rng) for passes in approved], baselines)[
            1
        ].suite_regressed
    assert 125 <= one <= 146
    assert 125 <= suite <= 146


def test_a_green_run_would_be_green_with_its_errors_as_failures():
    rng, green = random.Random(4), 0
    for _ in range(150):
        errors, threshold = rng.choice([0.01, 0.04, 0.1]), rng.choice([0.3, 0.5, 0.8])
        patterns = ["".join(rng.choices("PFE", [0.95, 0.02, errors], k=50)) for _ in range(30)]
        baseline = rng.choice([None, PERFECT, (19, 20)])
        if not red(play(list(map(scripted, patterns)), baseline, threshold=threshold)[1]):
            green += 1
            as_failures = [scripted(pattern.replace("E", "F")) for pattern in patterns]
            assert not red(play(as_failures, baseline, threshold=threshold)[1])
    assert green > 30


def test_checks_that_are_each_a_little_weak_fail_together():
    rng = random.Random(5)
    for _ in range(20):
        cases, decision = play([flaky(0.7, rng) for _ in range(50)])
        assert ["failed"] in decision.checks
        for case, verdicts in zip(cases, decision.checks, strict=True):
            assert (verdicts == ["failed"]) == (case.samples.count([True]) < 0.8 * len(case.samples))


def test_a_suite_exactly_at_its_threshold_is_red_in_under_five_percent_of_runs():
    rng = random.Random(6)
    assert sum(red(play([flaky(0.8, rng) for _ in range(20)], (16, 20))[1]) for _ in range(300)) <= 15


def test_broken_cases_do_not_drag_a_sound_one_down():
    sources = [scripted("F") for _ in range(20)] + [scripted("FFPPPPFFPPPPPPP")]
    assert play(sources)[1].checks == [["failed"]] * 20 + [["passed"]]
