"""A run as pytest shows it: what to say of one case, of one suite as a whole, and of the session."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from msgspec import Struct

from vibenb.actions.goldens.editing import Edited
from vibenb.engine.results import CaseResult, RunResult, SuiteResult
from vibenb.reports import hints, phrases
from vibenb.reports.blocks import Block, Text, plain
from vibenb.reports.goldens import edits
from vibenb.reports.runs import metrics, run_report
from vibenb.spec.files import shown
from vibenb.store.goldens import Golden
from vibenb.store.record_folder import RecordFolder
from vibenb.wording import listed


class ItemResult(Struct, frozen=True):
    outcome: Literal["passed", "failed", "xfailed", "skipped"] = "passed"
    text: str = ""


def of_case(run: RunResult, suite: SuiteResult, case: CaseResult) -> ItemResult:
    """Failed just where it makes `nbvibe run` red."""
    if case.status == "passed":
        return ItemResult()
    if all(check.status == "passed" or suite.excuses(case, check) for check in case.checks):
        return ItemResult("xfailed", case.info.xfail or f"{phrases.WORDS[case.status]}, but the gate decides")
    return ItemResult("failed", explain(run, suite, case))


def explain(run: RunResult, suite: SuiteResult, case: CaseResult) -> str:
    """The run is always named, so that the command takes this very answer, whatever has run since."""
    words = ["bless", *hints.place(suite.store), "-t", suite.id, "--from-run", run.id]
    return re.sub(r"\n\n+", "\n", plain(run_report.one_case(run, suite, case, words))).strip()


def of_suite(suite: SuiteResult) -> ItemResult:
    """What no single case answers for: its gate, or a drop of the whole."""
    if suite.info.filtered:
        return ItemResult("skipped", "only some of the suite's cases ran, so each decides for itself")
    if not (suite.metrics(fields=False).gate != "passed" if suite.gated else suite.regressed):
        return ItemResult()
    return ItemResult("failed", plain([*metrics.lead(suite, verbose=False), *map(Text, suite.notes)]))


def of_bless(edited: Edited) -> str:
    return plain(edits.compose(edited, "Blessed"))


def of_session(run: RunResult, edited: Edited, *, whole: bool) -> Iterator[Block]:
    """`whole` is for a run that is red although no test failed."""
    if edited.written or edited.skipped:
        yield from edits.compose(edited, "Blessed")
    if whole:
        yield from run_report.compose(run)
        return
    for suite in (each for each in run.suites if each.gone):
        paths = map(RecordFolder(suite.store, Golden, suite.id).path, suite.gone)
        yield Text(
            f"No test has these goldens any more, so delete them: {listed(shown(Path(path)) for path in paths)}"
        )
    yield from run_report.problems(run)
    yield Text(f"Run {run.id}: {phrases.headline(run)}")
