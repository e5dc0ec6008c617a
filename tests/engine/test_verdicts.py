"""From samples to statuses. A sample is written as a letter: P passed, F failed, E no verdict."""

from pathlib import Path

import pytest

from vibenb.engine.results import CaseResult, SuiteResult
from vibenb.engine.verdicts import check_keys, decide
from vibenb.outcome import Outcome
from vibenb.store.baselines import ApprovedCheck, Baseline
from vibenb.store.records import Answer, CaseInfo, CheckInfo, Judged, Sample, SuiteInfo, Target
from vibenb.store.root import Store


def decided(letters, *, runs=None, threshold=1.0, approved=None, fingerprint="", secrets=(), **check):
    info = SuiteInfo(
        part=0,
        id="s",
        target=Target(function="f"),
        runs=runs or len(letters),
        threshold=threshold,
        regression_threshold=0.1,
        checks=[CheckInfo(type="contains", description="", options={"value": "a"}, **check)],
    )
    case = CaseResult(CaseInfo(part=0, id="a", own={}, checks=(0,)))
    for repeat, letter in enumerate(letters):
        place = {"part": 0, "case": 0, "repeat": repeat}
        sample = case.add(Sample(**place, answer=Answer(secrets=secrets)))
        sample.current = Judged(**place, outcomes=[Outcome({"P": True, "F": False, "E": None}[letter])])
    suite = SuiteResult(info, Store(Path()), Path(), [case])
    if approved:
        entry = ApprovedCheck("contains", "", fingerprint, *approved)
        suite.baseline = {"a": Baseline(format=2, suite="s", case="a", target="f", checks=[entry])}
    decide(suite)
    return case


@pytest.mark.parametrize(
    ("letters", "threshold", "status"),
    [
        ("P", 1.0, "passed"),
        ("F", 1.0, "failed"),
        ("E", 1.0, "error"),
        ("PPPPF", 0.8, "passed"),
        ("PPPPE", 0.8, "passed"),
        ("PPPFE", 0.8, "error"),
        ("PPFFE", 0.8, "failed"),
        ("FFF", 0.0, "failed"),
        ("P" * 7 + "F" * 18, 0.28, "passed"),
    ],
)
def test_a_check_passes_only_if_it_would_with_every_error_a_failure(letters, threshold, status):
    assert decided(letters, threshold=threshold).status == status


def test_samples_that_were_never_taken_are_no_passes():
    assert decided("PP", runs=3).status == "error"


@pytest.mark.parametrize(
    ("letters", "status"),
    [
        ("P" * 9 + "F", "passed"),
        ("P" * 8 + "FF", "regressed"),
        ("P" * 8 + "EE", "error"),
        ("F" * 10, "failed"),
    ],
)
def test_a_drop_from_the_baseline_is_red_and_errors_cannot_hide_one(letters, status):
    assert decided(letters, threshold=0.5, approved=(10, 10)).status == status


def test_a_baseline_of_other_options_is_stale_and_not_applied():
    (check,) = decided("PF", threshold=0.5, approved=(2, 2), fingerprint="other").checks
    assert (check.status, check.stale, check.baseline) == ("passed", True, None)


def test_a_rise_is_noted():
    assert decided("PP", approved=(1, 2)).checks[0].improved


def test_no_golden_is_unreviewed_and_a_secret_fails():
    assert decided("E", needs_golden=True, reads_golden=True).status == "unreviewed"
    assert decided("P", secrets=("API_KEY",)).status == "failed"


def test_checks_of_one_type_are_numbered():
    assert check_keys(["regex", "golden", "regex"]) == ["regex", "golden", "regex#2"]
