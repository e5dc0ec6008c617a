"""Finding a project's suites."""

from collections.abc import Sequence
from pathlib import Path

from vibenb.errors import SuiteError, VibenbError
from vibenb.spec.definition import Definition, read_notebook, read_suite_file
from vibenb.spec.discovery.candidates import candidates
from vibenb.spec.discovery.magic_line import MAGIC, parse_line, split_cell
from vibenb.spec.discovery.notebooks import SKIP_TAG, code_cells
from vibenb.spec.discovery.stray import may_hold_suite
from vibenb.spec.files import missing, read_bytes, read_text, shown
from vibenb.spec.yaml.source import Source


def survey(
    paths: Sequence[Path], root: Path, within: Path | None = None
) -> tuple[list[Definition], list[str]]:
    """The suites that can be read, and what is wrong with the rest. Finding none is not a problem here.

    With `within`, nothing outside that folder is read, wherever links lead.
    """
    starts = [path.resolve() for path in paths or [root]]
    problems = [SuiteError(missing(path)) for path in starts if not path.exists()]
    found: dict[str, Definition] = {}
    for file in candidates(filter(Path.exists, starts)):
        for definition in _read(file, problems, within):
            if definition.variant is None and found.setdefault(definition.id, definition) is not definition:
                problems.append(_duplicate(found[definition.id], definition))
    if paths:
        named = {path.resolve() for path in paths if path.is_file()}
        silent = named - {definition.file for definition in found.values()}
        if silent and found and not problems:
            problems += [
                SuiteError(f"{shown(path)} holds no suite. Save it, or leave it out.") for path in silent
            ]
    return list(found.values()), [str(problem) for problem in problems]


def defines(file: Path, suite: str, *, skipped: bool = True) -> bool:
    """Whether the file has this suite; with `skipped`, also in a cell that is tagged not to run.

    A suite with a mistake in it is still there, so only its id is read.
    """
    text = b""
    try:
        text = read_bytes(file)
        if file.suffix.lower() != ".ipynb":
            data = Source(shown(file), read_text(file)).load() if b"tests" in text else None
            tests = data.get("tests") if isinstance(data, dict) else None
            return isinstance(tests, list) and any(
                isinstance(each, dict) and str(each.get("id")) == suite for each in tests
            )
        cells = code_cells(file) if may_hold_suite(text) else []
        magics = (split_cell(cell.source) for cell in cells if skipped or SKIP_TAG not in cell.tags)
        lines = [parse_line(magic.line) for magic in magics if magic]
    except VibenbError:
        return suite.encode() in text and (b"tests:" in text or MAGIC.encode() in text)
    return any(line.suite == suite and line.variant is None for line in lines)


def _read(file: Path, problems: list[SuiteError], within: Path | None) -> list[Definition]:
    try:
        if within and not file.is_relative_to(within):
            raise SuiteError(f"A link to {file.name} leads outside {within}, so it was not read.")
        if file.suffix.lower() == ".ipynb":
            has_suite = may_hold_suite(read_bytes(file))
            return read_notebook(file, problems, alone=within is not None) if has_suite else []
        if file.suffix.lower() in (".ts", ".js", ".mjs", ".py"):
            raise SuiteError(
                f"{shown(file)} is not a notebook or a suite file. "
                "Name your Python function in a vibenb.yaml, as `function: path.py:name`."
            )
        return read_suite_file(file)
    except SuiteError as error:
        problems.append(error)
        return []


def _duplicate(first: Definition, second: Definition) -> SuiteError:
    advice = (
        "Rename one." if second.cell is None else "Rename one, or mark a copied cell with --variant NAME."
    )
    return SuiteError(
        f"The suite `{first.id}` is defined twice: in {first.where()} and in {second.where()}. {advice}"
    )
