"""Taking some of an answer's differences into its golden: in one case, or a group of them across a run."""

import functools
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence

from vibenb.actions.goldens import keeping
from vibenb.actions.goldens.answers import ALIKE, Answers, judged_sample
from vibenb.actions.goldens.bless import bulk_answer
from vibenb.actions.goldens.editing import (
    Draft,
    Edited,
    NewGolden,
    Skipped,
    as_shown,
    require_current,
    require_no_secret,
    require_unchanged,
    write_golden,
)
from vibenb.actions.names import pick
from vibenb.checks.extract import parse_json
from vibenb.diffing import Diff, Difference, Group, both, merge, parse_path, parts
from vibenb.diffing.paths import Glob, Item, Step
from vibenb.engine.currency import Currency
from vibenb.engine.references import Reference
from vibenb.engine.results import CaseResult, RunResult, SuiteResult
from vibenb.errors import ConflictError, UsageError
from vibenb.memory import bulk
from vibenb.progress import counted
from vibenb.values import ABSENT, Json, to_json
from vibenb.wording import count, listed

Choose = Callable[[Diff], Sequence[Difference]]


def merge_case(
    run: RunResult,
    suite: SuiteResult,
    case: CaseResult,
    repeat: int,
    choose: Choose,
    stamp: str | None = None,
    *,
    force: bool = False,
) -> Edited:
    """Write the golden with the differences that `choose` takes from this sample's diff.

    Without `force`, an answer that is out of date is refused.
    """
    answers, name = Answers(suite), f"{suite.id}/{case.id}"
    reference = as_shown(answers, case, stamp)
    require_no_secret(suite, case, sample := judged_sample(suite, case, repeat))
    found = answers.diff(case, sample, reference)
    if found is None:
        raise UsageError(f"{name} has no golden to merge into. Bless it first.")
    taken = choose(found)
    if not taken:
        return Edited()
    new = NewGolden(suite, case, _merged(found.golden, taken, reference), reference, answers.returned(sample))
    if not force:
        require_current(suite, case, reference, new.value)
    what = (taken[0].name or "the value") if len(taken) == 1 else count(len(taken), "difference")
    offered = {each.id for each in found.differences}
    typed = [each for each in taken if each.id not in offered]
    with keeping.what_is_left(answers, case, typed):
        return write_golden(run, f"Merge {what} into {name}", answers, new)


def _merged(golden: Json, taken: Sequence[Difference], reference: Reference) -> Json:
    return parts.with_old_types(reference.stored, merge(golden, taken))


def set_value(
    run: RunResult,
    suite: SuiteResult,
    case: CaseResult,
    steps: Sequence[str | int],
    value: Json,
    stamp: str | None,
) -> Edited:
    """Write one value of the golden by hand, whether or not it differs. `steps` are keys and list positions."""
    answers, name = Answers(suite), f"{suite.id}/{case.id}"
    reference = as_shown(answers, case, stamp)
    if reference.old is reference.value is ABSENT:
        raise UsageError(f"{name} has no golden to edit. Bless it first.")
    is_current = not Currency(suite).reason(case, reference)
    if not is_current and reference.state == "outdated":
        raise UsageError(
            f"The golden of {name} is of another version of the case than this run. Run it again."
        )
    old = golden = answers.golden(case, reference)
    try:
        for step in steps:
            old = old[step]
    except (LookupError, TypeError):
        raise ConflictError(
            "The golden has no such value, so nothing was written. Look at the case again."
        ) from None
    place = tuple(Item(step) if isinstance(step, int) else step for step in steps)
    change = Difference("changed", place, old, to_json(value))
    new = NewGolden(suite, case, _merged(golden, [change], reference), reference, reference.returned)
    # An edit by hand does not make the answers of an out-of-date run current.
    description = f"Edit {change.path or 'the value'} of {name}"
    with keeping.what_is_left(answers, case, [change]):
        return write_golden(run, description, answers, new, of_run=is_current)


def by_id(accepted: Collection[str], edits: Mapping[str, Json] | None = None) -> Choose:
    """Accept some differences as they are, and put hand-written values in the place of others."""

    def choose(found: Diff) -> list[Difference]:
        known = {difference.id: difference for difference in found.differences}
        if not known.keys() >= {*accepted, *(edits or ())}:
            raise ConflictError(
                "That difference is no longer there, so nothing was written. Look at the case again."
            )
        edited = [known[name].edited(to_json(value)) for name, value in (edits or {}).items()]
        return [*(known[name] for name in accepted), *edited]

    return choose


@bulk()
def accept_groups(run: RunResult, suite: SuiteResult, groups: Sequence[Group]) -> Edited:
    """Merge these groups' differences, and no others, into every case that has them."""
    answers = Answers(suite)
    what = (groups[0].pattern or "the value") if len(groups) == 1 else count(len(groups), "group")
    with Draft(run) as draft:
        for new in _with_groups(answers, groups, draft.edited):
            draft.add(answers, new)
        return draft.write(f"Accept {what} in {count(len(draft.edited.written), 'case')} of {suite.id}")


def _with_groups(answers: Answers, groups: Sequence[Group], edited: Edited) -> Iterator[NewGolden]:
    """The cases that are left alone are added to `edited`."""
    suite = answers.suite
    currency, kept = Currency(suite), keeping.kept(suite)
    members: dict[str, list[int]] = defaultdict(list)
    for number, group in enumerate(groups):
        for member in group.cases:
            members[member].append(number)

    def in_groups(differences: Iterable[Difference], numbers: Iterable[int]) -> list[Difference]:
        by_pattern = defaultdict(list)
        for number in numbers:
            by_pattern[groups[number].pattern].append(groups[number])
        return [each for each in differences if any(g.contains(each) for g in by_pattern[each.pattern])]

    in_groups_by_line = functools.lru_cache(ALIKE)(
        lambda lines, numbers: in_groups(map(answers.unpacked, lines), numbers)
    )
    for case in counted("Preparing", (each for each in suite.cases if each.id in members), len(members)):
        reference = answers.references.of(case.info, case)
        majority = bulk_answer(answers, case, currency.reason(case, reference))
        if isinstance(majority, str):
            edited.skipped.append(Skipped(suite, case, majority))
            continue
        require_unchanged(suite, case, reference)
        if known := answers.known_differences(case, majority, reference):
            golden, taken = reference.value, in_groups_by_line(tuple(known), tuple(members[case.id]))
        elif found := answers.diff(case, majority, reference):
            golden, taken = found.golden, in_groups(found.differences, members[case.id])
        else:
            continue
        if case.id in kept and any(each.id in kept[case.id] for each in taken):
            edited.skipped.append(Skipped(suite, case, "has that difference kept"))
            taken = [each for each in taken if each.id not in kept[case.id]]
        lines = tuple([line for line, each in known.items() if each in taken]) if known else ()
        if lines and (outcomes := answers.after_taking(case, reference, lines)):
            yield NewGolden(suite, case, merge(golden, taken), reference, reference.returned, outcomes)
        elif taken:
            value = _merged(golden, taken, reference)
            yield NewGolden(suite, case, value, reference, answers.returned(majority))


def by_path(
    diff: Diff, take: Sequence[str], keep_both: Sequence[str], values: Sequence[tuple[str, str]]
) -> list[Difference]:
    """A path covers all that differs at or below it. A typed value wins over `both`, and that over `take`."""
    chosen = {each.id: [each] for path in take for each in _under(diff, path)}
    chosen |= {each.id: both([each]) for path in keep_both for each in _under(diff, path)}
    for path, text in values:
        exact = _passage(diff, path) or [
            each.whole
            for each in _under(diff, path)
            if len(parts.spelled_out(each.steps)) == len(parse_path(path))
            and not (each.place and each.place.number > 1)
        ]
        if not exact or any(each.kind == "moved" for each in exact):
            raise UsageError(f"--set takes the path of one value that differs, not {path}. {_choices(diff)}")
        chosen |= {each.id: [each.edited(typed_value(text, each.golden, each.output))] for each in exact}
    return [each for taken in chosen.values() for each in taken]


def typed_value(text: str, golden: Json, output: Json) -> Json:
    """JSON, else text. Where text stood, `042` and `true` stay text too."""
    text = to_json(text)
    value = parse_json(text)
    if all(type(side) is str for side in (golden, output) if side is not ABSENT):
        return value if type(value) is str or value is None else text
    if value is ABSENT and text.lstrip().startswith(("{", "[", '"')):
        raise UsageError(
            "That starts like JSON but is not. Correct it; text that starts so goes in double quotes."
        )
    return text if value is ABSENT else value


def groups_named(groups: Sequence[Group], names: Sequence[str]) -> set[str]:
    """The ids that these names begin."""
    return {pick(name, [group.id for group in groups], "group") for name in names}


def _passage(diff: Diff, name: str) -> list[Difference]:
    """The passage of a long text that is called so, such as `summary:2`, if there is one."""
    return [each for each in diff.differences if each.place and each.name == name]


def _under(diff: Diff, path: str) -> list[Difference]:
    if found := _passage(diff, path):
        return found
    wanted = parse_path(path)
    found = [
        each
        for each in diff.differences
        if len(parts.spelled_out(each.steps)) >= len(wanted)
        and all(map(_fits, wanted, parts.spelled_out(each.steps)))
    ]
    if not found:
        raise UsageError(f"Nothing differs at {path}, so nothing was written. {_choices(diff)}")
    return found


def _fits(wanted: Step, step: Step) -> bool:
    if isinstance(wanted, Glob):
        return wanted.text == "*" and isinstance(step, str)
    if not (isinstance(wanted, Item) and isinstance(step, Item)):
        return wanted == step
    if wanted.field is not None:
        return (wanted.field, wanted.text) == (step.field, step.text)
    return wanted.index is None or (step.field is None and wanted.index == step.index)


def _choices(diff: Diff) -> str:
    return f"These differ: {listed(each.name for each in diff.differences)}."
