"""The wording of the terminal report."""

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
