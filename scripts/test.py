"""Run every test, those in a browser too. Further arguments go to pytest."""

import os
import platform
import shutil
import sys

from environment import install, run


def install_chromium() -> None:
    if shutil.which("chromium"):
        return
    if sys.platform == "linux" and platform.freedesktop_os_release()["ID"] == "debian" and os.geteuid() == 0:
        run("apt-get", "update", "-qq")
        run("apt-get", "install", "-y", "-qq", "chromium")
    else:
        run("playwright", "install", "--with-deps", "chromium")


install("test")
install_chromium()
# One more than the cores, since many tests wait for a browser or kernel.
workers = min((os.cpu_count() or 1) + 1, 6)
# In the order of their paths, so that each worker starts a browser once for a folder.
run("pytest", "--numprocesses", workers, "--dist", "loadscope", "--no-loadscope-reorder", *sys.argv[1:])
