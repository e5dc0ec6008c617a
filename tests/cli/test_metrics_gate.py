"""A labelled set with a gate, through the command line."""

import html
import json
from xml.etree import ElementTree

LABELS = ["billing", "sales", "tech"]
SUITE = """
    tests:
      - id: triage
        model: gpt-4o
        prompt: {prompt}
        prices: {{gpt-4o: {{input: {price}, output: {price}}}}}
        cases_file: tickets.csv
        gate:
          pass_rate: 0.6
          recall: {{billing: 0.5}}
"""


def write(project, model, wrong, prompt="Label it.", price=10):
    marks = {1: "yes,", 2: ",Two readings", 5: ",Was flaky"}
    rows = [f"t{n},ticket {n},{LABELS[n % 3]},{'vip' * (n < 9)},{marks.get(n, ',')}" for n in range(30)]
    project.write("tickets.csv", "\n".join(["id,input,expected,tags,must_pass,xfail", *rows]))
    project.write("vibenb.yaml", SUITE.format(prompt=prompt, price=price))
    model.respond = lambda request: LABELS[((n := int(request.input.split()[1])) + (n in wrong)) % 3]


def run(project, *arguments, code):
    """The terminal's text, the Markdown, the suite's JSON, and the names of JUnit's red tests."""
    outputs = ["-o", "markdown=out.md", "-o", "json=out.json", "-o", "junit=out.xml"]
    text = project.cli(*arguments, *outputs, code=code).out
    tests = ElementTree.parse(project.folder / "out.xml").iter("testcase")
    red = [each.get("name") for each in tests if {child.tag for child in each} & {"failure", "error"}]
    (result,) = json.loads((project.folder / "out.json").read_text())["results"]
    return text, (project.folder / "out.md").read_text(), result, red


def test_every_report_gives_the_gates_verdict(project, model):
    write(project, model, {0, 2, 4})
    text, markdown, result, red = run(project, "run", code=0)
    assert "27 passed, 2 failed, 1 known to fail of 30" in text
    assert "Gate passed." in text
    assert "Marked `xfail`, but passed (1): t5" in text
    assert "billing as sales (1 case)" in text
    assert markdown.startswith("## ✓ Passed")
    assert (result["status"], result["gate"], red) == ("passed", "passed", [])
    assert (result["metrics"]["pass_rate"], result["metrics"]["recall"]["billing"]) == (26 / 28, 0.9)
    assert result["metrics"]["tags"] == {"vip": 5 / 7}
    assert project.cli("runs", "-o", "json").json["runs"][0]["status"] == "passed"
    assert "2 failed, 1 known to fail of 30; passed as a whole" in project.cli("status").out
    project.cli("baseline", "approve", code=0)

    write(project, model, {2, 4, 10, 11, 13, 14, 16, 17, 19, 20}, "Be quick.", price=5)
    text, markdown, result, red = run(project, "run", code=1)
    assert red == ["(gate) pass_rate"]
    assert (result["fixed"], len(result["broke"]), result["gate"]) == (["t0"], 8, "regressed")
    lead = html.unescape(markdown.partition("Run ")[0])
    for said in (
        "-25.0 points",
        "$0.000150 → $0.000075 (-50%)",
        "prompt edited",
        "Fixed (1): t0",
        "p = 0.02",
    ):
        assert said in lead

    for shard in ("1/2", "2/2"):
        assert run(project, "run", "--shard", shard, code=3)[3] == ["(gate)"]
    joined = run(project, "join", ".vibenb/runs", code=1)[2]
    assert [each for each in joined["metricDetails"] if "latency" not in each["metric"]] == [
        each for each in result["metricDetails"] if "latency" not in each["metric"]
    ]

    write(project, model, {1})
    text, _, _, red = run(project, "run", code=1)
    assert red == ["ticket 1 [golden]"]
    assert "must pass by themselves: t1" in text
