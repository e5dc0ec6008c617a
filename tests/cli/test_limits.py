"""Input past a stated limit is refused by a process that has little memory and time."""

import os
import resource
import sys

import openpyxl
import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs resource limits")
ALIASES = "".join(f", a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 10)}]" for n in range(1, 12))


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("cases_file: huge.csv", "more than the limit of 512 MB"),
        ("cases_file: wide.xlsx", "more than 50,000,000 cells"),
        ("cases_file: deep.json", "nested too deeply"),
        (f"cases: {'[' * 5000}{']' * 5000}", "64 levels"),
        (f"cases: [{{input: a}}], variables: {{a0: &a0 [x]{ALIASES}}}", "aliases expand to more than"),
        (
            "cases: [{input: a}], expect: [{type: regex, value: '((a{1000}){1000}){1000}'}]",
            "repeats more than",
        ),
    ],
    ids=["size", "cells", "json-nesting", "yaml-nesting", "aliases", "pattern"],
)
def test_a_suite_past_a_limit_is_refused_before_any_call(project, model, keys, message):
    os.truncate(project.write("huge.csv", "input"), 3 << 30)
    project.write("deep.json", "[" * 100_000)
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1000000"] = "input", "stray"
    book.save(project.folder / "wide.xlsx")
    project.write("vibenb.yaml", f"tests: [{{id: s, model: gpt-4o, {keys}}}]")
    said = project.cli("run", code=2, preexec_fn=capped).err
    assert message in said and said.count("\n") == 1
    assert not model.requests
