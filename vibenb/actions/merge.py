"""Taking some of an answer's differences into its golden: in one case, or a group of them across a run."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence

from vibenb.actions.answers import Answers, judged_sample
from vibenb.actions.bless import bulk_answer
from vibenb.actions.editing import Edited, NewGolden, Skipped, require_unchanged, write_goldens
from vibenb.diffing import Diff, Difference, Group, merge
from vibenb.engine.results import CaseResult, RunResult, SuiteResult
from vibenb.errors import ConflictError, UsageError
from vibenb.memory import bulk
from vibenb.values import Json, to_json
from vibenb.wording import count

Choose = Callable[[Diff], Sequence[Difference]]


def merge_case(
    run: RunResult,
    suite: SuiteResult,
    case: CaseResult,
    repeat: int,
    choose: Choose,
    stamp: str | None = None,
) -> Edited:
    """Write the golden with the differences that `choose` takes from this sample's diff."""
    answers, name = Answers(suite), f"{suite.id}/{case.id}"
    reference = answers.references.of(case.info)
    require_unchanged(suite, case, reference, stamp)
    found = answers.diff(case, judged_sample(suite, case, repeat), reference)
    if found is None:
        raise UsageError(f"{name} has no golden to merge into. Bless it first.")
    taken = choose(found)
    if not taken:
        return Edited()
    new = NewGolden(suite, case, merge(found.golden, taken), reference)
    what = (taken[0].path or "the value") if len(taken) == 1 else count(len(taken), "difference")
    return Edited([new], [], write_goldens(run, f"Merge {what} into {name}", [new]))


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
    edited, answers = Edited(), Answers(suite)
    members = {case for group in groups for case in group.cases}
    by_pattern: dict[str, list[Group]] = defaultdict(list)
    for group in groups:
        by_pattern[group.pattern].append(group)
    for case in suite.cases:
        if case.id not in members:
            continue
        majority = bulk_answer(answers, case)
        if isinstance(majority, str):
            edited.skipped.append(Skipped(suite, case, majority))
            continue
        reference = answers.references.of(case.info)
        require_unchanged(suite, case, reference)
        found = answers.diff(case, majority, reference)
        differences = found.differences if found else ()
        taken = [each for each in differences if any(g.contains(each) for g in by_pattern[each.pattern])]
        if found and taken:
            edited.written.append(NewGolden(suite, case, merge(found.golden, taken), reference))
    what = (groups[0].pattern or "the value") if len(groups) == 1 else count(len(groups), "group")
    description = f"Accept {what} in {count(len(edited.written), 'case')} of {suite.id}"
    edited.steps = write_goldens(run, description, edited.written)
    return edited
