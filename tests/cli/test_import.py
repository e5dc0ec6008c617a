"""`nbvibe import`, and what happens while the old files have not been imported."""

import json

import pytest

from tests.support.invoices import invoice
from vibenb.importers import wobble

TIME = "2026-03-04T09:15:00.250Z"


@pytest.fixture
def old(invoices):
    """A vibecheck folder: two goldens, two runs whose times clashed, and a change."""

    def write(name, **record):
        return invoices.project.write(f".vibecheck/{name}.json", json.dumps(record, indent=2))

    for case, number in (("March", 1), ("april", 2)):
        write(
            f"default/{case}/golden", blessedAt=TIME, datasetId=case, worker="default", output=invoice(number)
        )
    run = {"timestamp": TIME, "datasetId": "april", "worker": "default", "durationMs": 1500}
    write(
        "default/april/runs/2026-03-04T09-15-00.250Z",
        **run,
        output=invoice(2),
        inputs="\ud83d",
        cost={"total": 0.5},
    )
    write("default/april/runs/2026-03-04T09-15-00.251Z", **run, output=invoice(7), vars={"model": "b"})
    row = {"status": "changed", "key": "number", "golden": "2", "eval": "7"}
    section = {
        "label": "number",
        "path": "number",
        "goldenCount": "1",
        "evalCount": "1",
        "delta": "~",
        "rows": [row],
    }
    diff = {"sections": [section], "summary": {"matches": 3, "changed": 1, "missing": 0, "new": 0}}
    write(
        "changes/2026-03-04T09-15-00.250Z",
        **run,
        runTimestamp=TIME,
        vars={"model": "b"},
        diff=diff,
        note="Try b",
    )
    invoices.answer(March=invoice(1), april=invoice(2))
    return write


def test_a_vibecheck_folder_comes_over_once_and_is_left_untouched(invoices, old):
    project = invoices.project
    invoices.suite(["March", "april"])
    source = project.files(".vibecheck")
    assert "nbvibe import .vibecheck" in invoices.cli("run", code=1).err
    out = invoices.cli("import", code=0).out
    assert "Imported 2 goldens, 2 runs, 1 change." in out
    assert "`default` is now the suite `invoices`" in out
    imported = project.files()
    assert "Nothing new" in invoices.cli("import", code=0).out
    assert (project.files(), project.files(".vibecheck")) == (imported, source)
    assert invoices.cli("run", code=0).err == ""

    first, second, *_ = invoices.cli("runs", "april", "-f", "json").json["runs"]
    assert (first["timestamp"], first["cost"], first["durationMs"]) == (TIME, 0.5, 1500)
    assert (second["experiment"], "cost" in second) == (True, False)
    assert "number: 2 -> 7" in invoices.cli("report", "april", second["timestamp"], code=0).out
    change = invoices.cli("changes", "show", TIME, "-f", "json").json
    assert (change["worker"], change["runId"], change["diff"]["summary"]["matches"]) == (
        "invoices",
        first["runId"],
        3,
    )


def test_our_goldens_are_kept_and_damaged_files_are_named(invoices, old):
    invoices.blessed(april=invoice(5))
    invoices.project.write(".vibecheck/default/March/golden.json", "<<<<<<< HEAD\n{}")
    old("default/may/golden", blessedAt=TIME)
    old("default/may/runs/endless", timestamp=TIME, output=1, durationMs=float("inf"))
    old("changes/june/golden", output=None)
    result = invoices.cli("import", code=2)
    assert "Kept 1 golden of ours with other content: invoices/april" in result.out
    assert "March/golden.json cannot be read: it holds git conflict markers" in result.err
    assert "may/golden.json cannot be read" in result.err
    assert "endless.json cannot be read" in result.err
    assert (invoices.golden("april"), invoices.project.golden("changes", "june")) == (invoice(5), None)
    invoices.cli("import", "--force", code=2)
    assert invoices.golden("april") == invoice(2)
    invoices.cli("undo", code=0)
    assert invoices.golden("april") == invoice(5)


def test_the_default_worker_is_not_given_to_a_suite_by_guess(project, old):
    project.write(
        "vibenb.yaml", json.dumps({"tests": [{"id": n, "function": "job.py:extract"} for n in "ab"]})
    )
    assert "--map default=SUITE" in project.cli("import", code=2).err
    assert "Would import 2 goldens" in project.cli("import", "--map", "default=b", "--dry-run", code=0).out
    assert not (project.folder / ".vibenb").exists()
    project.cli("import", "--map", "default=b", code=0)
    assert project.golden("b", "april") == invoice(2)


WOBBLE = """
version: 1
runs: 2
threshold: 0
tests:
  - id: desk
    prompt: Be brief.
    cases:
      - input: "a::b"
        expect: [{type: contains, value: absent}, {type: contains, value: "::"}]
      - input: >
          Two
          lines
        expect: [{type: contains, value: Two}]
      - {input: "Hi {{name}}", variables: {name: Ann}, expect: [{type: contains, value: Ann}]}
      - {input: "Bye {{name}}", variables: {name: Bob}, expect: [{type: contains, value: Bob}]}
      - turns: [{role: user, content: first}, {role: assistant, content: ok}, {role: user, content: last}]
        expect: [{type: contains, value: last}]
"""
LABELS = ["a::b", "Two lines\n", "Hi {{name}}", "Bye Bob", "last"]
PASSING = {"passCount": 2, "totalRuns": 2, "passRate": 1, "evalType": "contains"}


@pytest.fixture
def desk(project, model):
    project.write("wobble.yaml", WOBBLE)
    entries = {f"desk::{label}::contains": PASSING for label in [*LABELS, "removed"]}
    project.write(".wobble/baseline.json", json.dumps({"version": 1, "writtenAt": TIME, "entries": entries}))
    return project


def test_a_run_refuses_until_wobbles_baseline_is_imported_and_is_then_held_to_it(desk, model):
    assert "nbvibe import .wobble" in desk.cli("run", code=2).err
    assert "is wobble's baseline" in desk.cli("run", "--baseline", ".wobble/baseline.json", code=2).err
    assert model.requests == []
    out = desk.cli("import", code=0).out
    assert "Imported 5 baselines" in out
    assert "desk::removed::contains" in out
    assert "no baseline yet (1)" in out
    # The first `contains` never passed. Held to the count of the second, it would seem to regress.
    report = desk.cli("run", "-o", "json", code=1)
    assert list(report.statuses.values()) == ["failed", *["passed"] * 4]
    assert report.json["regressions"] == []
    model.respond = lambda request: "nothing"
    regressions = desk.cli("run", "-o", "json", code=1).json["regressions"]
    assert [each["input"] for each in regressions] == ["a::b", "Two lines\n", "Hi Ann", "Bye Bob", "last"]


def test_a_damaged_wobble_baseline_stops_the_run(desk):
    desk.write(".wobble/baseline.json", '{"entries": {')
    assert "baseline.json cannot be read" in desk.cli("run", code=2).err


@pytest.mark.parametrize(
    "content",
    [
        {"version": 1, "entries": {"t::a::b::regex": {"passed": False, "evalType": "regex"}}},
        [{"testId": "t", "input": "a::b", "evalType": "regex", "passed": False}],
    ],
)
def test_the_older_baseline_forms_count_as_one_trial(project, content):
    ((key, tally),) = wobble.read_baseline(project.write("old.json", json.dumps(content))).items()
    assert (key, tally.passes, tally.total) == ("t::a::b::regex", 0, 1)


def test_wobbles_history_keeps_checks_of_one_type_apart_and_names_a_bad_line(desk):
    def line(time, passes):
        evals = [PASSING | {"passed": True}, PASSING | {"passCount": passes, "passed": passes == 2}]
        tests = [
            {"testId": "desk", "cases": [{"input": "a::b", "evals": evals}, {"input": "last", "evals": []}]}
        ]
        return json.dumps({"runAt": time, "passed": 1, "failed": 1, "totalCost": 0.5, "tests": tests})

    desk.write(
        ".wobble/history.jsonl", "\n".join([line(TIME, 2), "{broken", line("2026-03-05T00:00:00.000Z", 1)])
    )
    result = desk.cli("import", ".wobble/history.jsonl", code=2)
    assert "Imported 2 past runs" in result.out
    assert "history.jsonl, line 2" in result.err
    assert "Nothing new" in desk.cli("import", ".wobble/history.jsonl", code=2).out
    points = desk.cli(
        "history", "show", "-t", "desk", "-i", "a::b", "-e", "contains#2", "--json", code=0
    ).json
    assert [(each["passCount"], each["passed"]) for each in points] == [(2, True), (1, False)]
