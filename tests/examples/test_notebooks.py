"""Run All in each example, with no key and no model, gives what its saved outputs and its text say."""

import json
import os
import re
import sys
from pathlib import Path

import pytest

from tests.examples import manual, notebooks
from tests.support.kernel import Kernel
from vibenb.actions.project.project import Project

SUMMARY = re.compile(r"(?:\d+ \w+, )*\d+ \w+ of \d+")
SHOWN = {
    "quickstart.ipynb": ["invoices: 12 passed of 12"],
    "golden_review.ipynb": [
        "`currency`: `$` -> `USD` in 200 cases",
        "`lines` moved in",
        "`tax` changed by -0.01 to +0.01 in",
        "`zip` changed by dropped text in 3 cases",
        "197 passed, 3 failed of 200",
    ],
    "prompt_iteration.ipynb": ["Truncated", "7 passed, 5 failed of 12", "The difference is real"],
    "model_comparison.ipynb": [
        "10 passed, 2 failed of 12",
        "11 passed, 1 failed of 12",
        "Noise could explain",
    ],
    "labelled_set.ipynb": ["Gate failed", "recall.billing is", "Gate passed", "The difference is real"],
    "agent.ipynb": [
        "3 unreviewed of 3",
        "same until tool get_order",
        "Against its recording",
        "3 passed of 3",
    ],
    "scans.ipynb": ["3 passed of 3", "2 passed, 1 failed of 3", "810.00"],
    "history.ipynb": ["9 runs", "+Be friendly", "→ llamacpp:SmolLM2-135M-Instruct"],
}


@pytest.fixture
def examples(project, model):
    """The recorded models' address leads to a server that must hear nothing."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    project.env |= {"LLAMACPP_BASE_URL": model.url, "PATH": path}
    yield notebooks.clone(project)
    assert model.requests == []
    assert project.git("status", "--short") == ""


@pytest.mark.parametrize("name", notebooks.NAMES)
def test_run_all(name, project, examples):
    shown = ""
    with Kernel(examples, project.env) as kernel:
        for cell in notebooks.read(examples / name).cells:
            if cell.cell_type == "code":
                executed = kernel.run(cell.source)
                saved = "".join(each.get("text") or each.data["text/plain"] for each in cell.outputs)
                assert SUMMARY.findall(executed.printed)[-1:] == SUMMARY.findall(saved)[-1:], cell.source
                shown += executed.printed + executed.html
    assert [text for text in SHOWN[name] if text not in shown] == []


def test_a_bare_run_in_the_repository_takes_only_the_quickstart(project, examples):
    assert Project(manual.ROOT).suite_ids == ["invoices"]
    assert Project(manual.ROOT).survey[1] == []
    report = project.cli("run", "-o", "json", code=0).json
    assert [suite["testId"] for suite in report["results"]] == ["invoices"]


@pytest.mark.parametrize("name", notebooks.NAMES)
def test_saved_notebooks_read_without_a_kernel(name):
    notebook = notebooks.read(notebooks.EXAMPLES / name)
    assert any(cell.get("outputs") for cell in notebook.cells)
    assert not re.search(r"jupyter\.widget|/(home|Users|tmp)/", json.dumps(notebook))
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            assert manual.broken_links(cell.source, notebooks.EXAMPLES / name) == []
