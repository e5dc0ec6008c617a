"""Keeping the golden's side of a difference. That lasts for the run, and holds blesses and merges back."""

from collections.abc import Iterable, Mapping

from vibenb.actions.goldens.answers import Answers
from vibenb.diffing import Difference
from vibenb.engine.results import CaseResult, SuiteResult
from vibenb.store import run_notes


def keep(suite: SuiteResult, case: CaseResult, difference_ids: Iterable[str], kept: bool = True) -> None:
    keep_many(suite, {case.id: difference_ids}, kept)


def keep_many(suite: SuiteResult, differences: Mapping[str, Iterable[str]], kept: bool = True) -> None:
    """`differences` holds their ids, by the id of their case. With `kept=False`, they are open again."""
    named = {case: set(names) for case, names in differences.items()}
    run_notes.change_kept(suite.store, suite.header.id, suite.name, named, kept=kept)


def kept(suite: SuiteResult) -> dict[str, set[str]]:
    """The ids of the kept differences, by case."""
    return run_notes.read_kept(suite.store, suite.header.id).get(suite.name, {})


def still_differing(answers: Answers, case: CaseResult, names: set[str] | None) -> list[Difference]:
    """Of a case's kept differences, those that some answer still has against today's golden."""
    if not names:
        return []
    diffs = (answers.diff(case, samples[0]) for samples in answers.alike(case))
    found = {each.id: each for diff in diffs if diff for each in diff.differences if each.id in names}
    return list(found.values())
