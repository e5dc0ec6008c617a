"""Choosing which of a suite's cases run."""

from dataclasses import replace

from vibenb.actions.names import find
from vibenb.actions.run.options import Selection
from vibenb.engine.calibration import criterion_of
from vibenb.engine.plan import Plan
from vibenb.errors import SuiteError
from vibenb.spec.checks import GoldenSpec
from vibenb.spec.resolved import Case, Resolved
from vibenb.store import ids
from vibenb.store.goldens import Golden
from vibenb.store.labels import Label
from vibenb.store.record_folder import RecordFolder, name_among
from vibenb.store.records import Share, SuiteInfo
from vibenb.store.root import Store
from vibenb.values import digest, to_json


def all_cases(resolved: Resolved, store: Store, selection: Selection) -> list[Case]:
    """The suite's own cases; for a function that lists none, those of its goldens."""
    definition = resolved.definition
    if resolved.lists_cases and not (selection.sweep and resolved.function):
        return resolved.cases
    listed = {ids.hidden(case.id) for case in resolved.cases}
    goldens = [
        each for each in RecordFolder(store, Golden, definition.id) if ids.hidden(each.case) not in listed
    ]
    if not resolved.lists_cases and (lost := [golden.case for golden in goldens if golden.case_digest]):
        raise SuiteError(
            f"{definition.where()}: {definition.id} lists no cases, so takes them from its goldens, but the golden "
            f"{lost[0]} was blessed for an input that it does not hold. List the cases again, or delete that golden."
        )
    cases = resolved.cases + [
        resolved.make_case(golden.case, golden.source or {})
        for golden in goldens
        if golden.stands_alone or not resolved.lists_cases
    ]
    if not cases and not selection.unlisted:
        raise SuiteError(
            f"{definition.where()}: {definition.id} lists no cases and has no goldens to take them from. "
            "Add `cases`, or try one with: nbvibe eval CASE"
        )
    return cases


def select(
    resolved: Resolved, cases: list[Case], store: Store, selection: Selection
) -> tuple[list[Case], set[str]]:
    """The cases to run, and which of the names in the selection found one."""
    suite = resolved.definition.id
    goldens = RecordFolder(store, Golden, suite)
    named = {
        text: case for text in selection.cases if (case := _named(resolved, cases, text, selection, goldens))
    }
    if selection.sweep:
        blessed, left_out = set(goldens.names()), {case.id for case in named.values()}
        cases = [
            c for c in cases if c.id not in left_out and (name_among(c.id, blessed) or "expected" in c.own)
        ]
    elif selection.cases:
        cases = list({case.id: case for case in named.values()}.values())
    if selection.tag:
        cases = [case for case in cases if selection.tag in case.tags]
    return cases, set(named)


def in_shard(suite: str, cases: list[Case], shard: tuple[int, int]) -> list[int]:
    """The places of one shard's cases. A case keeps its shard when others are added or moved."""
    number, count = shard
    return [n for n, case in enumerate(cases) if int(digest([suite, case.id]), 16) % count == number - 1]


def share_of(info: SuiteInfo, cases: list[Case], places: list[int], *, filtered: bool) -> Share:
    specs = {id(spec): spec for case in cases for spec in case.checks}
    # A notebook's table may hold a function itself, which has no form but its name.
    options = {
        key: digest(
            to_json(spec.model_dump(mode="json", fallback=lambda value: getattr(value, "__name__", "")))
        )
        for key, spec in specs.items()
    }
    listing = [(case.id, case.own, [options[id(spec)] for spec in case.checks]) for case in cases]
    return Share(
        places=places,
        cases=len(cases),
        checks=sum(len(case.checks) for case in cases),
        filtered=filtered,
        suite=digest([listing, info.target, info.variables, info.runs, info.max_runs, info.threshold]),
    )


def labelled(suite: str, cases: list[Case], store: Store) -> list[Case]:
    """A case for each label that can test a judge: that judge alone, and the labelled output as its answer."""
    by_id = {case.id: case for case in cases}
    return [
        replace(case, checks=(spec,), answer=label.output)
        for label in RecordFolder(store, Label, suite)
        if not label.example and (case := by_id.get(label.case))
        if label.input in (case.turns, case.own.get("input"), case.label)
        for spec in case.checks
        if criterion_of(spec) == label.criterion
    ]


def without_judges(case: Case) -> Case:
    free = tuple(check for check in case.checks if check.type not in ("llm_judge", "custom"))
    return replace(case, checks=free or (GoldenSpec.model_validate({}),))


def held_to_goldens(plan: Plan) -> list[Case]:
    """A sweep asks whether the goldens still hold, also of a case whose own checks cannot tell."""
    golden = GoldenSpec.model_validate({})
    return [
        case if plan.reads_golden(info) else replace(case, checks=(*case.checks, golden))
        for case, info in zip(plan.cases, plan.infos, strict=True)
    ]


def _named(
    resolved: Resolved, cases: list[Case], text: str, selection: Selection, goldens: RecordFolder[Golden]
) -> Case | None:
    by_id = {case.id: case for case in cases}
    if ids.may_be_made(text):
        text = next((case.id for case in cases if ids.hidden(case.id) == text), text)
    open_ended = selection.unlisted and resolved.function is not None
    # Where any id is a case, `invoice-1` must not be taken as the start of `invoice-10`.
    exact_only = open_ended and (not resolved.lists_cases or resolved.inputs is not None)
    found = text if text in by_id else None if exact_only else find(text, by_id, "case")
    if found is not None:
        return by_id[found]
    if not open_ended:
        return None
    golden, _ = goldens.read(text)
    return resolved.make_case(text, (golden.source if golden else None) or {})
