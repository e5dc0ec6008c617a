"""What `vibenb` exports: pinned, typed, and explained by examples that run."""

import doctest
import inspect
import json
import re

import pytest

import vibenb
from vibenb.spec.suite import SuiteSpec

NAMES = """Approval Compared Context Counts Diff Difference Edited Group History JudgeRates Label Run Suite
VibenbError diff history merge open_run step"""
MEMBERS = {
    f"{owner}.{name}": member
    for owner in ["Compared", "Context", "Diff", "Difference", "Group", "History", "Label", "Run", "Suite"]
    for name, member in vars(getattr(vibenb, owner)).items()
    if not name.startswith("_") and (inspect.isfunction(member) or isinstance(member, property))
}
PUBLIC = {name: getattr(vibenb, name) for name in vibenb.__all__} | MEMBERS


def extract(ctx):
    number, total = ctx.input.split()
    return {"number": number, "total": float(total)}


@pytest.fixture
def scope(project, model, monkeypatch):
    """`run` has one case that matches its golden and one that differs; `judged` has an llm_judge."""
    monkeypatch.chdir(project.folder)
    cases = [{"id": "march", "input": "A-7 118.50"}, {"id": "april", "input": "A-8 64"}]
    vibenb.Suite("totals", function=extract, cases=cases).run().bless()

    def rounded(ctx):
        ctx.vars.get("currency")
        return extract(ctx) | ({"total": 120.0} if ctx.case_id == "march" else {})

    suite = vibenb.Suite("totals", function=rounded, cases=cases)
    run = suite.run()
    model.respond = lambda request: json.dumps({"pass": True, "reason": "So."})
    expect = [{"type": "llm_judge", "criteria": "It adds up.", "model": "gpt-6-luna"}]
    judged = vibenb.Suite("judged", function=extract, cases=cases, expect=expect).run()
    return {"vibenb": vibenb, "Suite": vibenb.Suite, "suite": suite, "run": run, "judged": judged}


def test_the_public_names():
    assert vibenb.__all__ == NAMES.split()


@pytest.mark.parametrize("name", PUBLIC)
def test_each_has_an_example_that_runs(name, scope):
    test = doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__ or "", scope, name, None, None)
    assert test.examples
    assert doctest.DocTestRunner().run(test).failed == 0


def test_what_they_return_is_public_too():
    for name, member in PUBLIC.items():
        if not inspect.isclass(member):
            returned = getattr(member, "fget", member).__annotations__["return"]
            text = re.sub(r"(pd|alt|typing|collections.abc)\.\w+|~F", "", str(returned))
            assert set(re.findall(r"\b[A-Z]\w+", text)) <= {*vibenb.__all__, "None"}, name


def test_a_suites_keywords_are_those_of_its_model():
    parameters = inspect.signature(vibenb.Suite).parameters
    assert parameters.keys() - {"folder", "misspelt"} == SuiteSpec.model_fields.keys()
    assert all(each.annotation is not each.empty for each in parameters.values())
    with pytest.raises(vibenb.VibenbError, match="Did you mean `temperature`"):
        vibenb.Suite("s", model="gpt-6-luna", cases=[{"input": "x"}], temprature=0)
