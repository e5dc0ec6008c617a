"""Defining and running a suite from Python."""

import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Never, Self, TypedDict, Unpack

from vibenb.actions.names import unknown
from vibenb.actions.project.project import Project
from vibenb.actions.run.job import Job
from vibenb.actions.run.options import Options, Selection, Variant, variants_of
from vibenb.actions.run.spending import cap_of
from vibenb.actions.testing import current
from vibenb.api.run import Run
from vibenb.engine.tasks import block_on
from vibenb.errors import UsageError
from vibenb.spec.definition import from_python
from vibenb.store import journal
from vibenb.values import Json, to_json
from vibenb.wording import listed

if TYPE_CHECKING:
    import pandas as pd

_Path = str | os.PathLike[str]
_Keys = Mapping[str, object]


class RunOptions(TypedDict, total=False):
    variables: Mapping[str, object]
    """Overrides, as `-v` gives them. They make the run an experiment."""
    targets: Sequence[str]
    """Models to compare."""
    variants: Mapping[str, Mapping[str, object]]
    """Sets of overrides to compare, by name."""
    judge: str
    """The one model that judges all targets; by default the suite's own."""
    runs: int | Literal["auto"]
    cases: Sequence[str]
    tag: str
    fresh: bool
    """Call afresh. The default outside a notebook; inside one, an identical model request is reused."""
    replay: bool
    record: bool
    max_cost: float
    yes: bool
    """In a notebook, go ahead with a large run that has no cap."""


class Suite:
    """One target, its cases and its checks.

    The keys are those of a `%%vibecheck` cell, and None leaves one out. Where a cell names an object, pass the object;
    `cases` may be a list, a DataFrame or a path. Paths, and the search for the store, start from `folder`.

    >>> cases = [{"id": "hello", "input": "hello", "expected": "HELLO"}]
    >>> vibenb.Suite("shout", function=lambda ctx: ctx.input.upper(), cases=cases).run().passed
    True
    """

    def __init__(
        self,
        id: str,
        *,
        folder: _Path = ".",
        function: Callable[..., object] | str | None = None,
        inputs: Callable[..., object] | str | None = None,
        executor: object = None,
        ignore_in_requests: Sequence[str] | None = None,
        prompt: str | None = None,
        prompt_file: _Path | None = None,
        template: Literal["plain", "jinja"] | None = None,
        model: str | None = None,
        provider: str | None = None,
        base_url: str | None = None,
        api_key_env: str | None = None,
        headers: Mapping[str, str] | None = None,
        extra_body: _Keys | None = None,
        api: Literal["chat", "responses"] | None = None,
        cases: "Iterable[object] | pd.DataFrame | _Path | None" = None,
        cases_file: _Path | None = None,
        cases_from: object = None,
        columns: Mapping[str, str] | None = None,
        input: object = None,
        files: bool | None = None,
        variables: _Keys | None = None,
        tags: Sequence[str] | None = None,
        expect: Sequence[_Keys] | None = None,
        golden: bool | None = None,
        gate: _Keys | None = None,
        meaning: str | None = None,
        diff_schema: _Keys | Sequence[_Keys] | type | str | None = None,
        runs: int | Literal["auto"] | None = None,
        max_runs: int | None = None,
        threshold: float | None = None,
        concurrency: int | None = None,
        limits: Mapping[str, float] | None = None,
        env: Mapping[str, str] | None = None,
        prices: Mapping[str, Mapping[str, float]] | None = None,
        max_tokens: int | None = None,
        temperature: float | None = None,
        top_p: float | None = None,
        seed: int | None = None,
        stop: Sequence[str] | None = None,
        reasoning_effort: str | None = None,
        response_schema: _Keys | type | str | None = None,
        tools: Sequence[_Keys] | None = None,
        tool_choice: str | _Keys | None = None,
        tool_results: _Keys | None = None,
        **misspelt: Never,
    ) -> None:
        keys = {name: value for name, value in locals().items() if value is not None}
        for name in ("self", "id", "folder", "misspelt"):
            keys.pop(name, None)
        # A misspelt key is passed on, so that the error can name the one that was meant.
        self._definition = from_python(id, Path(folder), **keys, **misspelt)
        self.id = self._definition.id

    @classmethod
    def load(cls, path: _Path, id: str | None = None) -> Self:
        """A suite of a saved notebook, a suite file or a folder. It runs as under `nbvibe run`, in a kernel if need be.

        >>> from pathlib import Path
        >>> _ = Path("vibenb.yaml").write_text("tests: [{id: echo, model: gpt-6-luna, cases: [{input: a}]}]")
        >>> vibenb.Suite.load("vibenb.yaml", "echo")
        <Suite echo>
        """
        found = {each.id: each for each in Project(Path.cwd(), [Path(path)]).suites()}
        if id is None and len(found) > 1:
            raise UsageError(f"{path} has {len(found)} suites. Give the id of one: {listed(found)}.")
        if id is not None and id not in found:
            raise unknown(id, list(found), "suite")
        suite = cls.__new__(cls)
        suite._definition = found[id or next(iter(found))]
        suite.id = suite._definition.id
        return suite

    def run(self, **options: Unpack[RunOptions]) -> Run:
        """Sample the cases and judge the answers. A case that fails or errors raises nothing.

        >>> suite.run(cases=["april"], runs=3).passed
        True
        """
        with self._job(options) as job:
            block_on(job.execute())
        return Run(job.run, job)

    async def arun(self, **options: Unpack[RunOptions]) -> Run:
        """Like `run`, but on the caller's loop, where an async function's own clients already live.

        >>> async def check():
        ...     return (await suite.arun()).passed
        """
        with self._job(options) as job:
            await job.execute()
        return Run(job.run, job)

    def approve(self, **options: Unpack[RunOptions]) -> Run:
        """Run, with as many samples as a baseline needs, and make the result the baseline.

        >>> approved = suite.approve()
        """
        with self._job(options, approving=True) as job:
            block_on(job.execute())
        run = Run(job.run, job)
        run.approve()
        return run

    def __repr__(self) -> str:
        return f"<Suite {self.id}>"

    def _job(self, given: RunOptions, *, approving: bool = False) -> AbstractContextManager[Job]:
        if unknown := given.keys() - RunOptions.__optional_keys__:
            known = ", ".join(RunOptions.__annotations__)
            raise UsageError(f"A run has no option `{min(unknown)}`. There are: {known}.")
        if "cases" in given and not _several(given["cases"]):
            raise UsageError("`cases` is empty, so there is nothing to run. Leave it out to run every case.")
        ipython = sys.modules.get("IPython")
        notebook = ipython and getattr(ipython.get_ipython(), "kernel", None)
        named = [
            Variant(to_json(name), variables=_stored(values))
            for name, values in given.get("variants", {}).items()
        ]
        selection = Selection(
            variables=_stored(given.get("variables", {})),
            variants=variants_of(_several(given.get("targets", ())), named),
            judge=to_json(given.get("judge", "")),
            runs=given.get("runs"),
            cases=_several(given.get("cases", ())),
            tag=to_json(given.get("tag", "")),
            approving=approving,
        )
        options = Options(
            door="notebook" if notebook else "python",
            selection=selection,
            reuse=not given.get("fresh", not notebook),
            replay=given.get("replay", False),
            record=given.get("record", False),
            ask_first=bool(notebook) and not given.get("yes"),
            max_cost=given.get("max_cost"),
        )
        # A saved suite finds its own names. Under `nbvibe run` it is passed over, like any that a cell runs.
        saved = self._definition.file and not journal.running_as_ci()
        make = partial(Job, [self._definition], namespace=None if saved else vars(sys.modules["__main__"]))
        if not current:
            return nullcontext(make(options))
        return current[-1].hosting(make, options, cap_of([self._definition], options))


def _several(names: Sequence[str]) -> tuple[str, ...]:
    return tuple(to_json(str(name)) for name in ([names] if isinstance(names, str) else names))


def _stored(variables: Mapping[str, object]) -> dict[str, Json]:
    try:
        return {to_json(name): to_json(value) for name, value in variables.items()}
    except ValueError as error:
        raise UsageError(f"In a variable, {error}.") from None
