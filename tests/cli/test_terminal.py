"""The wording of the terminal report."""

import os

import click
import pexpect

from tests.support.project import NBVIBE

SUITE = """
tests:
  - id: orders
    model: gpt-6-luna
    prompt: Reply with the number.
    cases:
      - {id: late, input: Order 1, expected: "1"}
      - {id: lost, input: Order 2, expected: "2"}
"""


def test_a_lone_difference_is_said_once(project, model):
    project.write("vibenb.yaml", SUITE)
    assert project.cli("run", code=1).out.count('"1" -> "Order 1"') == 1


def test_a_bulk_bless_is_not_suggested_for_cases_that_it_would_skip(project, model):
    project.write("vibenb.yaml", SUITE)
    report = project.cli("run", code=1).out
    assert "2 failed of 2" in report
    assert "bless" not in report


def test_progress_leaves_no_trace_where_only_carriage_returns_work(project, model):
    """As under `!nbvibe run` in a notebook."""
    project.write("vibenb.yaml", SUITE)
    sent = pexpect.run(f"{NBVIBE} run", cwd=project.folder, env=os.environ | project.env, encoding="utf-8")
    first, line = sent.split("\r\n")[0], ""
    for piece in click.unstyle(first).split("\r"):
        line = piece + line[len(piece) :]
    assert "of 2" in first
    assert line.rstrip() == "orders openai:gpt-6-luna"
