"""An answer is only as current as what made it, at every door."""

import json
import shutil

import pytest

import vibenb
from tests.support.invoices import invoice
from vibenb.actions.goldens import keeping
from vibenb.actions.goldens.answers import Answers
from vibenb.actions.project.project import Project
from vibenb.actions.runs import stored_runs
from vibenb.actions.runs.status import overview
from vibenb.errors import UsageError


def standing(project):
    (suite,) = overview(Project(project.folder)).suites
    return suite.counts, [each.case for each in suite.queue]


def test_an_answer_from_before_its_golden_was_replaced_is_taken_only_by_force(invoices):
    project = invoices.project
    invoices.blessed(march=invoice(1), april=invoice(2))
    invoices.answer(march=invoice(1), april=invoice(3))
    invoices.cli("run", code=1)
    invoices.write_golden("march", invoice(7), source={"input": "march"})  # As a pull would.
    assert standing(project) == ({"outdated": 1, "failed": 1}, ["april"])
    assert "1 failed, 1 out of date of 2" in repr(vibenb.open_run(folder=project.folder))
    assert "invoices has 1 answer out of date" in invoices.cli("status").out

    assert "number: 7 -> 1" in invoices.cli("bless", "march", code=2).err
    assert "out of date" in invoices.cli("merge", "march", "--take", "$", code=2).err
    with pytest.raises(UsageError, match="its golden was replaced since"):
        vibenb.open_run(folder=project.folder).bless("march")
    assert "out of date" in invoices.cli("bless", "--all", code=0).out
    assert (invoices.golden("march"), invoices.golden("april")) == (invoice(7), invoice(3))

    invoices.cli("bless", "march", "--force", code=0)
    assert standing(project) == ({"passed": 2}, [])


def test_decisions_on_a_run_leave_its_own_answers_current(invoices):
    invoices.blessed(march=invoice(1))
    invoices.answer(march=invoice(2, currency="€"))
    invoices.cli("run", code=1)
    invoices.cli("merge", "march", "--take", "number", code=0)
    assert standing(invoices.project) == ({"failed": 1}, ["march"])
    invoices.cli("undo", code=0)
    assert invoices.golden("march") == invoice(1)
    assert "Redone: Merge number" in invoices.cli("undo", "--redo", code=0).out
    assert invoices.golden("march") == invoice(2)
    invoices.cli("undo", code=0)
    invoices.cli("bless", "march", code=0)
    assert "nothing to redo" in invoices.cli("undo", "--redo", code=2).err


def test_blessing_a_ci_run_outdates_the_answers_of_a_local_one(invoices, tmp_path):
    invoices.blessed(march=1)
    invoices.answer(march=2)
    invoices.cli("run", code=1)
    (stored,) = invoices.project.folder.glob(".vibenb/runs/*-run")
    artifact = shutil.move(stored, tmp_path)
    invoices.answer(march=1)
    invoices.cli("run", code=0)
    invoices.cli("bless", "--all", "--from-run", artifact, code=0)
    assert standing(invoices.project) == ({"outdated": 1}, [])
    invoices.cli("bless", "--all", code=2)
    assert invoices.golden("march") == 2


@pytest.mark.parametrize("header", ["id,input,notes", "name,input,notes"])
def test_an_answer_to_a_case_that_was_edited_since_is_out_of_date(project, model, header):
    project.write("vibenb.yaml", "tests: [{id: job, model: gpt-4o, cases_file: cases.csv}]")
    project.write("cases.csv", f"{header}\na,one,\nb,two,\n")
    project.cli("run", code=1)
    project.write("cases.csv", f"{header}\na,uno,\nb,two,\n")
    assert standing(project)[0] == {"outdated": 1, "unreviewed": 1}
    assert "its case was edited since" in project.cli("bless", "--all", code=0).out
    assert [json.loads(each)["output"] for each in project.files(".vibenb/goldens").values()] == ["two"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("cases.csv", "id,input\na,uno\na,two\n"),
        (
            "vibenb.yaml",
            "tests: [{id: job, model: gpt-4o, prompt: New, temprature: 1, cases_file: cases.csv}]",
        ),
    ],
)
def test_so_is_every_answer_while_an_edit_has_broken_the_suite(project, model, name, text):
    project.write("vibenb.yaml", "tests: [{id: job, model: gpt-4o, cases_file: cases.csv}]")
    project.write("cases.csv", "id,input\na,one\n")
    project.cli("run", code=1)
    before = (project.folder / name).read_text()
    project.write(name, text)
    assert "no longer loads" in project.cli("bless", "--all", code=2).text
    project.write(name, before)
    project.cli("bless", "--all", code=0)


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("", "", ""),
        ("cases.csv", "id,input\na,uno\n", "its case was edited since"),
        ("prompt.txt", "Be long.", "prompt.txt was edited since"),
        (
            "vibenb.yaml",
            "tests: [{id: job, model: gpt-4o-mini, prompt_file: prompt.txt, cases_file: cases.csv}]",
            "the suite's `model` was edited since",
        ),
    ],
)
def test_a_suite_that_has_moved_is_held_to_its_files_in_their_new_place(project, model, name, text, reason):
    project.write(
        "old/vibenb.yaml", "tests: [{id: job, model: gpt-4o, prompt_file: prompt.txt, cases_file: cases.csv}]"
    )
    project.write("old/prompt.txt", "Be brief.")
    project.write("old/cases.csv", "id,input\na,one\n")
    (project.folder / ".vibenb").mkdir()
    project.cli("run", code=1)
    (project.folder / "old").rename(project.folder / "new")
    if name:
        project.write(f"new/{name}", text)
    assert reason in project.cli("bless", "--all", code=2 if name else 0).text
    assert len(project.files(".vibenb/goldens")) == (0 if name else 1)


def test_a_column_that_no_template_reads_is_named_and_outdates_nothing(project, model):
    project.write(
        "vibenb.yaml", "tests: [{id: job, model: gpt-4o, prompt: 'Be {{tone}}', cases_file: c.csv}]"
    )
    project.write("c.csv", "id,input,tone,notes\na,one,,old\n")
    assert project.cli("run", code=1).out.count("no template reads them: notes") == 1
    project.cli("bless", "--new", code=0)
    project.write("c.csv", "id,input,tone,notes\na,one,,new\n")
    model.respond = lambda request: "worse"
    assert project.cli("run", "-o", "json").statuses == {"a": "failed"}
    project.cli("bless", "--new", code=0)
    project.write("c.csv", "id,input,tone,notes\na,one,brief,new\n")
    assert project.cli("run", "-o", "json").statuses == {"a": "unreviewed"}
    assert "so is not new" in project.cli("bless", "--new", code=0).out
    assert project.golden("job", "a") == "one"


def test_a_known_failure_keeps_its_golden_in_a_bulk_action(project):
    def write(total, xfail):
        cases = [{"id": "a"}, {"id": "known", "xfail": xfail}]
        project.write(
            "vibenb.yaml", json.dumps({"tests": [{"id": "s", "function": "job.py:f", "cases": cases}]})
        )
        project.write("job.py", f"def f(ctx): return {{'total': {total}}}")
        project.cli("run", code=1)

    write(1250, None)
    project.cli("bless", "--all", code=0)
    write(1.25, "The separator is misread.")
    (group,) = project.cli("merge", "--list", "-o", "json").json["groups"]
    for action in (["merge", "--accept", group["id"]], ["bless", "--all"]):
        assert "marked as a known failure" in project.cli(*action, code=0).out
        assert [project.golden("s", case)["total"] for case in ("a", "known")] == [1.25, 1250]
        project.cli("undo", code=0)


def test_a_case_that_is_marked_as_a_known_failure_after_its_run_is_not_blessed(project):
    suite = "tests: [{id: s, function: 'job.py:f', cases: [{id: a}, {id: known%s}]}]"
    project.write("job.py", "def f(ctx): return 1")
    project.write("vibenb.yaml", suite % "")
    project.cli("run", code=1)
    project.write("vibenb.yaml", suite % ", xfail: Not yet.")
    project.cli("bless", "--all", code=0)
    assert list(project.files(".vibenb/goldens")) == [".vibenb/goldens/s/a.json"]
    assert "Give it an `expected`" in project.cli("run", code=1).out


def test_blessing_over_an_expected_value_says_so(invoices):
    invoices.project.write(
        "vibenb.yaml",
        "tests: [{id: invoices, function: job.py:extract, cases: [{id: a, input: a, expected: 1}]}]",
    )
    invoices.answer(a=2)
    invoices.cli("run", code=1)
    assert "overrides the case's own `expected` value, 1" in invoices.cli("bless", "a", code=0).out


def test_a_kept_difference_holds_every_bless_and_merge_of_that_run_back(invoices):
    invoices.blessed(march=invoice(1), april=invoice(1))
    invoices.answer(march=invoice(2), april=invoice(2))
    invoices.cli("run", code=1)
    run = stored_runs.latest(Project(invoices.project.folder).stores)
    suite, case = stored_runs.find_case(run, "march")
    keeping.keep(suite, {case.id: [each.id for each in Answers(suite).diff(case, case.telling).differences]})
    opened = vibenb.open_run(folder=invoices.project.folder)
    opened.accept(*opened.groups())
    assert "was kept" in invoices.cli("bless", "--all", code=0).out
    assert "was kept at number" in invoices.cli("bless", "march", code=2).err
    assert (invoices.golden("march"), invoices.golden("april")) == (invoice(1), invoice(2))
    invoices.cli("run", code=1)
    invoices.cli("bless", "march", code=0)


PLUGIN = "import helper\ndef run(request): return helper.reply()"
SCHEMA = "response_schema: {type: object, properties: {%s: {type: string}, %s: {type: string}}}"


@pytest.mark.parametrize(
    ("before", "after", "helper"),
    [
        (SCHEMA % ("why", "answer"), SCHEMA % ("answer", "why"), "ok"),
        ("base_url: 'URL/v1'", "base_url: 'URL/other/v1'", "ok"),
        ("provider: plugin.py", "provider: plugin.py", "wrong"),
        ("function: plugin.py:run", "function: plugin.py:run", "wrong"),
    ],
)
def test_reuse_and_replay_end_with_what_made_the_answer(project, model, before, after, helper):
    def write(keys, reply):
        cases = "cases: [{input: ok}], expect: [{type: contains, value: ok}]"
        project.write(
            "vibenb.yaml", f"tests: [{{id: job, model: m, {keys.replace('URL', model.url)}, {cases}}}]"
        )
        project.write("helper.py", f"def reply(): return {reply!r}")

    project.write("plugin.py", PLUGIN)
    write(before, "ok")
    project.cli("run", "--record", code=0)
    project.cli("run", "--replay", code=0)
    model.respond = lambda request: "wrong"
    write(after, helper)
    project.cli("run", "--replay", code=1 if "function" in after else 3)  # A function's real code runs.
    project.cli("run", "--cached", code=1)


def test_resuming_takes_no_answer_of_a_helper_that_was_edited(project):
    cases = "cases: [{input: a}, {input: b}], expect: [{type: contains, value: ok}]"
    project.write("vibenb.yaml", f"tests: [{{id: job, function: 'job.py:answer', {cases}}}]")
    project.write("job.py", "def answer(ctx):\n    import helper\n    return helper.REPLIES[ctx.input]")
    project.write("helper.py", "REPLIES = {'a': 'ok'}")
    project.cli("run", code=3)
    project.write("helper.py", "REPLIES = {'a': 'wrong', 'b': 'ok'}")
    project.cli("run", "--resume", code=1)


def test_older_repeats_do_not_dilute_answers_that_were_sampled_afresh(project, model):
    suite = vibenb.Suite(
        "job", folder=project.folder, model="m", cases=["a"], expect=[{"type": "contains", "value": "a"}]
    )
    suite.run(runs=5)
    assert suite.run(runs=5, fresh=False).calls == 0
    model.respond = lambda request: "wrong"
    suite.run(runs=2)
    assert suite.run(runs=5, fresh=False).to_pandas()["output"].tolist() == ["wrong"] * 5
    assert suite.run(runs=5, fresh=False).calls == 0


def test_two_judges_that_send_one_request_replay(project, model):
    model.respond = lambda request: '{"pass": true}'
    judges = [
        {"type": "llm_judge", "criteria": "Good"},
        {"type": "llm_judge", "criteria": "Good", "model": "m"},
    ]
    suite = vibenb.Suite("job", folder=project.folder, model="m", cases=["a"], expect=judges)
    assert suite.run(record=True).passed
    assert suite.run(replay=True).passed
