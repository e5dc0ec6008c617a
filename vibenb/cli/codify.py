"""The questions after an `eval` that found differences: sweep the other goldens, then note the change."""

import click
import msgspec

from vibenb.actions.goldens import changes
from vibenb.actions.run import evaluating, sweep
from vibenb.actions.run.options import Options
from vibenb.actions.run.sweep import Sweep
from vibenb.actions.runs import stored_runs
from vibenb.actions.runs.one_case import CaseView
from vibenb.cli import running
from vibenb.cli.showing import ask, say
from vibenb.errors import UsageError, VibenbError
from vibenb.reports import hints
from vibenb.reports.blocks import Text
from vibenb.reports.runs import case_report, sweeps
from vibenb.reports.text import command
from vibenb.spec.definition import Definition
from vibenb.wording import count


def offer(view: CaseView, definition: Definition, options: Options) -> None:
    click.echo()
    if not click.confirm("Codify this change? That notes it; the golden stays as it is."):
        return
    swept, others = None, evaluating.siblings(view)
    same = " with the same variables" if options.selection.variables else ""
    if others and click.confirm(f"First sweep the {count(others, 'other golden')}{same}?"):
        swept = _sweep(view, definition, options)
        if not (swept and swept.clean) and not click.confirm("Save the change anyway?"):
            click.echo("Nothing was saved.")
            return
    change = changes.add(view, ask("Note (optional)"), swept)
    say(
        Text(
            "Saved. See it with:",
            command=command("changes", "show", *hints.place(view.suite.store), change.id),
        )
    )


def _sweep(view: CaseView, definition: Definition, options: Options) -> Sweep | None:
    """A cost cap covers the eval and the sweep together."""
    selection = sweep.selection(options.selection.variables, view.case.id)
    try:
        job = running.execute(
            [definition], msgspec.structs.replace(options, selection=selection), view.run.cost.known
        )
        swept = sweep.summarise(job.run)
    except VibenbError as error:
        say(Text(f"The sweep did not run, so there may be regressions. {error}", "red"))
        return None
    say(*sweeps.blocks(swept))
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
