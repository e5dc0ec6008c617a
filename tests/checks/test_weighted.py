import pytest

from vibenb import Suite
from vibenb.errors import SuiteError


def suite(*parts, least=0.5):
    cases = [
        {"input": text, "variables": {"word": "pen"}} for text in ('{"a": "pen"}', '{"b": "ink"}', "nib")
    ]
    return Suite(
        "s",
        function=lambda ctx: ctx.input,
        cases=cases,
        expect=[{"type": "weighted", "min": least, "of": list(parts)}],
    )


def test_parts_have_paths_placeholders_and_weights(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pen = {"weight": 3, "expect": [{"type": "contains", "path": "a", "value": "{{word}}"}]}
    ink = {"expect": [{"type": "contains", "value": "ink"}]}
    assert list(suite(pen, ink).run().to_pandas()["status"]) == ["passed", "failed", "failed"]
    assert list(suite(pen, ink, least=0.25).run().to_pandas()["status"]) == ["passed", "passed", "failed"]
    unwritten = {"expect": [{"type": "todo", "note": "Check the nib."}]}
    assert set(suite(pen, unwritten).run().to_pandas()["status"]) == {"error"}


@pytest.mark.parametrize("check", [{"type": "golden"}, {"type": "llm_judge", "criteria": "Is kind"}])
def test_a_part_needs_only_the_answer(check):
    with pytest.raises(SuiteError, match="needs more than the answer"):
        suite({"expect": [check]})
