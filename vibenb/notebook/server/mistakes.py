"""What a run would refuse in a cell, as far as its text alone tells. No code is run and no file is read."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Final, NamedTuple

from msgspec.structs import replace
from pydantic import TypeAdapter, ValidationError

from vibenb import checks
from vibenb.errors import PlacedError, SuiteError, UsageError, VibenbError
from vibenb.providers import registry
from vibenb.providers.choose import parse_target
from vibenb.spec.cases import CaseBuilder
from vibenb.spec.definition import Definition, cell_problems, from_cell
from vibenb.spec.discovery.magic_line import MagicLine
from vibenb.spec.identity import made_id, own_data
from vibenb.spec.listing import check_templates, jinja_of, repeated
from vibenb.spec.suite import CaseSpec, SuiteSpec, WrittenCheck
from vibenb.spec.tables.rows import WrittenCase
from vibenb.spec.yaml.source import Key, Source
from vibenb.spec.yaml.yaml_reader import Places

_MOST: Final = 50
_NO_TARGET: Final = "nothing answers these cases. Give the suite a `model` or a `function`."
_check: Final[TypeAdapter[Any]] = TypeAdapter(WrittenCheck)


class _Mistake(NamedTuple):
    keys: tuple[Key, ...]
    message: str
    on_key: bool = False


class _NeedsCodeError(Exception):
    """What was being checked names an object of the user's, so only a run can tell."""


def mistakes(body: str, line: MagicLine | None) -> list[tuple[int, int, str]]:
    """The line and column of each, from 1 within the body, and its message.

    Each part is checked by itself, so that a mistake in one does not hide those in the others.
    """
    found, source = cell_problems(body), Source("cell", body, 1)
    try:
        data = source.load()
    except PlacedError:
        return found
    if not isinstance(data, dict):
        return found
    deeper = [each for keys, holder in _holders(data) for each in _in_holder(keys, holder)]
    if found:
        deeper += _repeats(_only_ids(data, source))
    else:
        definition = from_cell(str(data.get("id") or "cell"), body, Path())
        deeper += [*_in_templates(definition), *_repeats(definition)]
        deeper += [*_in_cases(definition, line), *_stray_rules(definition.spec)]
    places = Places(body)
    return sorted({*found, *((*places.of(keys, on_key), text) for keys, text, on_key in deeper[:_MOST])})


def _holders(data: dict[str, Any]) -> Iterator[tuple[tuple[Key, ...], dict[str, Any]]]:
    """The suite, its cases and their turns, which may each name a provider or have checks."""
    yield (), data
    for index, case in _mappings(data.get("cases")):
        yield ("cases", index), case
        yield from ((("cases", index, "turns", at), turn) for at, turn in _mappings(case.get("turns")))


def _mappings(items: Any) -> list[tuple[int, dict[str, Any]]]:
    numbered = enumerate(items) if isinstance(items, list) else ()
    return [(index, item) for index, item in numbered if isinstance(item, dict)]


def _in_holder(keys: tuple[Key, ...], holder: dict[str, Any]) -> Iterator[_Mistake]:
    yield from _in_provider(keys, holder.get("provider"))
    for index, written in _mappings(holder.get("expect")):
        yield from _in_provider((*keys, "expect", index), written.get("provider"))
        with suppress(ValidationError):  # The model of the whole suite has reported it.
            yield from _in_check((*keys, "expect", index), _check.validate_python(written))


def _in_provider(keys: tuple[Key, ...], name: Any) -> Iterator[_Mistake]:
    if isinstance(name, str) and not name.endswith(".py") and not registry.find(name):
        try:
            with suppress(_NeedsCodeError):
                registry.load(name, Path(), _no_code)
        except SuiteError as error:
            yield _Mistake((*keys, "provider"), str(error))


def _in_check(keys: tuple[Key, ...], check: checks.Check) -> Iterator[_Mistake]:
    for at, part in check.parts():
        try:
            with suppress(_NeedsCodeError):
                checks.build(part, _no_code)
        except SuiteError as error:
            yield _Mistake((*keys, *at), str(error), on_key=len(at) > 1)


def _no_code(reference: Any) -> Any:
    if isinstance(reference, str):
        raise _NeedsCodeError
    return reference


def _stray_rules(spec: SuiteSpec) -> Iterator[_Mistake]:
    """Misspelt paths, where the cell itself has every case's right output."""
    cases = spec.cases or []
    if spec.cases_file or spec.cases_from or not cases or any(case.expected is None for case in cases):
        return
    for index, check in enumerate(spec.expect):
        for at, part in check.parts():
            if len(at) > 1 and isinstance(part, checks.GoldenCheck):
                rows = map(WrittenCase.inline, cases)
                with suppress(SuiteError):
                    outputs = [own_data(row, spec.function is None)["expected"] for row in rows]
                    for miss in checks.build(part, _no_code).unmatched(outputs):
                        if miss.suggestion:
                            yield _Mistake(("expect", index, *at), str(miss), on_key=True)


def _only_ids(data: dict[str, Any], source: Source) -> Definition:
    """A suite with the same case ids in the same places, and nothing else that could be wrong."""
    written = dict(_mappings(data.get("cases")))
    cases = [_stand_in(index) for index in range(max(written, default=-1) + 1)]
    for index, case in written.items():
        with suppress(ValidationError):
            cases[index] = CaseSpec.model_validate({"id": case.get("id"), "input": index})
    return Definition(SuiteSpec.model_construct(id="cell", function="f", cases=cases), Path(), source)


def _stand_in(index: int) -> CaseSpec:
    return CaseSpec.model_construct(id=f"\0{index}")


def _in_templates(definition: Definition) -> Iterator[_Mistake]:
    for key, others in (("prompt", "input"), ("input", "prompt")):
        alone = definition.spec.model_copy(update={others: None, "prompt_file": None})
        try:
            check_templates(
                replace(definition, spec=alone), alone.prompt, jinja_of(definition, read_files=False)
            )
        except SuiteError as error:
            yield _Mistake((key,), str(error).removeprefix(f"{definition.where(key)}: "), on_key=True)


def _repeats(definition: Definition) -> Iterator[_Mistake]:
    """The cases whose id is taken. No file is looked for, since the cell's folder is not known."""
    first: dict[str, int] = {}
    where = partial(definition.where, "cases")
    for index, case in enumerate(definition.spec.cases or ()):
        with suppress(SuiteError):
            row = WrittenCase.inline(case)
            name = row.id or made_id(own_data(row, definition.spec.function is None))
            if first.setdefault(name, index) != index:
                message = repeated(row, where, first[name])
                yield _Mistake(
                    ("cases", index, "id"), message.replace(f"{definition.source.name}, line", "line")
                )


def _in_cases(definition: Definition, line: MagicLine | None) -> Iterator[_Mistake]:
    """Whether something answers each case, and its templates can be filled."""
    spec, jinja = definition.spec, jinja_of(definition, read_files=False)
    overrides = dict(line.variables) if line else {}
    try:
        target = parse_target(line.targets[0]) if line and line.targets else None
        builder = CaseBuilder(spec, spec.prompt, overrides, target, _no_code, strict=True, jinja=jinja)
    except (UsageError, SuiteError):
        return
    if builder.is_prompt and builder.model is None and not any(case.model for case in spec.cases or ()):
        key = min({"cases", "cases_file", "cases_from"} & spec.model_fields_set)
        yield _Mistake((key,), _NO_TARGET, on_key=True)
        return
    if spec.prompt_file:  # Which variables it reads is not known.
        return
    for index, case in enumerate(spec.cases or ()):
        try:
            row = WrittenCase.inline(case)
            with suppress(_NeedsCodeError):
                builder.build("case", row, own_data(row, builder.is_prompt))
        except (VibenbError, ValueError) as error:
            if not (jinja and jinja.includes):
                yield _Mistake(("cases", index), str(error))
