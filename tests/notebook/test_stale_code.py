"""A live kernel never judges code from before an edit."""

import subprocess
import sys

import pytest

from tests.support.kernel import Kernel

SUITE = (
    "%%vibecheck s --out run\nfunction: f\ncases: [{id: a, input: x}]\nexpect: [{type: contains, value: v}]"
)
HELPER = """\
import os
import inner
TEXT = 'v1'
WORDS = {'x': 'v1'}
def g(x): return WORDS[x]
def deep(x, default='v'): return default + inner.number()
def plain(x):
    return os.fspath('v1')
class Bot:
    def ask(self): return plain(0)
"""
CELLS = {
    "from helper import g\ndef f(ctx): return g(ctx.input)": "helper.py",
    "import helper\ndef f(ctx): return helper.plain(0)": "helper.py",
    "from helper import TEXT\nPROMPT = TEXT + ''\ndef f(ctx): return PROMPT": "helper.py",
    "from helper import Bot\nbot = Bot()\ndef f(ctx): return bot.ask()": "helper.py",
    "from helper import deep\ndef f(ctx): return deep(0)": "inner.py",
}


@pytest.fixture
def kernel(project):
    project.write("helper.py", HELPER)
    project.write("inner.py", "def number(): return '1'")
    with Kernel(project.folder, project.env) as kernel:
        kernel.run("%load_ext vibenb")
        yield kernel


def answer(kernel):
    kernel.run(SUITE)
    return kernel.run("print(run.output('a'))").printed.strip()


def edit(project, name, old, new):
    project.write(name, (project.folder / name).read_text().replace(old, new))


def test_an_edited_helper_is_refused_until_its_cell_has_run_again(project, kernel):
    numbers = {"helper.py": 1, "inner.py": 1}
    for cell, name in CELLS.items():
        kernel.run(cell)
        assert answer(kernel) == f"v{numbers[name]}"
        edit(project, name, str(numbers[name]), str(numbers[name] + 1))
        numbers[name] += 1
        kernel.run(cell)
        for _ in range(2):
            assert f"still holds {name}" in kernel.run(SUITE, "error").error, cell
        kernel.run(cell)
        assert answer(kernel) == f"v{numbers[name]}", cell

    edit(project, "helper.py", "import os", "# A note.\nimport os")
    kernel.run("import helper\nhelper.TEXT = 'v patched'\ndef f(ctx): return helper.TEXT")
    assert answer(kernel) == "v patched"
    kernel.run("def f(ctx):\n    import inner\n    return 'v' + inner.number()")
    edit(project, "inner.py", "2", "3")
    assert answer(kernel) == "v3"


def test_reloading_by_hand_or_by_autoreload_is_enough(project, kernel):
    kernel.run("import helper, importlib\ndef f(ctx): return helper.plain(0)")
    edit(project, "helper.py", "v1", "v2")
    # Python takes its old bytecode for a file that has the same size and was written in the same second.
    edit(project, "helper.py", "import os", "import os  # Longer now.")
    kernel.run("importlib.reload(helper)")
    assert answer(kernel) == "v2"

    kernel.run("%load_ext autoreload\n%autoreload 2")
    kernel.run("from helper import Bot, g\nbot = Bot()\ndef f(ctx): return bot.ask() + g('x')")
    edit(
        project,
        "helper.py",
        "    return os.fspath('v2')",
        "    if x:\n        x += 1\n    return os.fspath('v3')",
    )
    assert answer(kernel) == "v3v2"
    edit(project, "helper.py", "def deep", "def renamed")
    edit(project, "helper.py", "'x': 'v2'", "'x': 'v4'")
    assert answer(kernel) == "v3v4"


def test_a_script_runs_what_it_imported_and_patched(project):
    script = """
        import pathlib, vibenb
        pathlib.Path("made.py").write_text("TEXT = 'one'\\ndef f(ctx): return TEXT")
        import made
        made.TEXT = "two"
        assert vibenb.Suite("s", function=made.f, cases=[{"input": "x", "expected": "two"}]).run().passed
    """
    subprocess.run([sys.executable, project.write("script.py", script)], cwd=project.folder, check=True)
