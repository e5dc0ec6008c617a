"""Choosing differences and groups by the names that a command line gives them."""

from collections.abc import Sequence

from vibenb.actions.names import pick
from vibenb.checks.extract import parse_json
from vibenb.diffing import Diff, Difference, Group, both, parse_path
from vibenb.diffing.paths import Glob, Item, Step
from vibenb.errors import UsageError
from vibenb.values import ABSENT, Json, to_json
from vibenb.wording import listed


def by_path(
    diff: Diff, take: Sequence[str], keep_both: Sequence[str], values: Sequence[tuple[str, str]]
) -> list[Difference]:
    """A path covers all that differs at or below it. A typed value wins over `both`, and that over `take`."""
    chosen = {each.id: [each] for path in take for each in _under(diff, path)}
    chosen |= {each.id: both([each]) for path in keep_both for each in _under(diff, path)}
    for path, text in values:
        exact = [each for each in _under(diff, path) if len(each.steps) == len(parse_path(path))]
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


def groups_named(groups: Sequence[Group], names: Sequence[str]) -> list[Group]:
    by_id = {group.id: group for group in groups}
    return [by_id[name] for name in dict.fromkeys(pick(name, list(by_id), "group") for name in names)]


def _under(diff: Diff, path: str) -> list[Difference]:
    wanted = parse_path(path)
    found = [
        each
        for each in diff.differences
        if len(each.steps) >= len(wanted) and all(map(_fits, wanted, each.steps))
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
    return f"These differ: {listed(each.path for each in diff.differences)}."
