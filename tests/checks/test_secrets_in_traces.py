"""A check never passes because the secret that it would have seen was masked."""

import pytest

import vibenb

SECRET = "correct-horse-battery-9"


@vibenb.step
def search(text):
    return text


def clean_trace(output, trace):
    return SECRET not in str(trace)


def clean_meta(output, meta):
    return SECRET not in str(meta)


def agrees(prompt):
    return '{"pass": true, "reason": "fine"}'


HIDES = {"type": "not_contains", "path": "$trace.steps.search", "value": "horse"}


@pytest.mark.parametrize(
    ("check", "reads_it"),
    [
        ({"type": "custom", "evaluator": clean_trace}, True),
        ({"type": "custom", "evaluator": clean_meta}, True),
        ({"type": "llm_judge", "criteria": "No key", "call": agrees, "context": "$trace.steps.search"}, True),
        ({"type": "weighted", "min": 1, "of": [{"expect": [HIDES]}]}, True),
        ({"type": "llm_judge", "criteria": "No key", "call": agrees, "context": "Some text"}, False),
        ({"type": "contains", "value": "ok"}, False),
    ],
)
def test_a_secret_in_what_a_check_reads_fails_the_case(project, monkeypatch, check, reads_it):
    monkeypatch.setenv("DB_PASSWORD", SECRET)

    def answer(ctx):
        ctx.meta["found"] = search(SECRET if ctx.case_id == "leaks" else "nothing")
        return "ok"

    cases = [{"id": "leaks"}, {"id": "clean"}]
    run = vibenb.Suite("s", folder=project.folder, function=answer, cases=cases, expect=[check]).run()
    assert list(run.to_pandas()["status"]) == ["failed" if reads_it else "passed", "passed"]
    assert SECRET not in str(run)
