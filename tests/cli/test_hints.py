"""A suggested command works where the user is, also for a store in another folder."""

import re
import shlex

from tests.support.invoices import invoice


def test_suggested_commands_lead_to_a_store_in_another_folder(project, invoices):
    (project.folder.parent / "elsewhere").mkdir()

    def afar(*words):
        return project.cli(*words, "-c", "../project", cwd="../elsewhere")

    def paste(result, start, **blanks):
        words = shlex.split(re.search(f"with: nbvibe ({start}.*)", result.text)[1])
        return project.cli(*(blanks.get(word, word) for word in words), cwd="../elsewhere", code=0)

    invoices.suite(["march"])
    invoices.answer(march=invoice())
    assert "Blessed 1 case" in paste(afar("run"), "bless").out
    assert "Approved 1 check" in paste(afar("baseline", "show"), "baseline").text
    afar("run")

    invoices.answer(march=invoice(currency="EUR"))
    assert "EUR" in paste(afar("sweep"), "report", CASE="march").out
    assert "failed" in paste(afar("history"), "history").out
    assert "Why not" in paste(afar("changes", "add", "march", "--note", "Why not"), "changes").out

    invoices.write_golden("gone", invoice(), source={"input": "gone"})
    status = afar("status")
    assert "EUR" in paste(status, "report").out
    assert "gone" in paste(status, "prune").out
    paste(afar("prune", "--yes"), "undo")
    assert invoices.golden("gone") == invoice()

    group = afar("merge", "--list", "-f", "json").json["groups"][0]["id"]
    paste(afar("merge", "--list"), "merge", GROUP=group)
    assert invoices.golden("march")["currency"] == "EUR"


def test_the_command_that_accepts_a_group_asks_for_the_suite_where_several_have_one(project):
    suites = [
        f"{{id: {name}, function: job.py:extract, cases: [{{id: a, input: a}}]}}" for name in ("us", "eu")
    ]
    project.write("vibenb.yaml", f"tests: [{', '.join(suites)}]")
    project.write("job.py", "def extract(ctx): return {'total': 1}")
    project.cli("run", code=1)
    project.cli("bless", "--all", code=0)
    project.write("job.py", "def extract(ctx): return {'total': 20}")
    project.cli("run", code=1)

    words = shlex.split(re.search("with: nbvibe (merge.*)", project.cli("merge", "--list").text)[1])
    blanks = {"SUITE": "eu", "GROUP": project.cli("merge", "--list", "-f", "json").json["groups"][0]["id"]}
    project.cli(*(blanks.get(word, word) for word in words), code=0)
    assert [project.golden(name, "a") for name in ("us", "eu")] == [{"total": 1}, {"total": 20}]
