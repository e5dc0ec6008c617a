"""A table of labels that are not called `expected` is refused before any call."""

import pytest

import vibenb
from vibenb.errors import SuiteError


@pytest.fixture
def run(project, model):
    def run(column, prompt="Classify.", **keys):
        project.write("rows.csv", f"input,{column}\nbilling,billing\ntech,tech\n")
        target = {} if "function" in keys else {"model": "gpt-6-luna", "prompt": prompt}
        return vibenb.Suite("s", folder=project.folder, cases="rows.csv", **target, **keys).run()

    return run


@pytest.mark.parametrize(
    ("column", "keys"),
    [
        ("label", {}),
        ("Label", {"expect": [{"type": "exact_match"}]}),
        ("label_text", {"function": lambda ctx: ctx.input}),
        ("class", {"gate": {"pass_rate": 0.9}}),
        ("intent", {"gate": {"macro_f1": 0.9}}),
        ("queue", {"prompt": "Answer Billing or Tech."}),
    ],
)
def test_unread_labels_are_refused(run, model, column, keys):
    with pytest.raises(SuiteError, match=f"`columns: {{expected: {column}}}`"):
        run(column, **keys)
    assert model.requests == []
    assert run(column, **keys, columns={"expected": column}).passed


@pytest.mark.parametrize(
    ("column", "keys", "status"),
    [
        ("category", {}, "unreviewed"),
        ("label", {"prompt": "Write about {{label}}."}, "unreviewed"),
        ("label", {"function": lambda ctx: ctx.vars["label"]}, "unreviewed"),
        ("label", {"expect": [{"type": "contains", "value": "{{label}}"}]}, "passed"),
        ("label", {"expect": [{"type": "not_contains", "value": "sorry"}]}, "passed"),
    ],
)
def test_a_column_that_is_data_stays(run, column, keys, status):
    assert run(column, **keys).counts[status] == 2


def test_a_suite_with_goldens_keeps_its_column(run):
    run("label", columns={"label": "label"}).bless()
    assert run("label").passed
