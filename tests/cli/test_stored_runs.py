"""`nbvibe runs`, `report`, `status`, `validate` and `schema`."""

import json

import jsonschema
from junitparser import JUnitXml

from tests.support.invoices import JOB, invoice


def test_a_printed_time_finds_its_run_and_two_runs_can_be_compared(invoices):
    invoices.blessed(march=invoice(1), april=invoice(2))
    invoices.cli("run", code=0)
    invoices.cli("sweep", "-v", "currency=USD", code=1)
    plain, experiment = invoices.cli("runs", "march", "-f", "json", code=0).json["runs"]
    assert (plain["status"], experiment["status"], experiment["cost"]) == ("passed", "failed", 0.25)
    table = invoices.cli("runs", "-l", "1", code=0).out
    assert experiment["timestamp"] in table
    assert plain["runId"] not in table

    assert invoices.cli("report", "march", "-f", "json").json["run"]["runId"] == plain["runId"]
    between = invoices.cli(
        "report", "march", plain["timestamp"], "--against", experiment["runId"][:-3], code=0
    )
    assert 'currency: "USD" -> "$"' in between.out
    whole = invoices.cli("report", experiment["runId"], "--against", plain["runId"], "-f", "json").json
    assert whole["results"][0]["groups"][0]["summary"] == "`currency`: `$` -> `USD` in 2 cases"
    assert len(invoices.calls) == 4


def test_a_whole_run_is_reported_later_in_any_format(invoices):
    invoices.blessed(a=invoice(1), b=invoice(2), c=invoice(3), d=invoice(4))
    invoices.answer(a=invoice(1, currency="USD"), b=invoice(2), c=invoice(3), d=invoice(4))
    invoices.cli("run", code=1)
    folder = invoices.project.folder
    out = invoices.cli("report", "-o", "junit=out/junit.xml", code=0).out
    assert "`currency`: `$` -> `USD` in 1 case" in out
    assert ["currency", "3", "of", "4", "75%"] in [line.split() for line in out.splitlines()]
    assert JUnitXml.fromfile(str(folder / "out/junit.xml")).failures == 1

    (artifact,) = (folder / ".vibenb/runs").glob("*.vibenb-run")
    artifact.rename(folder / "from-ci.vibenb-run")
    report = invoices.cli("report", "from-ci.vibenb-run", "-f", "json", "--html", code=0).json
    assert report["results"][0]["fieldAccuracy"][0] == {
        "field": "currency",
        "matched": 3,
        "present": 4,
        "accuracy": 0.75,
    }
    assert "invoices" in (folder / "vibenb-report.html").read_text()


def test_status_lists_what_awaits_review_and_runs_no_code(invoices):
    invoices.blessed(same=invoice(1), differs=invoice(2), gone=invoice(3), torn=invoice(4))
    invoices.project.write("job.py", f"{JOB}\nopen('executed', 'w').close()")
    invoices.suite(["same", "differs", "torn", "fresh"])
    invoices.answer(same=invoice(1), differs=invoice(9), torn=invoice(4), fresh=invoice(5))
    run = invoices.cli("run", "-o", "json", "-o", "terminal=run.txt", code=1).json
    assert run["goneGoldens"] == [{"testId": "invoices", "caseId": "gone"}]
    assert "Goldens whose case is gone (1): gone" in (invoices.project.folder / "run.txt").read_text()
    (invoices.project.folder / "executed").unlink()
    invoices.project.write(".vibenb/goldens/invoices/torn.json", "{")

    status = invoices.cli("status", "-f", "json", code=2).json
    assert [
        (row["datasetId"], row["review"], row["hasGolden"], row["runCount"]) for row in status["datasets"]
    ] == [
        ("torn", "unreadable", True, 1),
        ("differs", "failed", True, 1),
        ("fresh", "unreviewed", False, 1),
        ("gone", "gone", True, 0),
        ("same", None, True, 1),
    ]
    (problem,) = status["problems"]
    assert "torn.json" in problem
    assert "2 passed, 1 failed, 1 unreviewed of 4" in invoices.cli("status", code=2).out
    assert not (invoices.project.folder / "executed").exists()


def test_validate_names_every_mistake_and_calls_nothing(project, model):
    good = {"id": "good", "model": "m", "cases": [{"input": "hi"}]}
    keyless = good | {"id": "keyless", "api_key_env": "NOT_SET_ANYWHERE"}
    project.write(
        "vibenb.yaml", json.dumps({"tests": [good, keyless, {"id": "lost", "function": "no.py:f"}]})
    )
    project.cli("validate", "-w", "good", code=0)
    assert not (project.folder / ".vibenb").exists()
    project.write(".vibenb/changes/20270101-000000-00000000.json", "[]")
    errors = project.cli("validate", "-f", "json", code=2).json["errors"]
    for error, word in zip(errors, ["NOT_SET_ANYWHERE", "no.py", "00000000.json"], strict=True):
        assert word in error
    assert model.requests == []


def test_a_probe_calls_once_checks_the_shape_and_stores_nothing(invoices):
    invoices.answer(march=invoice())
    sections = [{"path": "currency", "kind": "set"}, {"path": "totl", "kind": "scalar"}]
    invoices.suite(runs=3, diff_schema={"sections": sections})
    out = invoices.cli("validate", "--probe", "march", code=1).out
    assert "currency is not a list" in out
    assert "the section totl matches nothing" in out
    assert invoices.calls == ["march"]
    assert not (invoices.project.folder / ".vibenb").exists()


def test_the_schema_tells_a_good_suite_file_from_a_misspelt_one(project):
    validator = jsonschema.Draft202012Validator(project.cli("schema", code=0).json)
    assert validator.is_valid({"tests": [{"id": "a", "function": "job.py:f"}]})
    assert not validator.is_valid({"tests": [{"id": "a", "funtion": "job.py:f"}]})
