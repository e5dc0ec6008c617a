import subprocess

import pytest
from IPython.core.inputtransformer2 import TransformerManager

from vibenb.actions.project.project import Project
from vibenb.spec.definition import read_notebook
from vibenb.spec.discovery.discover import survey
from vibenb.spec.discovery.magic_line import parse_line, split_cell
from vibenb.spec.discovery.notebooks import cells_to_run

BODY = "model: m\ncases: [{input: a}]\n"


def discover(paths, root):
    return Project(root, paths).suites()


def magic(line, body=BODY):
    return f"%%vibecheck {line}\n{body}"


def test_only_the_projects_own_suites_are_found(tmp_path, write, notebook):
    subprocess.run(["git", "init", "-q"], check=True)
    write(".gitignore", "scratch/\n")
    write("env/pyvenv.cfg", "")
    write("sub/vibenb.yaml", "tests: [{id: file, function: 'job.py:f'}]")
    write("broken.ipynb", "{ no magic here")
    notebook("a.ipynb", magic("kept"), magic("kept --variant terse"), (magic("skipped"), "skip-vibecheck"))
    for folder in ("scratch", "env/lib", ".ipynb_checkpoints", "node_modules"):
        notebook(f"{folder}/a.ipynb", magic("hidden"))
    assert [each.id for each in discover([], tmp_path)] == ["kept", "file"]
    assert [each.id for each in discover([tmp_path / "scratch"], tmp_path)] == ["hidden"]
    assert [each.variant for each in read_notebook(tmp_path / "a.ipynb")] == [None, "terse"]
    assert len(discover([tmp_path, tmp_path / "a.ipynb"], tmp_path)) == 2


def test_nothing_found_is_an_error(tmp_path, notebook, refusal):
    assert "No suite found" in refusal(discover, [], tmp_path)
    assert "does not exist" in refusal(discover, [tmp_path / "gone.yaml"], tmp_path)
    paths = [notebook("a.ipynb", magic("a")), notebook("b.ipynb", "x = 1")]
    assert "b.ipynb holds no suite" in refusal(discover, paths, tmp_path)


@pytest.mark.parametrize(
    "magic", ["%vibecheck", "%%vibechek", "%% vibecheck", "%%VibeCheck", "%%vibenb", "%%vibecheck:"]
)
def test_a_mistyped_magic_does_not_drop_its_suite(tmp_path, notebook, refusal, magic):
    body = "model: m\ncases: [{input: a}]"
    notebook("good.ipynb", f"%%vibecheck good\n{body}", "%vibecheck status", f"%%writefile a.yaml\n{body}")
    notebook("text.ipynb", f'cell = """\n%%vibecheck a\n{body}"""', f"%%markdown\n%%vibecheck b\n{body}")
    assert len(discover([], tmp_path)) == 1
    notebook("slip.ipynb", f"import os\n%%vibecheck other\n{body}")
    assert "must be the first line of its cell" in refusal(discover, [], tmp_path)
    notebook("slip.ipynb", f"# Mine\n{magic} other\n{body}")
    assert refusal(discover, [], tmp_path).endswith(
        f"slip.ipynb, cell 1: this suite would never run. Start the cell with %%vibecheck, in place of `{magic}`."
    )


def test_a_duplicate_id_names_both_places(tmp_path, notebook, refusal):
    notebook("a.ipynb", "x = 1", magic("same"))
    notebook("b.ipynb", magic("same"))
    assert "a.ipynb, cell 2, line 2 and in b.ipynb, cell 1, line 2" in refusal(discover, [], tmp_path)


def test_a_survey_keeps_what_it_can_read(tmp_path, write, notebook, refusal):
    notebook("a.ipynb", magic("good"), "\n" + magic("bad", BODY + "promt: x"), "# note\n" + magic("buried"))
    write("b.ipynb", '{"cells": [\n<<<<<<< HEAD\n"%%vibecheck a"\n=======\n>>>>>>> b\n')
    write("c.ipynb", '{"cells": ["%%vibecheck')
    found, problems = survey([], tmp_path)
    assert [each.id for each in found] == ["good"]
    assert [problem.split(":")[0] for problem in problems[:3]] == [
        "a.ipynb, cell 2, line 5",
        "a.ipynb, cell 3",
        "b.ipynb, line 2",
    ]
    assert "c.ipynb is not a readable notebook" in refusal(discover, [], tmp_path)


@pytest.mark.parametrize(
    ("code", "extra", "needed"),
    [
        ("import os\nx = os.environ['HOME'] == os.environ.get('USER')", "function: job.py:f", False),
        ("os.environ['OPENAI_API_KEY'] = getpass()\n# %env OPENAI_BASE_URL=x", "", False),
        ("if 'X' not in os.environ: pass\n%load_ext vibenb", "", False),
        ("os.environ['OPENAI_BASE_URL'] = url", "", True),
        ("os.environ[name] = url", "", True),
        ("os.environ.update(settings)", "", True),
        ("%env HTTPS_PROXY=x", "", True),
        ("load_dotenv()", "", True),
        ("from local import settings", "", True),
        ("sys.path.append('..')", "function: 'pack.job:f'", True),
        ("", "function: extract", True),
        ("", "expect: [{type: golden, schema: Invoice}]", True),
        ("", "expect: [{type: custom, evaluator: ./check.py}]", False),
    ],
)
def test_when_the_kernel_is_needed(write, notebook, code, extra, needed):
    write("local/settings.py", "import os\nos.environ['ANTHROPIC_BASE_URL'] = 'x'")
    assert read_notebook(notebook("a.ipynb", code, magic("a", BODY + extra)))[0].needs_kernel is needed


def test_ci_runs_setup_cells_or_else_all_but_the_skipped(notebook):
    cells = ["a", ("b", "skip-vibecheck"), magic("other"), magic("chosen"), "after"]
    assert [index for index, _ in cells_to_run(notebook("a.ipynb", *cells), [3])] == [0, 3]
    tagged = notebook("b.ipynb", ("c", "vibecheck-setup"), *cells)
    assert [index for index, _ in cells_to_run(tagged, [4])] == [0, 4]


@pytest.mark.parametrize(
    "source", ["%%vibecheck a -v x=1\nk: v", "\n \n  %%vibecheck a\n  k: |\n    t\n\n", "%%vibecheck"]
)
def test_a_cell_is_split_as_ipython_splits_it(source):
    line, body, _ = split_cell(source)
    assert (
        TransformerManager().transform_cell(source)
        == f"get_ipython().run_cell_magic('vibecheck', {line!r}, {body!r})\n"
    )


def test_other_cells_are_not_suites():
    assert [split_cell(source) for source in ("%vibecheck review", "%%vibecheck?", "%%vibechecks a")] == [
        None
    ] * 3


def test_the_lines_options():
    line = parse_line(r'a -v p="x=1 #2" --var d=C:\t --runs auto --case b --targets m,n --fresh --yes # note')
    assert (line.suite, line.variables, line.runs) == ("a", {"p": "x=1 #2", "d": r"C:\t"}, "auto")
    assert (line.cases, line.targets, line.fresh, line.yes) == (("b",), ("m", "n"), True, True)
    assert parse_line(f"a --yes {line.ignored_options}") == line


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("", "needs a suite id"),
        ("a --run 3", "Did you mean `--runs`?"),
        ("a --runs 0", "whole number"),
        ("a -v tone", "KEY=VALUE"),
        ("a --out 1x", "Python variable"),
        ("a b", "one suite id"),
        ("a --case", "expected one argument"),
        ("a -v 'x=1", "not closed"),
    ],
)
def test_a_bad_line_is_explained(refusal, line, words):
    assert words in refusal(parse_line, line)
