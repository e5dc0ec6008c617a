"""The headline of one part, and what a reviewer should know before trusting it."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from vibenb.engine import served
from vibenb.engine.results import CaseResult, CheckResult, RunResult, SuiteResult
from vibenb.engine.summary import leading_metrics
from vibenb.reports import metric_words, phrases
from vibenb.reports.runs.metrics import gate_sentence
from vibenb.review.common import ORDER, Level, Notice, ReviewedSuite, Shown, View, notice, status_of
from vibenb.wording import listed, more


class StatusCount(View):
    status: Shown
    word: str
    count: int


class SummaryView(View):
    status: Shown
    tally: str
    facts: list[str]
    notices: list[Notice]
    counts: list[StatusCount]
    tags: list[str]
    checks: list[str]
    has_goldens: bool


class Unchanging(NamedTuple):
    """What no decision changes, once all the samples are in."""

    facts: list[str]
    tags: list[str]
    served: list[str]
    cut_short: dict[str, list[CaseResult]]
    unused: str

    @classmethod
    def of(cls, part: ReviewedSuite, *, running: bool = False) -> "Unchanging":
        run, suite, _ = part
        facts, tags = (
            _facts(run, suite),
            sorted({tag for case in suite.cases for tag in case.info.tags})[:200],
        )
        if running:
            return cls(facts, tags, [], {}, "")
        return cls(facts, tags, served.notes(suite), _cut_short(suite), phrases.unused_columns(suite))


def _statuses(suite: SuiteResult) -> Counter[Shown]:
    return Counter(map(status_of, suite.cases))


def standing(suite: SuiteResult, *, running: bool = False) -> tuple[Shown, str, Counter[Shown]]:
    """Its verdict, the tally in words, and the counts. With a gate or known failures, failed cases may not decide."""
    counts = suite.summed(_statuses)
    worst: Shown = next((status for status in ORDER if counts[status]), "pending")
    tally = phrases.tally(counts)
    if suite.has_excuses and counts:
        verdict: Shown = "pending" if running else suite.status
        tally = tally if counts["pending"] else phrases.case_tally([suite])
        unknown: tuple[Shown, ...] = ("outdated", "pending")
        return (
            next((each for each in unknown if counts[each] and verdict == "passed"), verdict),
            tally,
            counts,
        )
    if counts["pending"] and worst == "passed":
        worst = "pending"
    return "regressed" if suite.regressed and worst != "failed" else worst, tally, counts


def summary(suite: SuiteResult, unchanging: Unchanging, *, running: bool) -> SummaryView:
    status, tally, counts = standing(suite, running=running)
    if suite.gated and not running:
        tally = f"{metric_words.GATE[suite.headline().gate or 'error']} · {tally}"
    if running:
        del counts["pending"]
        tally = phrases.tally(counts) + " so far" if counts.total() else ""
    return SummaryView(
        status=status,
        tally=tally,
        facts=[*unchanging.facts, *([] if running else [*_scores(suite), *_against_baseline(suite)])],
        notices=[] if running else list(_notices(suite, unchanging)),
        counts=[StatusCount(s, phrases.WORDS[s], counts[s]) for s in ORDER if counts[s]],
        tags=unchanging.tags,
        checks=list(dict.fromkeys(check.description for check in suite.info.checks))[:200],
        has_goldens=any(check.needs_golden for check in suite.info.checks),
    )


def run_notices(run: RunResult, *, running: bool) -> Iterator[Notice]:
    for problem in run.problems:
        yield notice("error", problem.message)
    if note := phrases.replay_note(run):
        yield notice("info", note)
    if not running and run.suites and (run.interrupted or run.end is None):
        in_cell = "The run did not finish. Its answers are kept; run the cell again to go on."
        yield notice("warning", in_cell if run.header.door == "notebook" else phrases.unfinished(run))


def _facts(run: RunResult, suite: SuiteResult) -> list[str]:
    info = suite.info
    samples = {1: "", "auto": "runs: auto"}.get(info.runs, f"{info.runs} samples a case")
    time = phrases.duration(run.end.seconds) if run.end else ""
    return list(filter(None, [info.target.name, samples, *phrases.facts([suite]), time]))


def _scores(suite: SuiteResult) -> list[str]:
    found = leading_metrics(suite)
    return [f"{each.key} {metric_words.with_spread(each)}" for each in found[:6]] + more(len(found) - 6)


def _against_baseline(suite: SuiteResult) -> list[str]:
    if not (suite.baseline and (counts := suite.summed(_held_to_baseline))):
        return []
    changes = [f"{counts[how]:,} {how}" for how in ("worse", "better") if counts[how]]
    found = [f"{', '.join(changes)} than the baseline"] if changes else []
    if suite.regressed and not counts["worse"]:
        found.append("below the baseline as a whole")
    if counts["unknown"]:
        found.append(f"{counts['unknown']:,} not yet compared with the baseline")
    return found or ["no drop from the baseline"]


def _held_to_baseline(suite: SuiteResult) -> Counter[str]:
    held = {id(case): case for case in suite.cases for check in case.checks if check.baseline}.values()
    return Counter(
        held=len(held),
        worse=len({id(case) for case in held for check in case.checks if _is_worse(check)}),
        better=len({id(case) for case in held for check in case.checks if check.improved}),
        unknown=sum(case.status in ("error", "unreviewed") or bool(case.out_of_date) for case in held),
    )


def _is_worse(check: CheckResult) -> bool:
    """A check that failed needs no proof of its drop."""
    if check.status == "failed" and (entry := check.baseline):
        return check.passes * entry.total < entry.passes * check.judged
    return check.regressed


def _cut_short(suite: SuiteResult) -> dict[str, list[CaseResult]]:
    found: dict[str, list[CaseResult]] = {}
    for sample in suite.samples():
        if sample.line.answer.state in ("truncated", "blocked"):
            cut = found.setdefault(f"{sample.answer.state.capitalize()}, so not judged", [])
            case = suite.cases[sample.line.case]
            cut += [] if cut and cut[-1] is case else [case]
    return found


def _edited(suite: SuiteResult) -> list[CaseResult]:
    return [case for case in suite.cases if case.golden == "outdated"]


def _notices(suite: SuiteResult, unchanging: Unchanging) -> Iterator[Notice]:
    yield from (notice("warning", each) for each in unchanging.served)
    if (said := gate_sentence(suite)) not in ("", f"{metric_words.GATE['passed']}."):
        yield notice("error" if suite.gated and suite.status in ("failed", "regressed") else "warning", said)
    if suite.notes:
        yield notice("info" if standing(suite)[0] == "passed" else "warning", " ".join(suite.notes))
    remarks = phrases.remarks(suite) | unchanging.cut_short
    remarks["Edited since the golden was blessed"] = [
        case for part in suite.by_slice(_edited) for case in part
    ]
    for note, cases in remarks.items():
        if cases:
            level: Level = "info" if note.startswith("Improved") else "warning"
            yield notice(level, f"{note} ({len(cases):,}): {listed((case.id for case in cases), 5)}")
    if unchanging.unused:
        yield notice("info", unchanging.unused)
    if removed := phrases.removed(suite):
        yield notice("info", removed)
    if suite.gone:
        gone = f"Goldens whose case is gone ({len(suite.gone):,}): {listed(suite.gone, 5)}."
        yield notice("info", f"{gone} Remove them with: nbvibe prune")
