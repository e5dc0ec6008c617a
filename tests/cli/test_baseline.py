import json
import random

import pytest

from tests.support.model_server import Answer


def suite(name, inputs, runs=1, threshold=1):
    return {
        "id": name,
        "model": "gpt-6-luna",
        "prompt": "Echo.",
        "runs": runs,
        "threshold": threshold,
        "expect": [{"type": "not_contains", "value": "bad"}, {"type": "not_contains", "value": "awful"}],
        "cases": [{"id": text, "input": text, "tags": [f"tag-{text}"]} for text in inputs],
    }


def write(project, *suites):
    project.write("vibenb.yaml", json.dumps({"tests": suites}))


def counts(project, *options):
    entries = project.cli("baseline", "show", "--json", *options).json["entries"]
    return {key: (entry["passCount"], entry["totalRuns"]) for key, entry in entries.items()}


def test_approving_one_suite_of_two_leaves_the_other_byte_identical(project, model):
    write(project, suite("one", ["a"]), suite("two", ["b"]))
    assert "no baseline yet" in project.cli("baseline", "show", code=1).err
    project.cli("baseline", "approve", code=0)
    before = project.files(".vibenb/baselines/two")

    model.respond = lambda request: "bad"
    project.cli("baseline", "approve", "-t", "one", code=0)

    assert project.files(".vibenb/baselines/two") == before
    assert counts(project) == {
        "one::a::not_contains": (0, 1),
        "one::a::not_contains#2": (1, 1),
        "two::b::not_contains": (1, 1),
        "two::b::not_contains#2": (1, 1),
    }
    shown = project.cli("baseline", "show", "-t", "one", code=0).out
    assert "0 of 1" in shown
    assert "two" not in shown


def test_a_stored_run_is_approved_as_it_was_seen(project, model):
    write(
        project, suite("one", ["a", "b"], runs=4) | {"concurrency": 1}
    )  # So that the first request is of a.
    model.respond = lambda request: "bad" if request.number == 0 else "fine"
    run = project.cli("run", "-o", "json", code=1).json["runId"]

    project.cli("baseline", "approve", "--from-run", run, "--tag", "tag-a", "--baseline", "mine.json", code=0)

    assert len(model.requests) == 8
    assert counts(project, "--baseline", "mine.json") == {
        "one::a::not_contains": (3, 4),
        "one::a::not_contains#2": (4, 4),
    }
    assert project.files(".vibenb/baselines") == {}


def test_an_outage_never_overwrites_the_baseline(project, model):
    write(project, suite("one", ["a"]))
    project.cli("baseline", "approve", code=0)
    before = project.files(".vibenb/baselines")

    model.respond = lambda request: Answer(status=400)
    assert "Kept the old baseline" in project.cli("baseline", "approve", code=3).err
    project.cli("baseline", "approve", "--from-run", "latest", code=3)
    assert project.files(".vibenb/baselines") == before


def test_shuffled_cases_are_paired_by_id(project, model):
    names = [f"c{number}" for number in range(40)]
    write(project, suite("one", names))
    first = project.cli("baseline", "approve", "-o", "json", code=0).json["runId"]
    random.Random(1).shuffle(names)
    broken = set(names[5:11])
    write(project, suite("one", names))
    model.respond = lambda request: "bad" if request.input in broken else "fine"

    report = project.cli("run", "-o", "json", code=1).json
    compared = project.cli("compare", first, report["runId"], "-o", "json", code=1).json

    assert sorted(each["caseId"] for each in report["regressions"]) == sorted(broken)
    assert sorted(row["caseId"] for row in compared["rows"] if row["disagree"]) == sorted(broken)
    (difference,) = compared["suites"][0]["differences"]
    assert (difference["worse"], difference["better"], difference["real"]) == (6, 0, True)
    assert difference["pValue"] == pytest.approx(2 / 2**6)
    assert len(model.requests) == 80


def test_one_broken_case_among_fifty_is_not_averaged_away(project, model):
    write(project, suite("one", [f"c{number}" for number in range(49)] + ["bad"], runs=10, threshold=0.8))

    result = project.cli("run", code=1)

    assert "49 passed, 1 failed of 50" in result.out
    assert "✗ failed bad" in result.out
