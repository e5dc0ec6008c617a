"""`nbvibe validate`."""

from collections.abc import Iterator

import click
import msgspec

from vibenb.actions.project import validating
from vibenb.actions.project.project import Project
from vibenb.actions.project.validating import Findings
from vibenb.actions.run import evaluating
from vibenb.actions.run.options import Options
from vibenb.actions.runs.run_lookup import suite_of_case
from vibenb.cli import options, running, showing
from vibenb.reports import phrases
from vibenb.reports.blocks import Block, Text
from vibenb.reports.runs import case_report
from vibenb.values import ABSENT, Json
from vibenb.wording import count

_LOOKS = {"ok": ("✓", "green"), "warning": ("?", "yellow"), "error": ("✗", "red")}


@click.command()
@options.project
@options.suite
@click.option("--probe", metavar="CASE", help="Also call the target once, and check the shape of its answer.")
@showing.option
def command(project: Project, suite: str | None, probe: str | None, form: str) -> int:
    """Check the suites, their keys and the stored files. Nothing is called or stored.

    Exits 2 on an error, and 0 with warnings alone. A probe, which stores nothing either, gives 1 if its answer
    does not fit the schema and 3 if there is none.
    """
    with running.stdout_to_stderr():
        findings = validating.validate(project, suite)
    code, output = 2 if findings.at("error") else 0, ABSENT
    if probe is not None and not code:
        code, output = _probe(project, suite, probe, findings)
    verdict = {"valid": not code, "errors": findings.at("error"), "warnings": findings.at("warning")}
    showing.show(
        form, _blocks(findings, output), lambda: verdict | ({} if output is ABSENT else {"output": output})
    )
    return code


def _probe(project: Project, suite: str | None, case: str, findings: Findings) -> tuple[int, Json]:
    definition, case = suite_of_case(project, case, suite)
    selection = msgspec.structs.replace(evaluating.selection(case, {}, judges=False), runs=1)
    with validating.scratch_store(definition) as scratch:
        run = running.execute([definition], Options(door="cli", selection=selection, scratch=scratch)).run
        view = evaluating.view_of(run)
        findings.add("error", *(problem.message for problem in run.problems))
        if view is None or view.sample is None or not view.answered:
            why = phrases.unanswered(view.sample.answer) if view and view.sample else "It was not run."
            findings.add("error", f"The probe of {definition.id}/{case} gave no answer. {why}")
            return 130 if run.interrupted else 3, ABSENT
        findings.add(
            "ok", f"{view.name} answered in {phrases.duration(view.case.seconds)}. Nothing was stored."
        )
        validating.check_probe(view, findings)
        return int(bool(findings.at("error"))), view.check.value(view.body.output)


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
