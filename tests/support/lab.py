"""Real JupyterLab in real Chromium. Its fixtures are imported by a conftest.

`lab` is one server for the session, and `tab` one loaded page of it. `home` is a fresh project under its root.
"""

import contextlib
import itertools
import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from urllib.parse import urlsplit

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.project import Scratch

PATIENCE = 30_000
expect.set_options(timeout=PATIENCE)
_numbers = itertools.count(1)


class Lab:
    """A Jupyter server on loopback with folders of its own. It serves Lab and Notebook 7."""

    def __init__(self, folder, *, extension=False, env=None, arguments=(), python=sys.executable):
        self.root, self.token = folder / "root", secrets.token_hex(16)
        self.root.mkdir(parents=True, exist_ok=True)
        self._folder, self._extension = folder, extension
        self._env, self._arguments, self._python = env or {}, arguments, python

    def __enter__(self):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}"
        self.http = httpx.Client(
            base_url=self.url, headers={"Authorization": f"token {self.token}"}, timeout=30
        )
        names = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"]
        names += ["JUPYTERLAB_SETTINGS_DIR", "JUPYTERLAB_WORKSPACES_DIR"]
        env = os.environ | {name: str(self._folder / name.lower()) for name in names} | self._env
        self._configure(Scratch(self._folder))
        command = [
            *(
                self._python,
                "-m",
                "jupyterlab",
                "--no-browser",
                "--allow-root",
                "--ip=127.0.0.1",
                f"--port={port}",
            ),
            f"--ServerApp.root_dir={self.root}",
            "--ServerApp.port_retries=0",
            f"--IdentityProvider.token={self.token}",
            "--LabApp.expose_app_in_browser=True",
            "--JupyterNotebookApp.expose_app_in_browser=True",
            "--LabApp.news_url=None",
            "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
            "--LabApp.extension_manager=readonly",
            "--LanguageServerManager.autodetect=False",
            *self._arguments,
        ]
        log = self._folder / "server.log"
        with log.open("w") as file:
            self._process = subprocess.Popen(
                command, env=env, stdin=subprocess.DEVNULL, stdout=file, stderr=file
            )
        announced = self._folder / "jupyter_runtime_dir" / f"jpserver-{self._process.pid}.json"
        while self._process.poll() is None:  # Until it is announced, the port may be another server's.
            with contextlib.suppress(httpx.TransportError):
                if announced.exists() and self.http.get("/api/status").is_success:
                    return self
            time.sleep(0.1)
        raise RuntimeError(log.read_text())

    def __exit__(self, *exception):
        self.http.close()
        self._process.terminate()
        try:
            self._process.wait(20)
        finally:
            self._process.kill()

    def project(self, name=None):
        """A project of its own under the server's root."""
        folder = self.root / (name or f"project-{next(_numbers)}")
        (folder / ".git").mkdir(parents=True)
        return Scratch(folder)

    def stop_kernels(self):
        for session in self.http.get("/api/sessions").json():
            self.http.delete(f"/api/sessions/{session['id']}")

    def _configure(self, folders):
        disabled = {"@jupyterlab/apputils-extension:announcements": True, "vibenb": not self._extension}
        folders.write(
            "jupyter_config_dir/labconfig/page_config.json", json.dumps({"disabledExtensions": disabled})
        )


@contextlib.contextmanager
def chromium():
    """The one on PATH, else Playwright's own."""
    found = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=found)
        yield launched
        launched.close()


class Tab:
    """A page that may reach nothing but loopback. `page` is Playwright's."""

    def __init__(self, browser, lab=None, **options):
        self.lab, self.strays = lab, []
        self.context = browser.new_context(**{"viewport": {"width": 1400, "height": 1000}} | options)
        self.context.set_default_timeout(PATIENCE)
        self.context.route(lambda url: urlsplit(url).hostname not in ("127.0.0.1", None), self._refuse)
        self.page = self.context.new_page()
        self.errors = []
        self.page.on("pageerror", lambda error: self.errors.append(error.stack or ""))

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.context.close()
        assert not self.strays, f"The page reached for the network: {self.strays}"

    def _refuse(self, route):
        self.strays.append(route.request.url)
        route.abort()

    def load(self, path="lab"):
        """Load Lab with an empty workspace or, given `notebooks/PATH`, Notebook 7."""
        self.page.goto(f"{self.lab.url}/{path}?{'reset&' * (path == 'lab')}token={self.lab.token}")
        self.page.wait_for_function("window.jupyterapp?.restored.then(() => true)")
        self.page.locator("#jupyterlab-splash").wait_for(state="detached")
        return self

    def command(self, name, **arguments):
        self.page.evaluate("async ([n, a]) => { await jupyterapp.commands.execute(n, a) }", [name, arguments])

    def open(self, path, *, kernel=True):
        """Open a notebook and wait until its kernel is ready."""
        preference = {} if kernel else {"kernelPreference": {"shouldStart": False, "canStart": False}}
        self.command("docmanager:open", path=path.relative_to(self.lab.root).as_posix(), **preference)
        self.page.evaluate("async () => { await jupyterapp.shell.currentWidget.context.ready }")
        if kernel:
            self.wait_for_kernel()

    def wait_for_kernel(self):
        self.page.wait_for_function("""() => {
            const kernel = jupyterapp.shell.currentWidget?.sessionContext?.session?.kernel
            return kernel?.connectionStatus === "connected" && kernel.status === "idle"
        }""")

    def run_all(self):
        self.command("notebook:run-all-cells")

    def run(self, index, source=None, *, wait=True):
        """Run one cell, from 0, after replacing its source if one is given."""
        script = """async ([index, source, wait]) => {
            const notebook = jupyterapp.shell.currentWidget.content
            notebook.activeCellIndex = index
            notebook.deselectAll()
            if (source !== null) notebook.activeCell.model.sharedModel.setSource(source)
            const done = jupyterapp.commands.execute("notebook:run-cell")
            if (wait) await done
        }"""
        self.page.evaluate(script, [index, source, wait])

    def cell(self, index):
        return self.page.locator(".jp-NotebookPanel:not(.lm-mod-hidden) .jp-Cell").nth(index)

    def save(self):
        self.page.evaluate("async () => { await jupyterapp.shell.currentWidget.context.save() }")

    def close_all(self):
        """Close every document without saving it."""
        self.page.evaluate(
            "() => { for (const each of [...jupyterapp.shell.widgets('main')]) each.dispose() }"
        )

    def theme(self, name):
        """`Light` or `Dark`."""
        self.command("apputils:change-theme", theme=f"JupyterLab {name}")
        self.page.locator(f'body[data-jp-theme-name="JupyterLab {name}"]').wait_for(state="attached")
        self.page.locator("#jupyterlab-splash").wait_for(state="detached")


@pytest.fixture(scope="package")
def browser():
    """Playwright leaves a loop running in this thread, so it must end with its folder. That needs an `__init__.py`."""
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="session")
def lab(tmp_path_factory, _no_vendor):
    """Without our Lab extension, which the widget must not need."""
    with Lab(tmp_path_factory.mktemp("lab")) as server:
        yield server


@pytest.fixture(scope="package")
def lab_tab(browser, lab):
    with Tab(browser, lab) as opened:
        yield opened.load()


@pytest.fixture
def tab(lab_tab):
    yield lab_tab
    lab_tab.close_all()
    lab_tab.lab.stop_kernels()
    strays, lab_tab.strays[:] = [*lab_tab.strays], []
    assert not strays, f"The page reached for the network: {strays}"
    errors, lab_tab.errors[:] = [*lab_tab.errors], []
    assert not [stack for stack in errors if "vibenb" in stack or "blob:" in stack]


@pytest.fixture
def home(lab):
    return lab.project()
