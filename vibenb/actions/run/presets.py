"""The kinds of run. Each says which cases it takes, under which checks, and what counts as failure."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Final, Literal

from vibenb.errors import UsageError
from vibenb.store.case_records import Label
from vibenb.store.goldens import Golden
from vibenb.store.record_folder import RecordFolder, name_among
from vibenb.store.records import Header
from vibenb.store.root import Store

if TYPE_CHECKING:
    from vibenb.engine.planning.plan import Plan
    from vibenb.engine.results import RunResult
    from vibenb.spec.resolved import Case

PresetName = Literal["run", "eval", "probe", "sweep", "rejudge"]
Cases = list["Case"]
MakePlan = Callable[..., "Plan"]


class Preset:
    """What `nbvibe run` does: the suite's cases or the named ones, each under its own checks."""

    label = ""
    """What a list of runs calls it."""
    any_id = False
    """A function may be asked for a case that its suite does not list."""
    of_goldens = False
    """The goldens give the cases, so a name only leaves one out."""
    all_checks = True
    calls_target = True
    """A run that does not is an experiment, and stays out of history."""

    def cases(self, cases: Cases, named: Cases | None, store: Store, suite: str) -> Cases:
        """`named` is None where the user named no case."""
        return cases if named is None else named

    def plan(self, make: MakePlan, cases: Cases) -> "Plan":
        return make(cases)

    def without_cases(self, header: Header) -> None:
        """Called when no suite has a case to run."""

    def exit_code(self, run: "RunResult") -> int:
        return run.exit_code


class _Eval(Preset):
    """One case. Having no golden yet is how every case starts, so that is no failure."""

    any_id = True

    def exit_code(self, run: "RunResult") -> int:
        checks = run.deciding
        if run.interrupted:
            return run.exit_code
        if self.all_checks and (checks["failed"] or checks["regressed"]):
            return 1
        return min((problem.exit_code for problem in run.problems), default=3 if checks["error"] else 0)


class _Probe(_Eval):
    """One case, for its output alone: no check calls a model or the user's code, and none fails the run."""

    label, all_checks = "without judges", False

    def plan(self, make: MakePlan, cases: Cases) -> "Plan":
        free = (replace(case, checks=tuple(c for c in case.checks if not c.calls_out)) for case in cases)
        return make([case if case.checks else _held_to_golden(case) for case in free], decides=False)


class _Sweep(Preset):
    """Whether the goldens still hold, also of a case whose own checks cannot tell."""

    label, any_id, of_goldens = "sweep", True, True

    def cases(self, cases: Cases, named: Cases | None, store: Store, suite: str) -> Cases:
        blessed, left_out = set(RecordFolder(store, Golden, suite).names()), {case.id for case in named or ()}
        return [
            c for c in cases if c.id not in left_out and (name_among(c.id, blessed) or "expected" in c.own)
        ]

    def plan(self, make: MakePlan, cases: Cases) -> "Plan":
        plan = make(cases)
        if all(map(plan.reads_golden, plan.infos)):
            return plan
        pairs = zip(plan.cases, plan.infos, strict=True)
        return make([case if plan.reads_golden(info) else _held_to_golden(case) for case, info in pairs])

    def without_cases(self, header: Header) -> None:
        which, suites = (
            "no other case" if header.selection.get("cases") else "no case",
            ", ".join(header.suites),
        )
        raise UsageError(f"There is nothing to sweep: {which} of {suites} has a golden. Bless some first.")


class _Rejudge(Preset):
    """A case for each label that can test a judge: that judge alone, and the labelled output as its answer."""

    label, calls_target = "labelled answers judged again", False

    def cases(self, cases: Cases, named: Cases | None, store: Store, suite: str) -> Cases:
        from vibenb.engine.dialogue.messages import as_far_as

        by_id = {case.id: case for case in super().cases(cases, named, store, suite)}
        return [
            replace(
                as_far_as(case, label.turns) if label.turns else case,
                checks=(spec,),
                answer=label.output,
                answer_parts=label.parts,
                answer_name=label.key,
            )
            for label in RecordFolder(store, Label, suite)
            if not label.example and (case := by_id.get(label.case))
            if label.input in (case.turns, case.own.get("input"), case.label)
            for spec in (case if any(c.needs_golden for c in case.checks) else _held_to_golden(case)).checks
            if label.criterion in (spec.criterion, spec.meaning_criterion)
        ]


PRESETS: Final[dict[PresetName, Preset]] = {
    "run": Preset(),
    "eval": _Eval(),
    "probe": _Probe(),
    "sweep": _Sweep(),
    "rejudge": _Rejudge(),
}
_OLD_FLAGS: Final[dict[str, PresetName]] = {
    "sweep": "sweep",
    "labelled": "rejudge",
    "skip_judges": "probe",
    "unlisted": "eval",
}
"""How 0.1.0 wrote a preset into a run's header. The first that is set decides."""


def name_in(header: Header) -> PresetName:
    old = (name for flag, name in _OLD_FLAGS.items() if header.selection.get(flag))
    name: PresetName = header.selection.get("preset") or next(old, "run")
    return name


def of(header: Header) -> Preset:
    return PRESETS[name_in(header)]


def _held_to_golden(case: "Case") -> "Case":
    from vibenb.spec.checks import plain_golden

    return replace(case, checks=(*case.checks, plain_golden()))
