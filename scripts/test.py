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
run("pytest", "--numprocesses", "auto", "--maxprocesses", 6, "--dist", "loadscope", *sys.argv[1:])
