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
