"""`nbvibe labels`."""

from typing import Any

import click

from vibenb.actions.goldens import labels
from vibenb.actions.project.project import Project
from vibenb.actions.runs import stored_runs
from vibenb.cli import options, running
from vibenb.cli.outputs import Listing, Outputs, note
from vibenb.reports.blocks import Heading, Quote, Text
from vibenb.reports.goldens import labels as report
from vibenb.values import as_text
from vibenb.wording import count


@click.group(cls=Listing)
def labels_command() -> None:
    """Agree or disagree with a judge's verdicts, and measure the judge by them. Alone, it lists the labels."""


@labels_command.command("list")
@options.suite
def listing(project: Project, out: Outputs, suite: str | None) -> None:
    """List the labels."""
    found = [label for _, label in labels.all_labels(project, suite)]
    out.show(report.listing(found), lambda: [*map(report.record, found)])


def _add_verdict(name: str) -> None:
    @labels_command.command(
        name, help=f"{name.capitalize()} with the judge's verdict on a stored answer to CASE."
    )
    @click.argument("case")
    @options.number("--sample", "Which sample, from 1, if they differ.")
    @options.number("--check", "Which of the case's checks, from 1.")
    @click.option("--reason", default="", metavar="TEXT", help="Why. The judge reads it in an example.")
    @click.option("--promote", is_flag=True, help="Also make it a calibration example.")
    @options.stored_answers
    def verdict(project: Project, out: Outputs, case: str, suite: str | None, **given: Any) -> None:
        run = stored_runs.named_or_latest(project.stores, given["from_run"], suite, case)
        part, found = stored_runs.find_case(run, case, suite, given["variant"])
        place = labels.pick(part, found, given["sample"], given["check"])
        label, _ = labels.label(
            run, part, found, *place, name == "agree", given["reason"], example=given["promote"]
        )
        should = "pass" if label.passed else "fail"
        said = Heading(
            f"Label {label.id}: this answer to {part.id}/{found.id} should {should} {label.check}."
        )
        out.show([said, Quote(as_text(label.judged), 8, 200)], lambda: report.record(label))


def _add_promotion(name: str, summary: str) -> None:
    @labels_command.command(name, help=f"{summary} Each LABEL is a label's id, or its start.")
    @click.argument("names", nargs=-1, required=True, metavar="LABEL...")
    def promotion(project: Project, out: Outputs, names: tuple[str, ...]) -> None:
        changed = labels.promote_named(project, names, example=name == "promote")
        done = f"{name.capitalize()}d {count(changed, 'label')}. That changes the judge, so approve a new baseline."
        out.show([Text(done if changed else "No label changed.")], lambda: {"changed": changed})


_add_verdict("agree")
_add_verdict("disagree")
_add_promotion("promote", "Show labels to the judge as calibration examples.")
_add_promotion("demote", "Stop showing labels to the judge.")


@labels_command.command()
@options.suite
@click.option("--rejudge", is_flag=True, help="First ask today's judge about every labelled answer.")
@options.max_cost
def rates(project: Project, out: Outputs, suite: str | None, rejudge: bool, max_cost: float | None) -> int:
    """Show how often the judge of each suite's latest run misses a failure, or raises a false alarm.

    Labels that are calibration examples do not count, and nor do an earlier judge's verdicts.
    """
    code = 0
    if rejudge and (definitions := labels.labelled_suites(project, suite)):
        wanted = running.options_of({"reuse": True, "max_cost": max_cost}, preset="rejudge", runs=1)
        run = running.execute(definitions, wanted).run
        errors = labels.keep_verdicts(run)
        note(*errors)
        code = 130 if run.interrupted else 3 if errors else 0
    found = labels.latest_rates(project, suite)
    unmatched = Text(
        "No stored run has a judge with the labels' criteria. Try: nbvibe labels rates --rejudge"
    )
    parts = list(report.rates(found)) or [
        unmatched if labels.all_labels(project, suite) else report.NO_LABELS
    ]
    out.show(parts, lambda: report.rates_json(found))
    return code
