"""`nbvibe validate` and `nbvibe schema`: finding a suite's mistakes before it runs."""

from collections.abc import Iterator

import click

from vibenb.actions.project import validating
from vibenb.actions.project.project import Project
from vibenb.actions.project.validating import Findings
from vibenb.actions.run.options import Options, Selection
from vibenb.actions.runs.one_case import only_case
from vibenb.actions.runs.run_lookup import suite_of_case
from vibenb.cli import options, running
from vibenb.cli.outputs import Command, Outputs
from vibenb.importers import sources
from vibenb.marks import untyped
from vibenb.reports import phrases
from vibenb.reports.blocks import Block, Lines, Text
from vibenb.reports.runs import case_report
from vibenb.spec.definition import json_schema
from vibenb.values import ABSENT, Json, dump
from vibenb.wording import count

_LOOKS = {"ok": ("✓", "green"), "warning": ("?", "yellow"), "error": ("✗", "red")}


@click.command(cls=Command)
@options.suite
@click.option("--probe", metavar="CASE", help="Also call the target once, and check the shape of its answer.")
def validate_command(project: Project, out: Outputs, suite: str | None, probe: str | None) -> int:
    """Check the suites, their keys and the stored files. Nothing is called or stored.

    Exits 2 on an error, and 0 with warnings alone. A probe, which stores nothing either, gives 1 if its answer
    does not fit the schema and 3 if there is none.
    """
    with running.stdout_to_stderr():
        findings = validating.validate(project, suite)
    findings.add("warning", *sources.not_imported(project))
    code, output = 2 if findings.at("error") else 0, ABSENT
    if probe is not None and not code:
        code, output = _probe(project, suite, probe, findings)
    verdict = {"valid": not code, "errors": findings.at("error"), "warnings": findings.at("warning")}
    out.show(_blocks(findings, output), lambda: verdict | ({} if output is ABSENT else {"output": output}))
    return code


def _probe(project: Project, suite: str | None, case: str, findings: Findings) -> tuple[int, Json]:
    definition, case = suite_of_case(project, case, suite)
    selection = Selection(preset="probe", cases=(case,), runs=1)
    with validating.scratch_store(definition) as scratch:
        run = running.execute([definition], Options(door="cli", selection=selection, scratch=scratch)).run
        view = only_case(run)
        findings.add("error", *(problem.message for problem in run.problems))
        if view is None or view.sample is None or not view.answered:
            why = phrases.unanswered(view.sample.answer) if view and view.sample else "It was not run."
            findings.add("error", f"The probe of {definition.id}/{case} gave no answer. {why}")
            return 130 if run.interrupted else 3, ABSENT
        findings.add(
            "ok", f"{view.name} answered in {phrases.duration(view.case.seconds)}. Nothing was stored."
        )
        validating.check_probe(view, findings)
        return int(bool(findings.at("error"))), view.check.value(untyped(view.body.output))


def _blocks(findings: Findings, output: Json) -> Iterator[Block]:
    for message, level in findings.found.items():
        sign, colour = _LOOKS[level]
        yield from (
            Text(f"{' ' if n else sign} {line}", colour) for n, line in enumerate(message.split("\n"))
        )
    if output is not ABSENT:
        yield case_report.value_lines(output)
    yield Text(
        f"{count(len(findings.at('error')), 'error')}, {count(len(findings.at('warning')), 'warning')}"
    )


@click.command(cls=Command)
@click.option("--cell", is_flag=True, help="Of the body of a %%vibecheck cell, in place of a suite file.")
def schema_command(project: Project, out: Outputs, cell: bool) -> None:
    """Print the JSON Schema of a suite file, for an editor to complete and check it with."""
    schema = json_schema("cell" if cell else "file")
    out.show([Lines(dump(schema).split("\n"))], lambda: schema)
