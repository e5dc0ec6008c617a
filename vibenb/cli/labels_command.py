"""`nbvibe labels`."""

import click

from vibenb.actions.goldens import labels, project_labels
from vibenb.actions.project.project import Project
from vibenb.actions.run.options import Options, Selection
from vibenb.actions.runs import stored_runs
from vibenb.cli import options, running, showing
from vibenb.reports import text
from vibenb.reports.goldens import labels as report
from vibenb.values import as_text
from vibenb.wording import count

_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@click.group(invoke_without_command=True)
@click.pass_context
def command(context: click.Context) -> None:
    """Agree or disagree with llm_judge verdicts, and measure the judge by them. Alone, it lists the labels."""
    if context.invoked_subcommand is None:
        context.invoke(listing, suite=None)


@command.command("list")
@options.project
@options.suite
@_json
def listing(project: Project, suite: str | None, as_json: bool) -> None:
    """List the labels."""
    found = [label for _, label in project_labels.all_labels(project, suite)]
    click.echo((report.listing_json if as_json else report.listing)(found))


def _add_verdict(name: str) -> None:
    @command.command(name, help=f"{name.capitalize()} with the judge's verdict on a stored answer to CASE.")
    @click.argument("case")
    @click.option(
        "--sample", type=click.IntRange(1), metavar="N", help="Which sample, from 1, if they differ."
    )
    @click.option("--check", type=click.IntRange(1), metavar="N", help="Which of the case's checks, from 1.")
    @click.option("--reason", default="", metavar="TEXT", help="Why. The judge reads it in an example.")
    @click.option("--promote", is_flag=True, help="Also make it a calibration example.")
    @options.project
    @options.suite
    @options.from_run
    @options.variant
    def verdict(
        project: Project,
        case: str,
        sample: int | None,
        check: int | None,
        reason: str,
        promote: bool,
        suite: str | None,
        from_run: str | None,
        variant: str | None,
    ) -> None:
        run = stored_runs.named_or_latest(project.stores, from_run, suite, case)
        part, found = stored_runs.find_case(run, case, suite, variant)
        place = labels.pick(part, found, sample, check)
        label = labels.label(run, part, found, *place, name == "agree", reason, example=promote).label
        should = "pass" if label.passed else "fail"
        click.echo(
            text.safe(f"Label {label.id}: this answer to {part.id}/{found.id} should {should} {label.check}.")
        )
        click.echo("\n".join(text.quoted(as_text(label.output), "  ", 8, 200)))


def _add_promotion(name: str, summary: str) -> None:
    @command.command(name, help=f"{summary} Each LABEL is a label's id, or its start.")
    @click.argument("names", nargs=-1, required=True, metavar="LABEL...")
    @options.project
    def promotion(project: Project, names: tuple[str, ...]) -> None:
        changed = project_labels.promote_named(project, names, example=name == "promote")
        click.echo(
            f"{name.capitalize()}d {count(changed, 'label')}. That changes the judge, so approve a new baseline."
            if changed
            else "No label changed."
        )


_add_verdict("agree")
_add_verdict("disagree")
_add_promotion("promote", "Show labels to the judge as calibration examples.")
_add_promotion("demote", "Stop showing labels to the judge.")


@command.command()
@options.project
@options.suite
@click.option("--rejudge", is_flag=True, help="First ask today's judge about every labelled answer.")
@options.max_cost
@_json
def rates(project: Project, suite: str | None, rejudge: bool, max_cost: float | None, as_json: bool) -> int:
    """Show how often the judge of each suite's latest run misses a failure, or raises a false alarm.

    Labels that are calibration examples do not count, and nor do an earlier judge's verdicts.
    """
    code = 0
    if rejudge and (definitions := project_labels.labelled_suites(project, suite)):
        wanted = Options(
            door="cli", selection=Selection(labelled=True, runs=1), reuse=True, max_cost=max_cost
        )
        run = running.execute(definitions, wanted).run
        errors = project_labels.keep_verdicts(run)
        for message in errors:
            showing.note(message)
        code = 130 if run.interrupted else 3 if errors else 0
    found = project_labels.latest_rates(project, suite)
    if as_json:
        click.echo(report.rates_json(found))
    elif found or not project_labels.all_labels(project, suite):
        click.echo(report.rates(found) or report.NO_LABELS)
    else:
        click.echo("No stored run has a judge with the labels' criteria. Try: nbvibe labels rates --rejudge")
    return code
