"""Keeping a run's answers in git, for `--replay`."""

from collections import defaultdict

from vibenb.engine.currency import written_part
from vibenb.engine.results import RunResult, SuiteResult
from vibenb.store import files, journal, runs
from vibenb.store.case_records import Recording
from vibenb.store.record_folder import RecordFolder
from vibenb.store.records import Answer, Call
from vibenb.values import digest


def record(run: RunResult) -> None:
    for suite in run.suites:
        with journal.locked(suite.store):
            _record_suite(suite, complete=not run.interrupted)


def _record_suite(suite: SuiteResult, *, complete: bool) -> None:
    """A case's recording is replaced, so stale answers go; but an error never takes the place of an answer."""
    folder = RecordFolder(suite.store, Recording, suite.id)
    by_case: dict[int, list[Call]] = defaultdict(list)
    for call in suite.calls():
        by_case[call.case].append(call)
    for index, calls in by_case.items():
        case = suite.cases[index].info
        good = [call for call in calls if call.answer.state != "error"]
        if not good:
            continue
        old, _ = folder.read(case.id)
        variants, origins = (old.variants, old.origins or {}) if old else ({}, {})
        before = variants.get(suite.info.variant, {})
        answers = {} if complete and len(good) == len(calls) else dict(before)
        for call in good:
            answers[call.key] = _steady(before.get(call.key), runs.read_call(suite.path, call.at).answer)
            origins[call.key] = written_part(call.origin)
        variants[suite.info.variant] = dict(sorted(answers.items()))
        keys = sorted({key for each in variants.values() for key in each if origins.get(key)})
        recording = Recording(
            format=files.FORMAT,
            suite=suite.id,
            case=case.stored_id,
            variants=dict(sorted(variants.items())),
            origins={key: origins[key] for key in keys},
        )
        folder.write(recording, case.id)


def _steady(old: Answer | None, new: Answer) -> Answer:
    """The same answer keeps its first time and cost, or two branches that record it would conflict."""
    return old if old and (old.state, digest(old.body)) == (new.state, digest(new.body)) else new
