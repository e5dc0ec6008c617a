"""`%%vibecheck` and `%vibecheck`."""

import asyncio
import contextlib
import shlex
from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from vibenb.actions.names import pick
from vibenb.actions.run import sweep as sweeping
from vibenb.actions.run.job import Job
from vibenb.actions.run.options import Options, Selection, variants_of
from vibenb.engine.results import RunResult
from vibenb.engine.tasks import block_on
from vibenb.errors import BudgetError, Interrupted, SuiteError, UsageError
from vibenb.notebook import display, interrupts, line_magic, place
from vibenb.review.live import LiveSession
from vibenb.spec import env_file
from vibenb.spec.definition import Definition, from_cell
from vibenb.spec.discovery.magic_line import MAGIC, MagicLine, parse_line, split_cell, split_words
from vibenb.spec.user_code import stale
from vibenb.store import journal
from vibenb.wording import count, listed

MakeRun = Callable[[RunResult, Job], object]


def register(shell: Any, make_run: MakeRun) -> None:
    """`make_run` gives what `--out` keeps."""
    magic = Vibecheck(shell, make_run)
    shell.register_magic_function(magic.vibecheck, "line_cell", "vibecheck")
    transformers = shell.input_transformers_cleanup
    transformers[:] = [each for each in transformers if getattr(each, "__module__", "") != __name__]
    transformers.append(magic.awaiting)
    shell.events.register("post_run_cell", stale.note_imports)
    shell.events.register("pre_run_cell", magic.read_env_file)
    magic.read_env_file()


class Vibecheck:
    def __init__(self, shell: Any, make_run: MakeRun) -> None:
        self._shell, self._make_run = shell, make_run
        self._executed: dict[str, dict[str | None, Definition]] = {}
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
            line_magic.run(self._shell, line, self.sweep)
        elif session := self._prepare(line, cell):
            self._block(session)

    def read_env_file(self, cell: object = None) -> None:
        """Before each cell, so that an edit counts. A file that cannot be read is the next suite's error."""
        with contextlib.suppress(SuiteError, OSError, ValueError):
            env_file.keep_loaded(place.folder(self._shell))

    def sweep(self, shell: Any, words: list[str]) -> None:
        self._block(self._start_sweep(words))

    def _block(self, session: LiveSession) -> None:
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
            await _follow(self._start_sweep(split_words(line)[2:]))

    def awaiting(self, lines: list[str]) -> list[str]:
        """An input transformer that turns a cell which runs a suite into an `await`.

        IPython has no asynchronous magics, and only a cell with a top-level `await` runs on the kernel's loop.
        That must be the cell that the kernel was sent: under `%%time` or `run_cell`, the magic itself blocks.
        """
        message = self._shell.get_parent() if place.has_kernel() and self._shell.autoawait else {}
        sent = message["content"]["code"] if message.get("msg_type") == "execute_request" else ""
        if _awaited_call(sent) and (call := _awaited_call("".join(lines))):
            return [f"await get_ipython().find_cell_magic('vibecheck').__self__.{call}\n"]
        return lines

    def _start_sweep(self, words: list[str]) -> LiveSession:
        """The words are those of a cell's first line, but the suite may be left out, and `--case` leaves a case out."""
        executed = self._executed
        if not executed:
            raise UsageError(f"No {MAGIC} cell has run in this kernel yet. Run the suite's cell, then sweep.")
        if not words or words[0].startswith("-"):
            if len(executed) > 1:
                raise UsageError(
                    f"Name the suite to sweep, as in %vibecheck sweep SUITE: {listed(executed)}."
                )
            words = [*executed, *words]
        given = parse_line(shlex.join(words))
        if len(given.cases) > 1:
            raise UsageError("A sweep takes at most one --case, which it leaves out.")
        suite = pick(given.suite, list(executed), "executed cell of suite")
        if (definition := executed[suite].get(given.variant)) is None:
            cell = f"{MAGIC} {suite}" + f" --variant {given.variant}" * bool(given.variant)
            raise UsageError(f"The cell `{cell}` has not run in this kernel yet. Run it, then sweep.")
        return self._start(definition, given, sweeping.selection(given.variables, *given.cases))

    def _prepare(self, line: str, cell: str) -> LiveSession | None:
        """Check the suite and show its widget. Under `nbvibe run`, the CLI decides which suites run."""
        if journal.running_as_ci():
            return None
        shell, given = self._shell, parse_line(line)
        definition = from_cell(
            given.suite,
            cell,
            place.folder(shell),
            file=place.notebook(shell, given.suite),
            variant=given.variant,
        )
        self._executed.setdefault(definition.id, {})[given.variant] = definition
        return self._start(definition, given, Selection(variables=dict(given.variables), cases=given.cases))

    def _start(self, definition: Definition, given: MagicLine, chosen: Selection) -> LiveSession:
        suites, namespace = [definition], self._shell.user_ns

        def keep(job: Job) -> None:
            if given.out:
                namespace[given.out] = self._make_run(job.run, job)

        try:
            session = LiveSession(
                Job(suites, _options(given, chosen, ask_first=not given.yes), namespace),
                interrupts.calling,
                keep,
            )
        except BudgetError:
            planned = Job(suites, _options(given, chosen, dry_run=True), namespace)
            if planned.cap is not None or not place.has_kernel():
                raise
            display.show(LiveSession(planned, interrupts.calling, keep))
            raise BudgetError(
                "The cell stopped to ask before a large run. To skip the question, add --yes, "
                "or give the suite a cap: `limits: {max_cost_per_run: 5}`."
            ) from None
        if place.has_kernel():
            display.show(session)
        return session


def _awaited_call(source: str) -> str:
    """The call of `Vibecheck` that does what this cell says; empty for a cell that runs no suite."""
    if cell := split_cell(source):
        return f"run_cell({cell.line!r}, {cell.body!r})"
    is_sweep = source.split()[:2] == ["%vibecheck", "sweep"] and "\n" not in source.strip()
    return f"run_sweep({source!r})" if is_sweep else ""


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
    if run.suites and not place.has_kernel():
        display.show_current(run)
