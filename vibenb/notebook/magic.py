"""`%%vibecheck` and `%vibecheck`."""

import asyncio
import re
import traceback
from collections.abc import Callable
from typing import Any, Final

from msgspec.structs import replace

from vibenb.actions.run.job import Job
from vibenb.actions.run.options import Options, Selection, variants_of
from vibenb.actions.run.sweep import nothing_to_sweep
from vibenb.engine.results import RunResult
from vibenb.engine.tasks import block_on
from vibenb.errors import BudgetError, Interrupted
from vibenb.notebook import display, line_magic, place
from vibenb.notebook.golden_magics import start_sweep
from vibenb.notebook.live import LiveSession
from vibenb.spec.definition import Definition, from_cell
from vibenb.spec.discovery.magic_line import MagicLine, parse_line, split_words
from vibenb.store import journal
from vibenb.wording import count

MakeRun = Callable[[RunResult, Job], object]
_CALL: Final = re.compile(r"get_ipython\(\)\.run_cell_magic\('vibecheck', (.*)\)\n?")
_SWEEP: Final = re.compile(r"get_ipython\(\)\.run_line_magic\('vibecheck', (['\"]sweep(?![^ '\"]).*)\)\n?")


def register(shell: Any, make_run: MakeRun) -> None:
    """`make_run` gives what `--out` keeps."""
    magic = Vibecheck(shell, make_run)
    shell.register_magic_function(magic.vibecheck, "line_cell", "vibecheck")
    transformers = shell.input_transformers_post
    transformers[:] = [each for each in transformers if getattr(each, "__module__", "") != __name__]
    transformers.append(magic.awaiting)


class Vibecheck:
    def __init__(self, shell: Any, make_run: MakeRun) -> None:
        self._shell, self._make_run = shell, make_run
        self.executed: dict[str, dict[str | None, Definition]] = {}
        """Each suite's cells as they last ran, by variant, for `%vibecheck sweep`."""

    def vibecheck(self, line: str, cell: str | None = None) -> None:
        """Run the suite in this cell, or look at stored runs.

        %%vibecheck SUITE [-v KEY=VALUE] [--runs N|auto] [--case ID] [--targets A,B] [--variant NAME]
                          [--fresh] [--replay] [--record] [--yes] [--out NAME]
        %vibecheck review [RUN|SUITE]
        %vibecheck compare RUN RUN...
        %vibecheck history
        %vibecheck status [SUITE]
        %vibecheck changes [CASE|CHANGE]
        %vibecheck sweep [SUITE] [-v KEY=VALUE] [--variant NAME] [--case LEFT_OUT] [--fresh] [--yes] [--out NAME]
        """
        if cell is None:
            line_magic.run(self._shell, line)
        elif session := self._prepare(line, cell):
            self.block(session)

    def block(self, session: LiveSession) -> None:
        try:
            block_on(session.follow())
        except (KeyboardInterrupt, asyncio.CancelledError):
            raise _interrupted(session.job.run) from None
        finally:
            _print_in_terminal(session.job.run)

    async def run_cell(self, line: str, cell: str) -> None:
        """The cell magic on the kernel's own loop, where clients opened in earlier cells live."""
        if session := self._prepare(line, cell):
            await _follow(session)

    async def run_sweep(self, line: str) -> None:
        if not journal.running_as_ci():
            await _follow(start_sweep(self, split_words(line)[1:]))

    def awaiting(self, lines: list[str]) -> list[str]:
        """Turn a cell that is this magic alone into an `await`. Under `%%time` and the like, that cannot be."""
        call = (_CALL.fullmatch(lines[0]) or _SWEEP.fullmatch(lines[0])) if len(lines) == 1 else None
        shell = self._shell
        if not call or not shell.autoawait or not display.has_kernel():
            return lines
        if any(frame.f_code.co_name == "run_code" for frame, _ in traceback.walk_stack(None)):
            return lines
        method = "run_cell" if call.re is _CALL else "run_sweep"
        return [f"await get_ipython().find_cell_magic('vibecheck').__self__.{method}({call[1]})\n"]

    def _prepare(self, line: str, cell: str) -> LiveSession | None:
        """Check the suite and show its widget. Under `nbvibe run`, the CLI decides which suites run."""
        if journal.running_as_ci():
            return None
        shell, given = self._shell, parse_line(line)
        definition = from_cell(
            given.suite, cell, place.folder(shell), file=place.notebook(shell), variant=given.variant
        )
        self.executed.setdefault(definition.id, {})[given.variant] = definition
        return self.start(definition, given, Selection(variables=dict(given.variables), cases=given.cases))

    def start(self, definition: Definition, given: MagicLine, chosen: Selection) -> LiveSession:
        suites, namespace = [definition], self._shell.user_ns

        def keep(job: Job) -> None:
            if given.out:
                namespace[given.out] = self._make_run(job.run, job)

        try:
            session = LiveSession(
                Job(suites, _options(given, chosen, ask_first=not given.yes), namespace), keep
            )
        except BudgetError:
            planned = Job(suites, _options(given, chosen, dry_run=True), namespace)
            if planned.cap is not None or not display.has_kernel():
                raise
            display.show(LiveSession(planned, keep))
            raise BudgetError(
                "The cell stopped to ask before a large run. To skip the question, add --yes, "
                "or give the suite a cap: `limits: {max_cost_per_run: 5}`."
            ) from None
        if chosen.sweep and not session.job.estimates:
            raise nothing_to_sweep(session.job.run)
        if display.has_kernel():
            display.show(session)
        return session


def _options(
    line: MagicLine, chosen: Selection, *, ask_first: bool = False, dry_run: bool = False
) -> Options:
    return Options(
        door="notebook",
        selection=replace(chosen, variants=variants_of(line.targets), runs=line.runs),
        reuse=not line.fresh,
        replay=line.replay,
        record=line.record,
        ask_first=ask_first,
        dry_run=dry_run,
    )


async def _follow(session: LiveSession) -> None:
    try:
        await session.follow()
    except asyncio.CancelledError:
        raise _interrupted(session.job.run) from None


def _interrupted(run: RunResult) -> Interrupted:
    kept = sum(len(case.samples) for suite in run.suites for case in suite.cases)
    return Interrupted(f"Stopped after {count(kept, 'answer')}. What came so far is kept.")


def _print_in_terminal(run: RunResult) -> None:
    if run.suites and not display.has_kernel():
        display.show_current(run)
