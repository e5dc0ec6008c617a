"""`nbvibe eval`, the questions that follow it, `sweep` and `changes`."""

import json

import pytest

from tests.support.invoices import invoice


def test_an_unlisted_case_goes_from_no_golden_to_a_gate(invoices):
    invoices.suite()
    invoices.answer(march=invoice())
    assert "nbvibe eval march" in invoices.cli("bless", "march", code=2).err
    assert invoices.calls == []
    first = invoices.cli("eval", "march", "-f", "json", code=0).json
    assert (first["verdict"], first["golden"], first["run"]["output"]) == (None, None, invoice())
    invoices.cli("bless", "march", code=0)
    assert "✓ passed invoices/march" in invoices.cli("eval", "march", code=0).out

    changed = invoices.cli("eval", "invoices/march", "-v", "currency=USD", "-f", "json", code=1).json
    assert changed["run"]["vars"] == {"currency": "USD"}
    assert changed["run"]["cost"] == {"total": 0.25}
    verdict = changed["verdict"]
    assert (verdict["pass"], verdict["summary"]) == (False, "1 changed, 6 matched")
    (row,) = [row for section in verdict["diff"]["sections"] for row in section["rows"]]
    assert [row[key] for key in ("status", "key", "golden", "eval")] == ["changed", "currency", "$", "USD"]
    assert invoices.golden("march") == invoice()
    plain = invoices.cli("report", "march", code=0)
    assert "✓ passed" in plain.out
    assert f"--from-run {changed['run']['runId']}" in plain.err


def test_a_diff_shows_labels_and_never_two_values_that_look_alike(invoices):
    start = "All prices include tax and are due on receipt. " * 40
    invoices.blessed(march=invoice(terms=start + "Refunds take 30 days.", name="A B"))
    sections = [{"path": "lines", "label": "Line items", "kind": "keyed-array", "key": "sku"}]
    invoices.suite(["march"], diff_schema={"sections": sections})
    lines = [{"sku": "A", "qty": 1}, {"sku": "B", "qty": "2"}]
    invoices.answer(
        march=invoice(terms=start + "Refunds take 14 days.", name="A\xa0B", lines=lines, x="\x1b[2J")
    )
    out = invoices.cli("eval", "march", code=1).out
    for shown in ("✗ failed", "[-30-]{+14+}", r'"A B" -> "A\xa0B"', "Line items (lines)", 'qty: 2 -> "2"'):
        assert shown in out
    assert "\x1b" not in out
    assert "Codify" not in out
    assert "| Line items | 2 | 2 | 1 changed |" in invoices.cli("report", "march", "-f", "md", code=0).out


def test_an_error_is_neither_a_pass_nor_a_failure(invoices):
    invoices.blessed(march=invoice())
    result = invoices.cli("eval", "march", "-v", "down=march", "-f", "json", code=3).json
    assert (result["status"], result["verdict"]["pass"]) == ("error", None)
    assert "the service is down" in result["run"]["error"]


def test_no_diff_prints_the_output_and_pays_no_judge(invoices, model):
    invoices.blessed(march=invoice())
    invoices.suite(
        ["march"], model="judge", expect=[{"type": "golden"}, {"type": "llm_judge", "criteria": "Right?"}]
    )
    out = invoices.cli("eval", "march", "-v", "currency=USD", "--no-diff", code=0).out
    assert '"currency": "USD"' in out
    assert "failed" not in out
    assert model.requests == []


def test_eval_finds_the_suite_of_a_case_and_can_reuse_an_answer(project, model):
    suites = [{"id": name, "model": "m", "cases": [{"id": f"{name}-1", "input": name}]} for name in "ab"]
    project.write("vibenb.yaml", json.dumps({"tests": suites}))
    assert "nbvibe bless -t b b-1" in project.cli("eval", "b-1", code=0).out
    assert "answer reused" in project.cli("eval", "b-1", "--cached", code=0).out
    assert [request.input for request in model.requests] == ["b"]


def test_codifying_sweeps_the_siblings_warns_and_saves(invoices):
    invoices.blessed(march=invoice(1), april=invoice(2, currency="USD"), may=invoice(3))
    before = invoices.project.files(".vibenb/goldens")
    screen = invoices.converse(
        "eval march -v currency=USD",
        ("Codify this change?", "y"),
        ("sweep the 2 other goldens with the same variables?", "y"),
        ("Case to inspect", "nope"),
        ("Case to inspect", "may"),
        ("Case to inspect", ""),
        ("Save the change anyway?", "y"),
        ("Note", "ISO codes @all <b>"),
        code=1,
    )
    assert "1 clean, 1 failed of 2. There are failures." in screen
    assert "✗ failed invoices/may" in screen
    assert sorted(invoices.calls) == ["april", "march", "may"]
    assert invoices.project.files(".vibenb/goldens") == before

    (listed,) = invoices.cli("changes", "list", "-d", "march", "-f", "json").json["changes"]
    change = invoices.cli("changes", "show", listed["timestamp"], "-f", "json", code=0).json
    assert (change["note"], change["vars"], change["inputs"]) == (
        "ISO codes @all <b>",
        {"currency": "USD"},
        "march",
    )
    assert change["sweep"] == {"clean": ["april"], "regression": ["may"]}
    changelog = invoices.cli("changes", "export", code=0).out
    assert "- **Vars:** `currency=USD`" in changelog
    assert '~ currency: "$" -> "USD"' in changelog
    assert "<b>" not in changelog


def test_codifying_takes_an_error_in_the_sweep_for_a_warning(invoices):
    invoices.blessed(march=invoice(1), april=invoice(2))
    screen = invoices.converse(
        "eval march -v currency=USD -v down=april",
        ("Codify", "y"),
        ("First sweep", "y"),
        ("Case to inspect", ""),
        ("anyway?", ""),
        code=1,
    )
    assert "there may be failures" in screen
    assert "Nothing broke" not in screen
    assert not invoices.project.files(".vibenb/changes")


def test_one_cap_covers_an_eval_and_its_sweep(invoices):
    invoices.blessed(march=invoice(1), april=invoice(2), may=invoice(3))
    screen = invoices.converse(
        "eval march -v currency=USD --max-cost 0.6",
        ("Codify", "y"),
        ("First sweep", "y"),
        ("Case to inspect", ""),
        ("anyway?", ""),
        code=1,
    )
    assert "the cap of $0.6" in screen
    assert len(invoices.calls) == 2


@pytest.mark.parametrize(
    "check", [{"type": "max_length", "value": 999}, {"type": "custom", "evaluator": "own.py"}]
)
def test_goldens_that_no_check_reads_are_compared_and_swept(invoices, check):
    invoices.project.write("own.py", "def evaluate(output): return True")
    invoices.blessed(march=invoice(1))
    invoices.suite(["march", "april"], expect=[check])
    invoices.answer(march=invoice(9), april=invoice(2))
    assert invoices.cli("run", "-o", "json", code=1).statuses == {"march": "failed", "april": "passed"}
    invoices.suite(["march", "april"], expect=[check], golden=False)
    invoices.cli("run", code=0)
    assert "1 failed of 1" in invoices.cli("sweep", code=1).out
    assert "number: 1 -> 9" in invoices.cli("report", "latest", code=0).out


def test_nothing_is_asked_when_nothing_differs(invoices):
    invoices.blessed(march=invoice())
    assert "Codify" not in invoices.converse("eval march")


def test_changes_add_takes_the_newest_experiment_and_export_keeps_a_file(invoices):
    invoices.blessed(march=invoice())
    invoices.cli("eval", "march", "-v", "currency=EUR", code=1)
    name = invoices.cli("changes", "add", "march", "--note", "euros", code=0).out.split()[-1]
    assert '~ currency: "$" -> "EUR"' in invoices.cli("changes", "show", name[:15], code=0).out
    notes = invoices.project.write("NOTES.md", "mine")
    assert "--yes" in invoices.cli("changes", "export", "-o", "NOTES.md", code=2).err
    assert notes.read_text() == "mine"
    invoices.cli("changes", "export", "-o", "NOTES.md", "--yes", code=0)
    assert "- **Note:** euros" in notes.read_text()


def test_a_sweep_gates_under_any_judge_and_tells_errors_apart(invoices):
    invoices.blessed(march=invoice(1), april=invoice(2), may=invoice(3))
    invoices.suite(["march", "april", "may", "unblessed"], expect=[{"type": "fuzzy_match"}])
    assert "3 clean of 3. Nothing broke." in invoices.cli("sweep", code=0).out
    outage = invoices.cli("sweep", "-v", "down=may", code=3).out
    assert "2 clean, 1 errored of 3. The sweep is incomplete" in outage

    swept = invoices.cli("sweep", "march", "-v", "currency=USD", "-v", "down=may", "-f", "json", code=1).json
    assert swept["baseDatasetId"] == "march"
    assert swept["summary"] == {"total": 2, "clean": 0, "skipped": 0, "error": 1, "regression": 1}
    april, may = swept["results"]
    assert (april["diff"]["summary"]["changed"], april["cost"]) == (1, 0.25)
    assert "the service is down" in may["error"]
    assert "unblessed" not in invoices.calls


def test_a_sweep_never_passes_on_nothing_or_drops_a_damaged_golden(invoices):
    invoices.blessed(march=invoice())
    assert "nothing to sweep" in invoices.cli("sweep", "march", code=2).err
    invoices.project.write(
        ".vibenb/goldens/invoices/march.json", "<<<<<<< HEAD\n{}\n=======\n{}\n>>>>>>> b\n"
    )
    assert "march.json holds git conflict markers" in invoices.cli("sweep", code=2).err
    assert invoices.calls == []
