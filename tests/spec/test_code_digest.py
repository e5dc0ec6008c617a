"""What changes the digest of a user's code, and what must not."""

import os
import sys

import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from vibenb.spec.user_code.digests import code_digest
from vibenb.spec.user_code.lookup import Lookup

APP = """\
import functools
import helper
from lib import deep

def answer(ctx):
    import late
    return f"{helper.f():>{3}} {deep.X} {late.X}"

class Bot:
    def __init__(self, prompt):
        self.prompt = prompt
    def __call__(self, ctx):
        return helper.f()

bot = Bot("one")
bound = functools.partial(answer)
"""
FILES = {
    "app.py": APP,
    "helper.py": "def f():\n    from lib.other import X\n    return X\n",
    "late.py": "X = 1\n",
    "unused.py": "X = 1\n",
    "lib/__init__.py": "X = 1\n",
    "lib/deep.py": "from .inner import X\n",
    "lib/inner.py": "X = 1\n",
    "lib/other.py": "X = 1\n",
}


@pytest.fixture(autouse=True)
def _own_imports(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    yield
    for name, module in list(sys.modules.items()):
        if str(tmp_path) in str(vars(module).get("__file__")):
            del sys.modules[name]


def of_files(folder, reference, edits=()):
    for name, text in (FILES | dict(edits)).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return code_digest(Lookup(folder, None, [])(reference))


@pytest.mark.parametrize("reference", ["app.py:answer", "app.py:bot", "app.py:bound", "app.py:Bot", "app.py"])
def test_every_file_that_the_code_may_run_counts_and_no_other(tmp_path, reference):
    before = of_files(tmp_path, reference)
    for name, text in FILES.items():
        changed = of_files(tmp_path, reference, {name: f"{text}Y = 2\n"}) != before
        assert changed == (name != "unused.py"), name


def test_place_comments_line_ends_and_the_version_of_python_do_not_count(tmp_path):
    windows = {name: f"# A note.\n\n{text}".replace("\n", "\r\n") for name, text in FILES.items()}
    assert of_files(tmp_path / "a", "app.py:answer") == of_files(tmp_path / "b", "app.py:answer", windows)
    assert of_files(tmp_path / "a", "app.py:answer") == "b0be13080f2343e97b42"


def kernel(*cells):
    shell = InteractiveShell(config=Config({"HistoryManager": {"enabled": False}}))
    for cell in cells:
        shell.run_cell(cell, store_history=True).raise_error()
    return shell.user_ns


EDITS = {
    "a prompt": ["P = 'ONE'", "def f(ctx): return P"],
    "a prompt's part": ["A = 'ONE'", "P = A + '!'", "def f(ctx): return P"],
    "examples": ["E = [{'q': 'ONE'}]", "def f(ctx): return [e for e in E]"],
    "a later setting": ["C = {}", "C['p'] = 'ONE'", "def f(ctx): return C"],
    "a helper": ["def g(): return 'ONE'", "def f(ctx): return (lambda: g())()"],
    "a table of tools": ["def g(): return 'ONE'", "T = {'g': g}", "def f(ctx): return T['g']()"],
    "a docstring": ["def g():\n    'ONE'", "def f(ctx): return g.__doc__"],
    "a default": ["P = 'ONE'", "def f(ctx, p=P): return p"],
    "a cached helper": ["import functools\n@functools.cache\ndef g(): return 'ONE'", "f = lambda ctx: g()"],
    "a closure": ["def make(p): return lambda ctx: p", "f = make('ONE')"],
    "a partial": ["import functools\ndef g(p, ctx): return p", "f = functools.partial(g, 'ONE')"],
    "a method": ["class B:\n    def go(self): return 'ONE'", "class C(B): pass", "f = lambda ctx: C().go()"],
    "an object": ["class B:\n    def __call__(self, ctx): return self.p", "f = B()", "f.p = 'ONE'"],
    "a model": [
        "import pydantic\nclass M(pydantic.BaseModel):\n    a: int = pydantic.Field(description='ONE')",
        "def f(ctx): return M.model_json_schema()",
    ],
    "a library's object": ["import string\nT = string.Template('ONE')", "def f(ctx): return T.substitute()"],
    "a library's method": ["import string\nT = string.Template('ONE')", "f = T.substitute"],
    "the start of a chat": ["H = ['ONE']", "def f(ctx): H.append(ctx)"],
    "a timed cell": ["%%time\ndef f(ctx): return 'ONE'"],
}


@pytest.mark.parametrize("cells", EDITS.values(), ids=EDITS)
def test_in_a_notebook_what_the_function_names_counts(cells):
    edited = [cell.replace("ONE", "TWO") for cell in cells]
    assert code_digest(kernel(*cells)["f"]) != code_digest(kernel(*edited)["f"])
    worked_on = kernel("other = 1", *edited, "print(other)", *[f"{cell}\n# Again." for cell in cells])
    assert code_digest(worked_on["f"]) == code_digest(kernel(*cells)["f"])


STATE = {
    "a counter": "n = 0\ndef f(ctx):\n    global n\n    n += 1",
    "a log": "log = []\ndef add(to, x): to.append(x)\ndef f(ctx): add(log, ctx)",
    "a tally": "seen = {'n': 0}\ndef f(ctx): seen['n'] += 1",
    "a lazy client": "c = None\ndef f(ctx):\n    global c\n    c = c or object()",
    "a closure": "def make(n):\n    def f(ctx):\n        nonlocal n\n        n += 1\n    return f\nf = make(0)",
    "an object": "class B:\n    def __init__(self): self.n = 0\n    def __call__(self, ctx): self.n += 1\nf = B()",
    "a default": "def f(ctx, seen=[]): seen.append(ctx)",
    "a key": "import os\nK = os.getenv('SOME_KEY')\nH = {'key': K}\ndef f(ctx): return H",
    "the time": "import time\nT = time.time()\ndef f(ctx): return T",
}


@pytest.mark.parametrize("cell", STATE.values(), ids=STATE)
def test_neither_what_a_run_changes_nor_the_machine_counts(cell, monkeypatch):
    before = code_digest(kernel(cell)["f"])
    monkeypatch.setenv("SOME_KEY", "abc")
    function = kernel(cell)["f"]
    function("x")
    assert code_digest(function) == before


def test_a_notebook_counts_the_modules_that_it_uses(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    for cell in ("import late\ndef f(ctx): return late.X", "def f(ctx):\n    import late"):
        digests = set()
        for text in ("X = 1", "X = 22"):
            (tmp_path / "late.py").write_text(text)
            sys.modules.pop("late", None)
            digests.add(code_digest(kernel(cell)["f"]))
        assert len(digests) == 2


@pytest.mark.parametrize("text", ["X = 'ONE'\ndef g(): return X", "def g(): return 'ONE'"])
def test_a_module_that_was_edited_but_not_reloaded_does_not_pass_for_the_new_code(
    tmp_path, monkeypatch, text
):
    monkeypatch.syspath_prepend(tmp_path)
    cell = "from late import g\ndef f(ctx): return g()"
    (tmp_path / "late.py").write_text(text)
    old = kernel(cell)["f"]
    (tmp_path / "late.py").write_text(text.replace("ONE", "THREE"))
    behind = code_digest(old)
    del sys.modules["late"]
    reloaded = code_digest(kernel(cell)["f"])
    os.utime(tmp_path / "late.py", (0, 0))
    assert behind != reloaded == code_digest(kernel(cell)["f"])
