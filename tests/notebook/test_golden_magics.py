"""`%vibecheck status`, `changes` and `sweep`, in a real kernel."""

import nbformat
from nbclient import NotebookClient

SETUP = """
%load_ext vibenb
import asyncio
loop, unit = asyncio.get_running_loop(), "kg"
async def weigh(ctx):
    assert asyncio.get_running_loop() is loop
    return {"unit": ctx.vars.get("unit", unit)}
"""
SUITE = """
%%vibecheck scale --out run
function: weigh
cases: [{id: a}, {id: b}, {id: "<i>c</i>"}]
"""
NOTE = """
import subprocess, sys, pathlib
nbvibe = pathlib.Path(sys.executable).with_name("nbvibe")
subprocess.run([nbvibe, "changes", "add", "b", "--note", "<script>pounds</script>"], check=True)
"""


def test_the_line_magics_sweep_with_the_kernels_code_and_show_stored_state(project):
    cells = {
        "setup": SETUP,
        "too early": "%vibecheck sweep",
        "suite": SUITE,
        "no goldens": "%vibecheck sweep",
        "bless": "run.bless('a'); run.bless('b'); unit = 'g'",
        "variant": SUITE.replace("--out run", "--variant stone") + "variables: {unit: st}",
        "its sweep": "%vibecheck sweep --variant stone --out stone",
        "sweep": "%vibecheck sweep --out redefined",
        "units": "print(stone.output('a'), redefined.output('a'))",
        "siblings": "%vibecheck sweep scale -v unit=lb --case a --out siblings",
        "counts": "print(redefined.counts, siblings.counts, siblings.output('b'))",
        "status": "%vibecheck status",
        "note": NOTE,
        "changes": "%vibecheck changes",
        "change": "%vibecheck changes show 2",
    }
    notebook = nbformat.read(project.notebook("scale.ipynb", *cells.values()), 4)
    NotebookClient(notebook, allow_errors=True, resources={"metadata": {"path": project.folder}}).execute()
    shown = {name: cell.outputs[0] for name, cell in zip(cells, notebook.cells, strict=True) if cell.outputs}

    assert "Run the suite's cell" in shown["too early"].evalue
    assert "nothing to sweep" in shown["no goldens"].evalue
    swept = notebook.cells[list(cells).index("sweep")].outputs
    assert any("application/vnd.jupyter.widget-view+json" in output.data for output in swept)
    assert shown["counts"].text == "{'failed': 2} {'failed': 1} {'unit': 'lb'}\n"
    assert shown["units"].text == "{'unit': 'st'} {'unit': 'g'}\n"
    assert "3 cases to review" in shown["status"].data["text/plain"]
    assert "&lt;i&gt;c&lt;/i&gt;" in shown["status"].data["text/html"]
    assert "&lt;script&gt;pounds" in shown["changes"].data["text/html"]
    assert '~ unit: "kg" -> "lb"' in shown["change"].data["text/plain"]
