"""`nbvibe eval` and `nbvibe sweep`: try a change on one case, then on the other goldens."""

from typing import Any

import click
from msgspec.structs import replace

from vibenb.actions.goldens import changes
from vibenb.actions.project.project import Project
from vibenb.actions.run import presets, sweep
from vibenb.actions.run.options import Options
from vibenb.actions.run.sweep import Sweep
from vibenb.actions.runs import stored_runs
from vibenb.actions.runs.one_case import CaseView, only_case
from vibenb.actions.runs.run_lookup import suite_of_case
from vibenb.cli import options, running
from vibenb.cli.outputs import GivesVerdict, Outputs, ask, note, say
from vibenb.errors import UsageError, VibenbError
from vibenb.importers import sources
from vibenb.reports import hints
from vibenb.reports.blocks import Text
from vibenb.reports.hints import suggest
from vibenb.reports.runs import case_report, run_report, sweeps
from vibenb.reports.text import command
from vibenb.spec.definition import Definition
from vibenb.wording import count


@click.command(cls=GivesVerdict)
@click.argument("case")
@options.suite
@options.variables("-v")
@click.option(
    "--no-diff", is_flag=True, help="Only print the output: call no judge, give no verdict, ask nothing."
)
@options.spending
def eval_command(
    project: Project, out: Outputs, case: str, suite: str | None, no_diff: bool, **given: Any
) -> int:
    """Run one CASE and show how it differs from its golden. A function may be given any id.

    Exits as `run` does, except that a case with no golden yet gives 0. On a terminal, after a difference, it
    offers to sweep the other goldens and note the change.
    """
    definition, case = suite_of_case(project, case, suite)
    wanted = running.options_of(given, preset="probe" if no_diff else "eval", cases=(case,))
    run = running.execute([definition], wanted).run
    view, code = only_case(run), presets.of(run.header).exit_code(run)
    if view is None:
        errors = [problem.message for problem in run.problems]
        nothing = {"run": None, "verdict": None, "golden": None, "status": "error", "errors": errors}
        out.show(run_report.problems(run), lambda: nothing, run)
        return code
    judged = case_report.with_next_steps(view, latest=True, alone=len(project.survey[0]) < 2)
    parts = case_report.unjudged(view) if no_diff else judged
    out.show(parts, lambda: case_report.evaluation_json(view, judged=not no_diff), run)
    note(*sources.unimported_goldens(project.folder, [definition]))
    if out.can_ask and not no_diff and code != 130 and view.diff and view.diff.differences:
        _codify(view, definition, wanted)
    return code


@click.command(cls=GivesVerdict)
@click.argument("case", required=False)
@options.suite
@options.variables("-v")
@options.spending
def sweep_command(project: Project, out: Outputs, case: str | None, suite: str | None, **given: Any) -> int:
    """Run every case that has a golden or, given a CASE, the others of its suite. Exits as `run` does."""
    if case is None:
        definitions = project.suites(suite)
    else:
        definition, case = suite_of_case(project, case, suite)
        definitions = [definition]
    note(*sources.unimported_goldens(project.folder, definitions))
    wanted = replace(running.options_of(given), selection=sweep.selection(given["variables"], case))
    swept = sweep.summarise(running.execute(definitions, wanted).run)
    parts = list(sweeps.compose(swept))
    if swept.rows and not swept.clean:
        parts.append(suggest(project, "Look at one with:", "report", "CASE", swept.run.id))
    out.show(parts, lambda: sweeps.as_json(swept, case), swept.run)
    return swept.run.exit_code


def _codify(view: CaseView, definition: Definition, wanted: Options) -> None:
    """The questions after an eval that found differences: sweep the other goldens, then note the change."""
    click.echo()
    if not click.confirm("Codify this change? That notes it; the golden stays as it is."):
        return
    swept, others = None, view.other_goldens
    same = " with the same variables" if wanted.selection.variables else ""
    if others and click.confirm(f"First sweep the {count(others, 'other golden')}{same}?"):
        swept = _sweep(view, definition, wanted)
        if not (swept and swept.clean) and not click.confirm("Save the change anyway?"):
            click.echo("Nothing was saved.")
            return
    change = changes.add(view, ask("Note (optional)"), swept)
    show = command("changes", "show", *hints.place(view.suite.store), change.id)
    say(Text("Saved. See it with:", command=show))


def _sweep(view: CaseView, definition: Definition, wanted: Options) -> Sweep | None:
    """A cost cap covers the eval and the sweep together."""
    selection = sweep.selection(wanted.selection.variables, view.case.id)
    try:
        job = running.execute([definition], replace(wanted, selection=selection), view.run.cost.known)
        swept = sweep.summarise(job.run)
    except VibenbError as error:
        say(Text(f"The sweep did not run, so there may be failures. {error}", "red"))
        return None
    say(*sweeps.compose(swept))
    if job.run.interrupted:
        raise click.Abort
    while name := ask("Case to inspect (Enter to go on)"):
        try:
            say(*case_report.judged(CaseView(job.run, *stored_runs.find_case(job.run, name))))
        except UsageError as error:
            say(Text(str(error)))
    if not swept.clean:
        say(Text(sweeps.conclusion(swept), "red"))
    return swept
