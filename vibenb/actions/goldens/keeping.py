"""Keeping the golden's side of a difference. That lasts for the run, and holds blesses and merges back."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from vibenb.actions.goldens.answers import Answers
from vibenb.diffing import Difference
from vibenb.engine.results import CaseResult, SuiteResult
from vibenb.store import run_notes


def keep(suite: SuiteResult, differences: Mapping[str, Iterable[str]], kept: bool = True) -> None:
    """`differences` holds their ids, by the id of their case. With `kept=False`, they are open again."""
    named = {case: set(names) for case, names in differences.items()}
    run_notes.change_kept(suite.store, suite.header.id, suite.name, named, kept=kept)


def kept(suite: SuiteResult) -> dict[str, set[str]]:
    """The ids of the kept differences, by case."""
    return run_notes.read_kept(suite.store, suite.header.id).get(suite.name, {})


def still_differing(answers: Answers, case: CaseResult, names: set[str] | None) -> list[Difference]:
    """Of a case's kept differences, those that some answer still has against today's golden."""
    return [each for each in _differences(answers, case) if each.id in names] if names else []


@contextmanager
def what_is_left(answers: Answers, case: CaseResult, edits: Sequence[Difference]) -> Iterator[None]:
    """Around the writing of values that the user typed: keep them against the answers that differ from them."""
    before = {each.id for each in _differences(answers, case)} if edits else set()
    yield
    if edits:
        paths = {each.path for each in edits}
        left = _differences(Answers(answers.suite), case)
        names = (each.id for each in left if each.id not in before or each.path in paths)
        keep(answers.suite, {case.id: names})


def _differences(answers: Answers, case: CaseResult) -> list[Difference]:
    diffs = (answers.diff(case, samples[0]) for samples in answers.alike(case))
    return list({each.id: each for diff in diffs if diff for each in diff.differences}.values())
