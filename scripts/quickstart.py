"""Open the quickstart notebook in JupyterLab. Further arguments go to JupyterLab."""

import contextlib
import sys

from environment import ROOT, install, run

install()
with contextlib.suppress(KeyboardInterrupt):
    run("jupyter", "lab", "quickstart.ipynb", *sys.argv[1:], cwd=ROOT / "example_notebooks")
