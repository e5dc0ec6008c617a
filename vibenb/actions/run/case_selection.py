"""Choosing which of a suite's cases run."""

from vibenb.actions.names import cases_named
from vibenb.actions.run.options import Selection
from vibenb.actions.run.presets import PRESETS, Preset
from vibenb.errors import SuiteError
from vibenb.spec.resolved import Case, Resolved
from vibenb.store import ids
from vibenb.store.goldens import Golden
from vibenb.store.record_folder import RecordFolder
from vibenb.store.records import Share, SuiteInfo
from vibenb.store.root import Store
from vibenb.values import digest, to_json


def all_cases(resolved: Resolved, store: Store, preset: Preset) -> list[Case]:
    """The suite's own cases; for a function that lists none, those of its goldens."""
    definition = resolved.definition
    if resolved.lists_cases and not (preset.of_goldens and resolved.function):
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
    if not cases and not preset.any_id:
        raise SuiteError(
            f"{definition.where()}: {definition.id} lists no cases and has no goldens to take them from. "
            "Add `cases`, or try one with: nbvibe eval CASE"
        )
    return cases


def select(
    resolved: Resolved, cases: list[Case], store: Store, selection: Selection
) -> tuple[list[Case], set[str]]:
    """The cases to run, and which of the names in the selection found one."""
    preset = PRESETS[selection.preset]
    found = {text: case for text in selection.cases if (case := _named(resolved, cases, text, preset, store))}
    named = list({case.id: case for case in found.values()}.values()) if selection.cases else None
    cases = preset.cases(cases, named, store, resolved.definition.id)
    if picked := set(selection.picked.get(resolved.definition.id, ())):
        cases = [case for case in cases if case.id in picked]
    return [case for case in cases if not selection.tag or selection.tag in case.tags], set(found)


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
    marks = [(case.id, case.must_pass, case.xfail) for case in cases if case.must_pass or case.xfail]
    whole = [listing, info.target, info.variables, info.runs, info.max_runs, info.threshold, info.gate, marks]
    return Share(
        places=places,
        cases=len(cases),
        checks=sum(len(case.checks) for case in cases),
        filtered=filtered,
        suite=digest(whole),
    )


def _named(resolved: Resolved, cases: list[Case], text: str, preset: Preset, store: Store) -> Case | None:
    suite, open_ended = resolved.definition.id, preset.any_id and resolved.function is not None
    # Where any id is a case, `invoice-1` must not be taken as the start of `invoice-10`.
    exact = open_ended and (not resolved.lists_cases or resolved.inputs is not None)
    if found := cases_named(text, [(suite, case.id, case) for case in cases], exact=exact):
        return found[0]
    if not open_ended:
        return None
    golden, _ = RecordFolder(store, Golden, suite).read(text)
    return resolved.make_case(text, (golden.source if golden else None) or {})
