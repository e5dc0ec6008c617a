"""`nbvibe eval`."""

from itertools import chain

import click

from vibenb.actions.project.project import Project
from vibenb.actions.run import evaluating
from vibenb.actions.run.options import Options
from vibenb.actions.runs.run_lookup import suite_of_case
from vibenb.cli import old_tools, options, running, showing
from vibenb.reports.runs import case_json, case_report
from vibenb.values import Json


@click.command()
@click.argument("case")
@options.project
@options.suite
@options.variables("-v")
@click.option(
    "--no-diff", is_flag=True, help="Only print the output: call no judge, give no verdict, ask nothing."
)
@showing.option
@options.max_cost
@options.cached
@options.replay
def command(
    project: Project,
    case: str,
    suite: str | None,
    variables: dict[str, Json],
    no_diff: bool,
    form: str,
    max_cost: float | None,
    cached: bool,
    replay: bool,
) -> int:
    """Run one CASE and show how it differs from its golden. A function may be given any id.

    Exits as `run` does, except that a case with no golden yet gives 0. On a terminal, after a difference, it
    offers to sweep the other goldens and note the change.
    """
    definition, case = suite_of_case(project, case, suite)
    selection = evaluating.selection(case, variables, judges=not no_diff)
    wanted = Options(door="cli", selection=selection, reuse=cached, replay=replay, max_cost=max_cost)
    run = running.execute([definition], wanted).run
    view, code = evaluating.view_of(run), evaluating.exit_code(run, judged=not no_diff)
    if view is None:
        errors = [problem.message for problem in run.problems]
        nothing = {"run": None, "verdict": None, "golden": None, "status": "error", "errors": errors}
        showing.show(form, case_report.problems(run), lambda: nothing)
        return code
    parts = chain(
        case_report.judged(view), case_report.next_steps(view, latest=True, alone=len(project.survey[0]) < 2)
    )
    showing.show(
        form,
        case_report.unjudged(view) if no_diff else parts,
        lambda: case_json.evaluation(view, judged=not no_diff),
    )
    old_tools.mention_goldens(project, [definition])
    if (
        form == "table"
        and not no_diff
        and code != 130
        and showing.can_ask()
        and view.diff
        and view.diff.differences
    ):
        from vibenb.cli import codify

        codify.offer(view, definition, wanted)
    return code
