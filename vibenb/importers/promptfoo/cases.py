"""promptfoo's `tests`, `defaultTest` and `scenarios`, as one test for each combination of variables."""

import itertools
import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from vibenb.errors import SuiteError
from vibenb.importers.promptfoo.config import CODE, DATA, Config, Gap, as_list, is_file, mapping
from vibenb.lazy_re import lazy
from vibenb.spec import templates
from vibenb.spec.tables import grids, promptfoo, unread
from vibenb.spec.tables.sources import split_sheet
from vibenb.values import as_text

_UNREAD = "__unread"
"""In a test that stands for tests which could not be read, the key of the reason."""
_CHANGE_THE_ANSWER = {
    "providerOutput": "Test a `function` that returns that output.",
    "transformVars": "Write the variables out as they are after it.",
    "storeOutputAs": "Write the conversation as one case's `turns`.",
}
_IMAGES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
NO_TEXT = lazy(r"\.(pdf|png|jpe?g|gif|webp|bmp|svg|tiff?|heic|mp[34]|wav|ogg|m4a|flac|mov|webm)", re.I)
_KNOWN = {
    "description", "vars", "assert", "options", "threshold", "metadata", "provider", "providers", "prompts",
    "providerOutput", "assertScoringFunction", "transform", "storeOutputAs", _UNREAD,
}  # fmt: skip


@dataclass
class Test:
    written: dict[str, Any]
    """With the keys of `defaultTest`, but for its assertions, where it has none of its own."""
    default_assertions: list[Any]
    variables: dict[str, Any] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)
    """Why its request cannot be made as promptfoo makes it."""

    @property
    def options(self) -> dict[str, Any]:
        return mapping(self.written.get("options"), "`options`")

    @property
    def tags(self) -> list[str]:
        pairs = ((key, each) for key, value in self.written["metadata"].items() for each in as_list(value))
        return [f"{key}:{as_text(each)}" for key, each in pairs if not isinstance(each, dict | list)]

    @property
    def has_image(self) -> bool:
        return any(isinstance(each, dict) and each.keys() == {"file"} for each in self.variables.values())

    def text_of(self, name: str) -> str:
        """What Nunjucks puts for `{{name}}`."""
        value: Any = self.variables
        for step in name.split("."):
            if not isinstance(value, dict) or step not in value:
                raise Gap(f"{{{{{name}}}}} has no value in this test. Write out what it stands for.")
            value = value[step]
        return ",".join("" if each is None else as_text(each) for each in as_list(value))


def read_tests(config: Config) -> list[Test]:
    default = config.data.get("defaultTest")
    default = default if isinstance(default, dict) else config.contents(default)
    default = _with_variables(config, mapping(default, "`defaultTest`"), None)
    written = list(_tests(config, config.data.get("tests")))
    for entry in as_list(config.data.get("scenarios")):
        for scenario in as_list(config.contents(entry) if is_file(entry) else entry):
            scenario = mapping(scenario, "each of `scenarios`")
            tests = list(_tests(config, scenario.get("tests"))) or [{}]
            for shared in list(_tests(config, scenario.get("config"))) or [{}]:
                written += [_merged(shared, test) for test in tests]
    found = [each for test in written or [{}] for each in _combinations(config, default, test)]
    stored = {str((test.options | test.written).get("storeOutputAs")) for test in found} - {"None"}
    for test in found if stored else ():
        if stored.intersection(re.findall(r"\{\{\s*(\w+)", str(test.variables))):
            test.missing.append(f"It uses another test's output. {_CHANGE_THE_ANSWER['storeOutputAs']}")
    return found


def _merged(base: dict[str, Any], test: dict[str, Any]) -> dict[str, Any]:
    merged = base | {key: value for key, value in test.items() if value is not None}
    for key in ("vars", "options", "metadata"):
        merged[key] = mapping(base.get(key), f"`{key}`") | mapping(test.get(key), f"`{key}`")
    return merged | {"assert": as_list(base.get("assert")) + as_list(test.get("assert"))}


def _tests(
    config: Config, written: Any, folder: Path | None = None, depth: int = 0
) -> Iterator[dict[str, Any]]:
    for entry in as_list(written):
        if isinstance(entry, dict) and "path" not in entry:
            yield _with_variables(config, entry, folder)
            continue
        name = str(entry["path"] if isinstance(entry, dict) else entry)
        try:
            if CODE.fullmatch(name) or re.match(r"(?!file:)[\w-]+://", name) or depth > 8:
                raise Gap(
                    f"The tests come from `{name}`, which the import does not run or fetch. "
                    "Save them as a table for `cases_file`, or name a function as `cases_from`."
                )
            for path in config.files(name):
                if path.suffix.lower() in (*DATA, ".jsonl"):
                    found = list(_tests(config, config.data_in(path), path.parent, depth + 1))
                else:
                    found = [_from_row(row) for _, row in _rows(config, path)]
                    config.learn_keys(found)
                yield from found or [{_UNREAD: f"{path.name} holds no tests. Add some under `cases`."}]
        except SuiteError as error:
            yield {_UNREAD: str(error)}


def _with_variables(config: Config, test: dict[str, Any], folder: Path | None) -> dict[str, Any]:
    """`vars` may name files, which lie relative to the test's own."""
    if test and not test.keys() & _KNOWN - {"description"} and not any(map(_may_be_check, test.items())):
        row = {key: value for key, value in test.items() if key != "description"}
        return _from_row(row) | {"description": test.get("description")}
    for key in sorted(test.keys() - _KNOWN):
        said = f"A test has `{key}`, which promptfoo does not read."
        if key.startswith("__") or _may_be_check((key, test[key])):
            test = test | {_UNREAD: f"{said} Write what it means under `expect`."}
        else:
            config.note(f"{said} It is left out.")
    if not isinstance(test.get("vars"), str | list):
        return test
    variables: dict[str, Any] = {}
    for name in as_list(test["vars"]):
        for path in config.files(str(name), folder):
            variables |= mapping(config.data_in(path), path.name)
    return test | {"vars": variables}


def _may_be_check(item: tuple[str, Any]) -> bool:
    return any(meaning == "check" for _, meaning in unread.suspects(dict([item])))


def _rows(config: Config, path: Path) -> Iterator[Any]:
    path, sheet = split_sheet(path)
    config.copied[path] = None
    is_sheet = path.suffix.lower() in (".xlsx", ".xls")
    return grids.read_sheet(path, sheet, ()) if is_sheet else grids.read_csv(path, ())


def _from_row(row: dict[str, Any]) -> dict[str, Any]:
    test: dict[str, Any] = {"vars": {}, "assert": [], "options": {}, "metadata": {}}
    for column, value in row.items():
        cell, (kind, _, key) = "" if value is None else as_text(value), column.partition(":")
        if not column.startswith("__"):
            test["vars"][column] = cell
        elif not cell.strip():
            continue
        elif column.startswith("__expected"):
            test["assert"].append(_from_cell(cell.strip()))
        elif column in ("__prefix", "__suffix"):
            test["options"][column[2:]] = cell
        elif column == "__description":
            test["description"] = cell
        elif column == "__threshold" and re.fullmatch(r"\d*\.?\d+", cell.strip()):
            test["threshold"] = float(cell)
        elif kind in ("__metadata", "__metric"):
            values = [each.strip() for each in cell.split(",")] if key.endswith("[]") else cell
            test["metadata"][key.removesuffix("[]") or kind[2:]] = values
        else:
            test[_UNREAD] = (
                f"The column `{column}` does not convert. Write what it says in the case's checks."
            )
    return test


def _from_cell(cell: str) -> dict[str, Any]:
    if (found := promptfoo.in_cell(cell)) is None:
        return {"type": "equals", "value": cell}
    kind, negated, threshold, value = found
    if kind == "file":
        kind, value = "python" if ".py" in cell else "javascript", cell
    kind = {"fn": "javascript", "eval": "javascript", "grade": "llm-rubric"}.get(kind, kind)
    assertion: dict[str, Any] = {"type": f"not-{kind}" if negated else kind, "value": value}
    if threshold:
        assertion["threshold"] = float(threshold) if re.fullmatch(r"\d*\.?\d+", threshold) else threshold
    return assertion


def _combinations(config: Config, default: dict[str, Any], own: dict[str, Any]) -> Iterator[Test]:
    """A list of texts, or a pattern of files, makes a test of each."""
    written = _merged(default | {"assert": None, "description": None}, own)
    options = written["options"]
    shared = [] if options.get("disableDefaultAsserts") else as_list(default.get("assert"))
    choices = []
    for value in written["vars"].values():
        if options.get("disableVarExpansion"):
            choices.append([value])
        elif is_file(value) and len(paths := config.files(value)) > 1:
            choices.append([f"file://{path}" for path in paths])
        else:
            choices.append(
                value if isinstance(value, list) and value and isinstance(value[0], str) else [value]
            )
    for values in itertools.product(*choices):
        test = Test(written, shared, missing=as_list(written.get(_UNREAD)))
        test.missing += [
            f"promptfoo's `{key}` does not convert. {advice}"
            for key, advice in _CHANGE_THE_ANSWER.items()
            if (options | written).get(key) is not None
        ]
        for name, value in zip(written["vars"], values, strict=True):
            try:
                test.variables[name] = _value(config, name, value)
            except SuiteError as error:
                test.missing.append(str(error))
        _fill_variables(test)
        yield test


def _value(config: Config, name: str, value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if value.startswith("package:") or (is_file(value) and CODE.fullmatch(value)):
        raise Gap(
            f"The variable `{name}` comes from `{value}`, which the import does not run. "
            "Write its value out, or test a `function` that gets it."
        )
    if not is_file(value):
        return value.removesuffix("\n")
    path = config.files(value)[0]
    if path.suffix.lower() in _IMAGES:
        return {"file": Path(os.path.relpath(path, config.path.parent)).as_posix()}
    if NO_TEXT.fullmatch(path.suffix):
        raise Gap(
            f"The variable `{name}` is a {path.suffix} file, which is no text. Give the case an image or PDF as in "
            '`input: [{file: a.png}, "The question"]`.'
        )
    if path.suffix.lower() in (".yaml", ".yml"):
        return json.dumps(config.data_in(path), ensure_ascii=False, separators=(",", ":"))
    return config.text_in(path).strip()


def _fill_variables(test: Test) -> None:
    """There a variable's value is a template too, where the names in it have values. Here it is data."""

    def text_of(name: str) -> str:
        return test.text_of(name) if name.partition(".")[0] in test.variables else f"{{{{{name}}}}}"

    for name, value in test.variables.items():
        for _ in range(5):
            if not isinstance(value, str) or "{" not in value:
                break
            used = {re.split(r"\W", each)[0] for each in templates.names(value)}
            try:
                if "env" in used or "{%" in value or any("|" in each for each in templates.names(value)):
                    raise Gap(f"The variable `{name}` is itself a template. Write out what it comes to.")
                if not used & test.variables.keys() - {name}:
                    break
                value = test.variables[name] = templates.fill(value, text_of)
            except Gap as error:
                test.missing.append(str(error))
                break
