"""An environment that has vibenb from its built wheel, and everything else from the one that runs the tests."""

import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]


class Installed:
    def __init__(self, folder):
        self.prefix = folder / "venv"
        self.python = self.prefix / "bin" / "python"
        uv = [sys.executable, "-m", "uv", "--quiet", "--offline", "--no-cache"]
        build = ["build", "--no-build-isolation", "--python", sys.executable, "--out-dir", folder, CHECKOUT]
        subprocess.run([*uv, *build], check=True)  # The sdist, and the wheel from that.
        [self.wheel], [self.sdist] = folder.glob("*.whl"), folder.glob("*.tar.gz")
        venv.create(self.prefix, symlinks=True)
        subprocess.run([*uv, "pip", "install", "--no-deps", "--python", self.python, self.wheel], check=True)

        # A folder named this way has its own .pth files ignored, and with them the editable install.
        [packages] = self.prefix.glob("lib/*/site-packages")
        (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
        ours, theirs = self.prefix / "share" / "jupyter", Path(sys.prefix, "share", "jupyter")
        for name in ("lab", "labextensions/anywidget", "labextensions/@jupyter-widgets"):
            (ours / name).symlink_to(theirs / name)
        self.env = {"PYTHONSAFEPATH": "1", "PYTHONPATH": "", "JUPYTER_PREFER_ENV_PATH": "1"}
        """Keeps the checkout out, where it is the working folder."""
