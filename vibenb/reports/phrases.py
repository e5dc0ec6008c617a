"""The words for counts, costs and times, so that every report says them alike."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from vibenb.engine.results import CaseResult, CheckResult, Cost, RunResult, SuiteResult
from vibenb.outcome import leaked
from vibenb.providers.base import File
from vibenb.reports import hints
from vibenb.reports.blocks import Text
from vibenb.reports.text import command
from vibenb.store.history import Status
from vibenb.store.records import Answer
from vibenb.values import Json, as_text
from vibenb.wording import count, listed

WORDS: dict[Any, str] = {
    "passed": "passed",
    "failed": "failed",
    "regressed": "regressed",
    "error": "errored",
    "unreviewed": "unreviewed",
    "unsettled": "unsettled",
    "outdated": "out of date",
    "xfail": "known to fail",
    "measured": "only measured",
    "pending": "not run",
}
"""For each way that a case can stand, in the order of a tally."""
RUN_VERDICTS = {
    130: Text("! Interrupted", "yellow"),
    1: Text("✗ Failed", "red"),
    2: Text("! A suite is wrong", "yellow"),
    3: Text("! Incomplete", "yellow"),
    0: Text("✓ Passed", "green"),
}
"""By exit code, worst first."""


MARKS: dict[Status, tuple[str, str]] = {
    "passed": ("✓", "green"),
    "failed": ("✗", "red"),
    "regressed": ("↓", "red"),
    "error": ("!", "magenta"),
    "unreviewed": ("?", "yellow"),
}


def verdict(status: Status, name: str = "") -> Text:
    sign, colour = MARKS[status]
    return Text(f"{sign} {WORDS[status]} {name}".rstrip(), colour)


def assignments(variables: Mapping[str, Json]) -> str:
    return ", ".join(f"{name}={as_text(value)}" for name, value in variables.items())


def file_names(files: Sequence[File], *, digests: bool = False) -> str:
    """With `digests`, a file that was edited reads as another."""
    return listed(
        (f"{each.name or each.media_type}{f' #{each.digest[:12]}' * digests}" for each in files), 20
    )


def tally(counts: Mapping[Any, int]) -> str:
    """`3 passed, 1 failed, 1 errored of 5`."""
    parts = [f"{counts[status]:,} {word}" for status, word in WORDS.items() if counts.get(status)]
    return f"{', '.join(parts)} of {sum(counts.values()):,}" if parts else "no cases"


def case_tally(suites: Sequence[SuiteResult]) -> str:
    """A tally that tells a case which needs more samples, or a new run, from one that errored or failed."""
    return tally(sum((suite.summed(_standings) for suite in suites), Counter[str]()))


def _standings(suite: SuiteResult) -> Counter[str]:
    return Counter(map(_standing, suite.cases))


def check_tally(suite: SuiteResult) -> str:
    """A score with no `min` has not passed, and the checks of a known failure have not plainly failed."""
    counts = Counter[str]()
    for case in suite.cases:
        scores = {n for sample in case.samples for n, each in enumerate(sample.outcomes) if each.measured}
        for position, check in enumerate(case.checks):
            if check.measured or (position in scores and check.status == "passed"):
                counts["measured"] += 1
            else:
                known = case.fails_as_known and check.status in ("failed", "regressed")
                counts["xfail" if known else check.status] += 1
    return tally(counts)


def with_known(counts: Mapping[Any, int], known: Mapping[Status, int]) -> Counter[str]:
    """The counts of cases, with the known failures among them set apart."""
    apart = Counter(counts) & Counter(known)
    return Counter(counts) - apart + Counter(xfail=apart.total())


def _standing(case: CaseResult) -> str:
    if case.out_of_date or case.unsettled:
        return "outdated" if case.out_of_date else "unsettled"
    return "xfail" if case.fails_as_known else "measured" if case.only_measured else case.status


def as_a_whole(verdict: str | None, stale_baseline: bool = False) -> str:
    """Follows the tally of a suite whose verdict is not simply its worst case's."""
    stale = ", but its baseline is stale" * (stale_baseline and verdict == "passed")
    return f"; {WORDS[verdict]} as a whole{stale}" if verdict else ""


def money(dollars: float | None) -> str:
    if dollars is None:
        return "unknown"
    if 0 < dollars < 0.0001:
        return "<$0.0001"
    return f"${dollars:,.2f}" if dollars >= 0.1 or not dollars else f"${dollars:.4f}"


def cost(total: Cost) -> str:
    """An unknown price never reads as free."""
    if total.unknown:
        return f"{money(total.known)} plus unknown" if total.known else "unknown"
    return money(total.known)


def duration(seconds: float) -> str:
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    return f"{seconds:.1f} s" if seconds < 120 else f"{seconds // 60:.0f} min {seconds % 60:.0f} s"


def headline(run: RunResult) -> str:
    """`3 passed, 1 failed of 4 · $0.0012 · 2 of 4 answers reused · 1.2 s`."""
    return " · ".join(
        [case_tally(run.suites), *facts(run.suites), *([duration(run.end.seconds)] if run.end else [])]
    )


def facts(suites: Sequence[SuiteResult]) -> list[str]:
    """What was paid and what was reused. Functions that report no cost are not said to be free."""
    paid = Cost.of(call.spent for suite in suites for call in suite.calls())
    found = []
    if paid.known or paid.unknown or any(not suite.info.target.function for suite in suites):
        found.append(f"cost {cost(paid)}")
    if reused := sum(suite.reused for suite in suites):
        found.append(
            f"{reused:,} of {sum(len(case.samples) for s in suites for case in s.cases):,} answers reused"
        )
    lines = (
        line for each in suites for line in (*(sample.line for sample in each.samples()), *each.judge_calls)
    )
    if calls := sum(line.reused_calls for line in lines if not line.reused):
        found.append(f"{count(calls, 'call')} reused")
    return found


def replay_note(run: RunResult) -> str:
    """A program that the user's code starts may call a model unseen, which makes the cost unknown."""
    if not run.header.replay:
        return ""
    calls = (
        "but a call that vibenb cannot see may have been made"
        if run.cost.unknown
        else "and no model was called"
    )
    return f"Replay: the models' replies are recordings, {calls}."


def rate(check: CheckResult) -> str:
    """`2 of 5 passed, 1 not judged`."""
    unjudged = check.total - check.judged
    return f"{check.passes} of {check.total} passed" + (f", {unjudged} not judged" if unjudged else "")


def drop(check: CheckResult) -> str:
    """How a check that regressed stands against its baseline."""
    if not check.regressed or check.baseline is None:
        return ""
    chance = {True: "; noise could explain this", False: "; more than noise explains", None: ""}[check.noise]
    return f"down from {check.baseline.passes} of {check.baseline.total} in the baseline{chance}"


def pass_counts(check: CheckResult) -> str:
    """Its rate, unless it has a single sample, and its drop."""
    return "; ".join(filter(None, [rate(check) if check.total > 1 else "", drop(check)]))


def check_line(check: CheckResult, why: str) -> str:
    """`contains "4" (2 of 5 passed): does not contain "4"`."""
    counts = pass_counts(check)
    name = f"{check.info.description} ({counts})" if counts else check.info.description
    return f"{name}: {why}" if why else name


def unanswered(answer: Answer) -> str:
    """Why a sample was not judged."""
    return answer.detail if answer.state == "error" else f"{answer.state.capitalize()}: {answer.detail}"


def reason(case: CaseResult, position: int) -> str:
    """Why one of a case's checks did not pass, from a sample that it did not pass."""
    check = case.checks[position]
    if secrets := next((sample.answer.secrets for sample in case.samples if sample.answer.secrets), ()):
        return leaked(secrets).detail
    if check.status == "unreviewed" and check.measured:
        return "A score alone passes no case. Give the check a `min`, or its name a floor in `gate`."
    if check.status == "unreviewed":
        if case.golden != "outdated":
            path = case.golden_digest and check.info.options.get("path")
            return f"No golden yet at {path}." if path else "No golden yet."
        if case.stamp:
            return "The case was edited after its golden was blessed."
        return "A golden has lost its case. If this is that case, edited, bless it; if not, `nbvibe prune` clears it."
    outcomes = [sample.outcomes[position] for sample in case.samples if sample.outcomes]
    failures = [outcome.detail or "Failed." for outcome in outcomes if outcome.passed is False]
    gaps = [unanswered(sample.answer) for sample in case.samples if not sample.answer.can_be_judged]
    gaps += [outcome.detail for outcome in outcomes if outcome.passed is None]
    if check.status != "error":
        return next(iter(failures), "")
    if failures and not gaps and check.judged == check.total:
        return f"Too few samples to tell noise from a drop. {failures[0]}"
    return next(iter(gaps), "Not run." if not case.samples else "Not finished.")


def first_error(case: CaseResult) -> str:
    """Why a case errored."""
    return reason(case, next(n for n, check in enumerate(case.checks) if check.status == "error"))


def unfinished(run: RunResult) -> str:
    resume = command(
        "run", "--resume", run.id, *(word for store in run.stores[:1] for word in hints.place(store))
    )
    return f"The run did not finish. Its answers are kept; finish it with: {resume}"


def remarks(suite: SuiteResult) -> dict[str, list[CaseResult]]:
    """What a case's status does not tell, with the cases that it holds for."""
    found: dict[str, list[CaseResult]] = {}
    for part in suite.by_slice(_remarks):
        for note, cases in part.items():
            found.setdefault(note, []).extend(cases)
    outdated_last = sorted(found, key=lambda note: note.startswith("Out of date"))
    return {note: found[note] for note in outdated_last if found[note]}


def _remarks(suite: SuiteResult) -> dict[str, list[CaseResult]]:
    cases = suite.cases
    found = {
        "Passed, but with samples that could not be judged": _once(
            c for c in cases if c.status == "passed" for check in c.checks if check.judged < check.total
        ),
        "Marked `xfail`, but passed": [c for c in cases if c.info.xfail and c.status == "passed"],
        "Refused by the model": _once(
            c for c in cases for s in c.samples if s.line.answer.state == "refused"
        ),
        "Improved on the baseline": _once(c for c in cases for check in c.checks if check.improved),
        "Stale baseline, as the check or golden changed; renew it with `nbvibe baseline approve`": _once(
            c for c in cases for check in c.checks if check.stale
        ),
        "Judged against an earlier golden, so in need of a rerun": [
            c for c in cases if c.needs_rerun and not c.out_of_date
        ],
    }
    for case in (each for each in cases if each.info.xfail and each.fails_as_known):
        found.setdefault(f"Known to fail: {case.info.xfail}", []).append(case)
    for case in (each for each in cases if each.out_of_date):
        found.setdefault(f"Out of date, run again; {case.out_of_date}", []).append(case)
    return found


def _once(cases: Iterable[CaseResult]) -> list[CaseResult]:
    """One pass over all the checks, and then this, is quicker than an `any` for each case."""
    return list({id(case): case for case in cases}.values())


def unused_columns(suite: SuiteResult) -> str:
    """For a prompt, the variables of its cases that no template reads."""
    if (used := suite.info.used) is None:
        return ""
    names = dict.fromkeys(name for case in suite.cases for name in case.info.own.get("variables", ()))
    unused = listed(name for name in names if name not in used)
    return f"Not sent to the model, as no template reads them: {unused}" if unused else ""


def removed(suite: SuiteResult) -> str:
    gone = listed(f"{record.case} [{entry.type}]" for record, entry in suite.removed)
    return f"In the baseline but no longer in the suite ({len(suite.removed):,}): {gone}" if gone else ""
