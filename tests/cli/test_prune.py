"""`nbvibe prune`."""

import json
import os

from tests.support.invoices import invoice
from vibenb.store.case_records import Label
from vibenb.store.goldens import ClickedRule
from vibenb.store.record_folder import RecordFolder
from vibenb.store.root import Store


def test_a_gone_case_is_previewed_removed_with_its_records_and_brought_back(invoices):
    project = invoices.project
    invoices.blessed(march=invoice(1), april=invoice(2))
    invoices.write_golden("from-eval", invoice(3), source={})
    invoices.cli("run", "--record", "--write-baseline", code=0)

    for case in ("march", "april"):
        own = {"format": 1, "suite": "invoices", "case": case}
        rule = ClickedRule(**own, path="number", rule={"ignore": True})
        RecordFolder(Store(project.folder), ClickedRule, "invoices").write(rule, rule.key)
        label = Label(**own, id="1", criterion="c", check="judge", input="", output="", passed=True)
        RecordFolder(Store(project.folder), Label, "invoices").write(label, label.key)
    invoices.suite(["march"])
    before = project.files()

    preview = invoices.cli("prune", code=0).out
    assert "invoices (1 golden, 1 rule, 1 baseline, 1 recording, 1 label): april" in preview
    assert "Nothing was removed" in invoices.converse("prune", ("Remove them?", ""))
    assert before.items() <= project.files().items()

    invoices.converse("prune", ("Remove them?", "y"))
    removed = before.keys() - project.files().keys()
    assert len(removed) == 5
    assert all("april" in name for name in removed)
    invoices.cli("undo", code=0)
    assert before.items() <= project.files().items()


def test_goldens_stay_where_the_cases_cannot_be_known(invoices):
    project = invoices.project
    invoices.blessed(march=invoice(1), april=invoice(2))
    before = project.files(".vibenb/goldens")
    invoices.suite(cases_from="job.py:tickets")
    assert "cannot be listed" in invoices.cli("prune", "--yes", code=0).out
    invoices.suite(["march"], id="renamed")
    assert "Skipped invoices" in invoices.cli("prune", "--yes", code=0).out
    invoices.suite(["march"])
    project.write("other/vibenb.yaml", "tests: [")
    assert "a suite file cannot be read" in invoices.cli("prune", "--yes", code=2).out
    assert project.files(".vibenb/goldens") == before


def test_old_working_files_go_but_never_a_suites_latest_plain_run(project, model):
    suites = [{"id": name, "model": "m", "cases": [{"id": "x", "input": name}]} for name in "ab"]
    project.write("vibenb.yaml", json.dumps({"tests": suites}))
    both = project.cli("run", "-o", "json").json["runId"]
    project.cli("bless", "--all", code=0)
    project.cli("run", "-t", "a", code=0)
    latest = project.cli("run", "-t", "a", "-o", "json").json["runId"]
    project.cli("run", "-t", "a", "--var", "model=other")
    stale, fresh = (project.write(f".vibenb/goldens/a/.{name}.tmp", "half") for name in ("old", "new"))
    os.utime(stale, (0, 0))
    kept = project.files(".vibenb/history")

    out = project.cli("prune", "--older-than", "0", "--yes", code=0).out
    assert "These do not come back" in out
    assert "2 runs, 1 undo step, 3 cached answers" in out
    assert sorted(path.stem for path in (project.folder / ".vibenb/runs").glob("*-run")) == [both, latest]
    assert (stale.exists(), fresh.exists()) == (False, True)
    assert project.files(".vibenb/history") == kept


def test_a_case_that_was_only_an_id_is_gone_once_unlisted_but_one_from_eval_stays(project):
    project.write("job.py", "def answer(ctx): return ctx.case_id")
    suite = "tests: [{id: job, function: 'job.py:answer', cases: [%s]}]"
    project.write("vibenb.yaml", suite % "{id: kept}, {id: dropped}")
    for command in (["run"], ["bless", "--all"], ["eval", "tried"], ["bless", "tried"]):
        project.cli(*command)
    project.write("vibenb.yaml", suite % "{id: kept}")
    assert "is gone (1): dropped." in project.cli("run", code=0).out
    project.cli("prune", "--yes", code=0)
    assert [name.rpartition("/")[2] for name in project.files(".vibenb/goldens")] == [
        "kept.json",
        "tried.json",
    ]
