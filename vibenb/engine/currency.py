"""Whether a stored answer is still current. Reuse, replay, resume, bless and the review queue all ask here.

An answer is as current as what made it. Before a call, that is its *origin*: the code, address and exact form of
the request. In a review, it is the checkout, the code, prompt and model, the case and the golden that the run saw.
"""

import functools
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Final

import msgspec

from vibenb.engine.data_files import data_digest, file_names_in
from vibenb.engine.references import Reference
from vibenb.engine.results import CaseResult, SuiteResult
from vibenb.errors import SuiteError
from vibenb.providers.base import Request
from vibenb.providers.secrets import process_scrubber
from vibenb.store import git, run_notes, runs
from vibenb.store.files import CLOCK_SLACK
from vibenb.store.goldens import digest_of_case
from vibenb.store.records import CaseInfo
from vibenb.values import digest

if TYPE_CHECKING:
    from vibenb.spec.definition import Definition

_Pairs = tuple[tuple[str, str], ...]
_Cases = Mapping[str, str]
"""By id, with spaces between: `x` if it is a known failure, and the digests of its model's keys, of its data and of
that without secrets."""
GOLDEN_REPLACED: Final = "its golden was replaced since"
CASE_EDITED: Final = "its case was edited since"


def origin_of(written: str, address: str = "") -> str:
    """`written` digests what the project's files say, so holds on any machine. `address` is this machine's."""
    return f"{address}+{written}" if written else address


def written_part(origin: str) -> str:
    """What a recording can be held to, as a replay has no server."""
    return origin.partition("+")[2]


def with_key_order(written: str, request: Request) -> str:
    """A model answers in the order of a schema's keys, which the request's key does not tell."""
    if not (request.response_schema or request.tools):
        return written
    return digest([written, msgspec.json.encode([request.response_schema, request.tools])])


class Currency:
    """Holds one suite of one run to the project as it is when this is made. It runs none of the project's code."""

    def __init__(self, suite: SuiteResult) -> None:
        self._suite, self._header = suite, suite.header

    def reason(self, case: CaseResult, reference: Reference | None = None) -> str:
        """Why the case's answers are out of date; empty if they are not. `reference` is today's, if it is known."""
        if self._other_branch:
            place = (
                f"branch {self._header.branch}" if self._header.branch else f"commit {self._header.commit}"
            )
            return f"it was made on the {place}, which is not merged here"
        if isinstance(today := self._cases_today, SuiteError):
            return "its suite or table was edited since, and no longer loads"
        if today is not None and self._is_edited(case.info, today):
            return CASE_EDITED
        if edited := self._edited_source or self._edited_input(case.info):
            return f"{edited} was edited since"
        return GOLDEN_REPLACED if reference and self._is_replaced(case, reference) else ""

    def _is_replaced(self, case: CaseResult, reference: Reference) -> bool:
        """By anything but a decision on this very run."""
        judged = [sample.judged for sample in case.samples if sample.judged]
        if not (reference.stamp and judged):
            return False
        if any((each.golden, each.outdated) == (reference.digest, reference.outdated) for each in judged):
            return False
        return not self._written.has(case.id, reference.digest)

    def _is_edited(self, case: CaseInfo, today: _Cases) -> bool:
        if case.id not in today:  # An edit changes a made id. A case that `eval` made up was never listed.
            return bool(case.own or case.listed)
        xfail, model_keys, *digests = today[case.id].split(" ")
        if bool(xfail) != bool(case.xfail) or (model_keys != case.model_keys and self._has_model_keys):
            return True
        return digest_of_case(case.own, self._suite.info.used) not in digests

    def _edited_input(self, case: CaseInfo) -> str:
        sent = () if self._suite.info.target.function else case.files  # A function's are among its data.
        for file in sent:
            if (path := self._touched_file(file.name)) and _digest_of(path) not in (file.digest, ""):
                return file.name
        inputs = self._suite.info.sources.get("inputs")
        return (
            self._edited_data(inputs[text] for text in file_names_in(case) if text in inputs)
            if inputs
            else ""
        )

    def _edited_data(self, names: Iterable[str]) -> str:
        for name in names:
            path = self._touched_file(name)
            if path and data_digest(path) != self._suite.info.sources["data"].get(name):
                return name
        return ""

    def _touched_file(self, name: str) -> Path | None:
        """A file of the project, if it may have been written since the run."""
        path = self._path(name)
        return path if path and path.is_file() and self._touched([path]) else None

    def _path(self, name: str) -> Path | None:
        """Where a file that the run named is now, since it may have moved with its suite. None outside the project."""
        root, suite_file = self._suite.store.root, self._suite.info.file
        path = root / name
        if self._moved_to and not path.exists():
            beside = self._moved_to.parent / os.path.relpath(path, (root / suite_file).parent)
            path = self._moved_to if name == suite_file else beside
        return path if (path := path.resolve()).is_relative_to(root) else None

    @functools.cached_property
    def _moved_to(self) -> Path | None:
        """The file that has the suite now, if the run's own is gone."""
        info, root = self._suite.info, self._suite.store.root
        if info.is_tests or (root / info.file).exists():
            return None
        from vibenb.spec.discovery.candidates import candidates
        from vibenb.spec.discovery.discover import defines

        ours = (file for file in candidates([root]) if file.is_relative_to(root))
        return next((file for file in ours if defines(file, info.id, skipped=False)), None)

    @property
    def _has_model_keys(self) -> bool:
        """A function's model only judges, and a run of format 1 did not keep them."""
        return not self._suite.info.target.function and self._header.format > 1

    @functools.cached_property
    def _written(self) -> run_notes.Written:
        return run_notes.Written(self._suite.store, self._header.id)

    @functools.cached_property
    def _other_branch(self) -> bool:
        header = self._header
        return bool(header.commit) and git.is_unmerged(
            self._suite.store.root, git.Head(header.commit, header.branch)
        )

    @functools.cached_property
    def _cases_today(self) -> _Cases | SuiteError | None:
        """None where they cannot have changed, or only code can list them.

        A cell may be newer than its saved notebook.
        """
        info, store = self._suite.info, self._suite.store
        names = [name for name in (info.file, info.table) if name]
        paths = [path for name in names if (path := self._path(name))]
        if not info.file or info.is_tests or len(paths) < len(names):
            return None
        touched, used = self._touched(paths), None if info.used is None else frozenset(info.used)
        return _list_cases(paths[0], info.id, info.variant, used, store.root, touched) if touched else None

    @functools.cached_property
    def _edited_source(self) -> str:
        """The file, key or notebook's name that is no longer as it made the answers, if any."""
        info = self._suite.info
        for name, then in info.sources.get("files", {}).items():
            if path := self._touched_file(name):
                from vibenb.engine.sources import file_digest

                if (
                    file_digest(path, info.sources.get("checks", ()), info.sources.get("functions", ()))
                    != then
                ):
                    return name
        of_one_case = set(info.sources.get("inputs", {}).values())
        if name := self._edited_data(
            each for each in info.sources.get("data", ()) if each not in of_one_case
        ):
            return name
        file = self._path(info.file)
        if "keys" not in info.sources or not file or not (touched := self._touched([file])):
            return ""
        keys, names = (tuple(info.sources.get(kind, {}).items()) for kind in ("keys", "names"))
        return _edited_in_suite(file, info.id, info.variant, keys, names, touched)

    def _touched(self, paths: list[Path]) -> float:
        """When they were last written; 0 if that was before the run, which so saw them as they are."""
        touched = _last_touched(paths)
        ran_here = self._suite.path == runs.path_of(self._suite.store, self._header.id)
        slack = 0 if self._header.door == "notebook" else CLOCK_SLACK
        return 0 if ran_here and touched < self._header.started.timestamp() - slack else touched


def _digest_of(scan: Path) -> str:
    """Empty for one that cannot be read."""
    from vibenb.spec.attachments.attachment import from_path

    try:
        return from_path(scan).digest
    except SuiteError:
        return ""


def _with_contents(paths: Iterable[Path]) -> Iterator[Path]:
    return (each for path in paths for each in (path, *(path.rglob("*") if path.is_dir() else ())))


def _last_touched(paths: Iterable[Path]) -> float:
    found = (path.stat() for path in _with_contents(paths) if path.exists())
    return max((max(each.st_mtime, each.st_ctime) for each in found), default=0.0)


def _definitions(file: Path, suite: str, variant: str) -> "list[Definition]":
    """The suite as it is saved now: this variant of it, then the plain one. Raises SuiteError."""
    from vibenb.spec.definition import read_notebook, read_suite_file

    written = read_notebook(file, [], alone=True) if file.suffix == ".ipynb" else read_suite_file(file)
    by_variant = {each.variant: each for each in written if each.id == suite}
    return [by_variant[name] for name in (variant, None) if name in by_variant]


@functools.lru_cache(maxsize=32)
def _edited_in_suite(
    file: Path, suite: str, variant: str, keys: _Pairs, names: _Pairs, touched: float
) -> str:
    """`touched` tells the cache when to read again."""
    from vibenb.engine.sources import edited_name, written_keys

    try:
        today = map(written_keys, _definitions(file, suite, variant))
    except SuiteError:
        return ""
    edited = [next((key for key, then in keys if now.get(key) != then), "") for now in today]
    if edited and all(edited):
        return f"the suite's `{edited[0]}`"
    name = edited_name(file, dict(names)) if names and file.suffix == ".ipynb" else ""
    return name and f"the notebook's `{name}`"


@functools.lru_cache(maxsize=32)
def _list_cases(
    file: Path, suite: str, variant: str, used: frozenset[str] | None, root: Path, touched: float
) -> _Cases | SuiteError | None:
    """`touched` tells the cache when to read again."""
    from vibenb.spec.cases import model_keys_of
    from vibenb.spec.listing import list_cases, read_prompt

    try:
        definition = next(iter(_definitions(file, suite, variant)), None)
        if definition is None or not definition.spec.lists_cases or definition.spec.cases_from is not None:
            return None
        names = filter(None, (definition.spec.cases_file, definition.spec.prompt_file))
        paths = _with_contents(definition.folder / name for name in names)
        if not all(path.resolve().is_relative_to(root) for path in paths):
            return None
        found, scrubber = {}, process_scrubber()
        for case in list_cases(definition, read_prompt(definition, []), None, []):
            digests = [model_keys_of(case.row) if case.row.written else "", digest_of_case(case.own, used)]
            if (masked := scrubber.value(case.own)) is not case.own:
                digests.append(digest_of_case(masked, used))
            found[case.id] = " ".join(["x" * bool(case.row.xfail), *digests])
        return found
    except SuiteError as error:  # An edit has broken it, and may have changed any case too.
        return error.with_traceback(None) if file.exists() else None
