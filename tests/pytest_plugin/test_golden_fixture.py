"""The `golden` fixture, in the real pytest."""

import json

import pytest

import vibenb
from tests.support.pytests import bless_commands, nbvibe, outcomes, pytest_in

TESTS = """
import contextlib, unittest
import pytest
from app import extract

ROWS = [{"text": "Wonka 5"}, {"text": "Umbrella 6"}]

def test_one(golden):
    assert extract("Acme 1") == golden

@pytest.mark.parametrize("text", ["Globex 2", "Initech 3"])
def test_loosely(text, golden):
    assert extract(text) == golden(rules={"total": {"absolute_tolerance": 2}})
    assert golden == len(text)

@pytest.mark.parametrize("row", ROWS)
def test_rows(row, golden):
    assert extract(row["text"])["vendor"] == golden

class TestNested:
    def test_within(self, golden):
        assert {"answer": extract("Hooli 4")} == {"answer": golden}

def test_not_asserted(golden):
    extract("Stark 7") == golden

@pytest.mark.anyio
@pytest.mark.parametrize("anyio_backend", ["asyncio"])
async def test_async(golden, anyio_backend):
    assert extract("Wayne 8")["vendor"] == golden

def test_wrong_never(golden):
    assert golden

def test_wrong_unequal(golden):
    with contextlib.suppress(Exception):
        assert "anything" != golden

@pytest.mark.parametrize("again", [1, 2])
def test_wrong_rule(golden, again):
    assert 1 == golden(rules={"lines[": {"ignore": True}})

def test_wrong_later(golden):
    assert 1 == golden
    raise ValueError("broken")

def test_wrong_secret(golden, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "sk-" + "Ab3" * 9)
    assert "sk-" + "Ab3" * 9 == golden
"""
APP = """
def extract(text):
    vendor, total = text.split()
    return {"vendor": vendor, "total": int(total)}
"""
ANYIO = ("-p", "anyio.pytest_plugin")


def failed(result):
    return {name for name, outcome in outcomes(result).items() if outcome != "passed"}


def test_from_no_golden_to_an_accepted_change(project):
    project.write("app.py", APP)
    project.write("tests/test_app.py", TESTS)
    project.write(
        "vibenb.yaml", "tests: [{id: s, function: 'builtins:bool', cases: [{id: a, expected: true}]}]"
    )

    blessed = pytest_in(project, *ANYIO, "--vibenb-bless", code=1)
    assert failed(blessed) == {name for name in outcomes(blessed) if "wrong" in name}
    assert len(failed(blessed)) == 6
    assert "compares nothing" in blessed.out
    assert "`!= golden`" in blessed.out
    assert "Blessed 10 cases" in blessed.out
    stored = project.files()
    assert not any(b"Ab3Ab3" in content for content in stored.values())
    goldens = {name: json.loads(content) for name, content in stored.items() if "/goldens/" in name}
    names = " ".join([*goldens, *(golden["case"] for golden in goldens.values())]).lower()
    assert not any(word in names for word in ("globex", "initech", "wonka", "wrong"))

    nbvibe(project, "run", code=0)
    nbvibe(project, "prune", "--yes", code=0)
    assert project.files(".vibenb/goldens").keys() == goldens.keys()

    project.write("app.py", APP.replace("int(total)", "int(total) + 1"))
    project.write("tests/test_app.py", TESTS.replace("ROWS = [", 'ROWS = [{"text": "Soylent 9"}, '))
    changed = pytest_in(project, *ANYIO, "-k", "not wrong", code=1)
    assert failed(changed) == {"test_one", "test_rows[row0]", "test_within", "test_not_asserted"}
    assert "total: 1 -> 2" in changed.out
    assert "No golden yet" in changed.out
    run = vibenb.open_run(folder=project.folder)
    assert run.counts == {"passed": 7, "failed": 3, "unreviewed": 1}

    first, *others = bless_commands(changed)
    project.write("tests/test_app.py", TESTS.replace("Acme 1", "Acme 100"))
    with pytest.raises(vibenb.VibenbError, match=r"tests/test_app\.py was edited since"):
        nbvibe(project, *first, code=0)
    project.write("tests/test_app.py", TESTS.replace("ROWS = [", 'ROWS = [{"text": "Soylent 9"}, '))
    for command in (first, *others):
        nbvibe(project, *command, code=0)
    assert project.golden("tests.test_app", "test_one") == {"vendor": "Acme", "total": 2}
    assert vibenb.open_run(folder=project.folder).passed


def test_other_tests_load_nothing_and_leave_nothing(project):
    project.write(
        "test_own.py",
        """
        import sys, pytest

        @pytest.fixture
        def golden():
            return 1

        def test_own_fixture(golden):
            assert {name for name in sys.modules if name.startswith("vibenb")} == {"vibenb", "vibenb.pytest_plugin"}
        """,
    )
    pytest_in(project, code=0)
    assert not (project.folder / ".vibenb").exists()


def test_a_comparison_that_is_no_longer_made_fails_until_its_golden_is_removed(project):
    project.write("lines.txt", "a b c")
    project.write(
        "test_loop.py",
        """
        import pathlib, pytest

        @pytest.mark.xfail("sys.platform == 'none'", reason="It does not hold here.")
        def test_lines(golden):
            for line in pathlib.Path("lines.txt").read_text().split():
                assert line == golden
        """,
    )
    pytest_in(project, "--vibenb-bless", code=0)
    project.write("lines.txt", "a")
    assert "lines.txt was edited since" in project.cli("bless", "test_lines", code=2).err
    assert "no longer makes it" in pytest_in(project, code=1).out
    assert vibenb.open_run(folder=project.folder).counts == {"passed": 1, "error": 1}
    assert "test_lines-2, test_lines-3" in pytest_in(project, "--vibenb-bless", code=0).out
    assert len(project.files(".vibenb/goldens")) == 1
    nbvibe(project, "undo", code=0)
    assert len(project.files(".vibenb/goldens")) == 3


def test_a_run_whose_test_stopped_before_a_comparison_does_not_turn_green(project):
    source = """
        import os, pytest

        def test_two(golden):
            assert os.environ["WORD"] == golden
            if os.environ.get("SKIP"):
                pytest.skip("No database.")
            assert os.environ["WORD"] * 2 == golden
    """
    project.write("test_two.py", source)
    project.env["WORD"] = "old"
    pytest_in(project, "--vibenb-bless", code=0)
    project.env["WORD"] = "new"
    assert "before 1 later comparison" in pytest_in(project, code=1).out
    project.cli("bless", "--all", code=0)
    assert vibenb.open_run(folder=project.folder).counts == {"passed": 1, "error": 1}
    project.env["SKIP"] = "1"
    pytest_in(project, code=0)
    assert "xfail" not in project.cli("report").out
