"""What the ordinary cells of a notebook do under `nbvibe run`."""

import pytest

from tests.support.kernel import Kernel

SUITE = "%%vibecheck s\nfunction: f\ncases: [{id: a, input: x}]\nexpect: [{type: contains, value: ok}]"
DEFINE = "def f(ctx): return 'ok'"
CELLS = {
    "%run build.py": "ValueError: no index",
    "%%capture\nraise ValueError('no index')": "ValueError: no index",
}


@pytest.mark.parametrize(("cell", "said"), CELLS.items())
def test_a_failure_that_a_cell_only_shows_leaves_the_run_incomplete(project, cell, said):
    project.write("build.py", "raise ValueError('no index')")
    project.notebook("n.ipynb", DEFINE, cell, SUITE)
    assert f"cell 2 raised {said}" in project.cli("run", code=3).text


def test_a_dry_run_says_that_the_other_cells_ran_and_a_commands_exit_code_is_no_error(project):
    project.notebook("n.ipynb", DEFINE, "!echo some | grep nothing", SUITE)
    said = project.cli("run", "--dry-run", code=0).out
    assert "The other cells of n.ipynb ran" in said
    assert "Nothing was called" not in said


def test_what_a_live_kernel_recorded_replays_on_todays_code(project):
    project.write("helper.py", "def tidy(text): return text.strip()")
    cells = [
        "import dataclasses, os, time\nimport helper\n%load_ext vibenb",
        "PROMPT = 'ok, '\nSTARTED, calls = time.time(), []",
        "@dataclasses.dataclass\nclass Reply:\n    text: str",
        "def f(ctx):\n    calls.append(STARTED)\n    return Reply(helper.tidy(PROMPT + ctx.input)).text",
    ]
    with Kernel(project.folder, project.env) as kernel:
        for cell in ("PROMPT = 'a draft'", *cells, SUITE, *cells[2:], SUITE.replace(" s\n", " s --record\n")):
            assert kernel.finish(kernel.start(cell)).status == "ok"
    project.notebook("n.ipynb", *cells, SUITE)
    project.cli("run", "--replay", code=0)
    project.notebook("n.ipynb", *(cell.replace("ok, ", "no, ") for cell in cells), SUITE)
    project.cli("run", "--replay", code=1)
