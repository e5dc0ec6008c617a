"""What `pip install` gives, and `nbvibe review` from it."""

import json
import os
import shutil
import socket
import subprocess
import tarfile
import time
from importlib.metadata import version

import httpx
from playwright.sync_api import expect

from tests.lab.orders import main_view
from tests.support.lab import Tab


def test_the_wheel_alone_supplies_the_package_and_enables_the_extension(installed):
    def output(*arguments):
        command, env = [installed.python, *arguments], os.environ | installed.env
        return subprocess.check_output(command, env=env, text=True, stderr=subprocess.STDOUT)

    assert output("-c", "import vibenb; print(vibenb.__file__)").startswith(str(installed.prefix))
    listing = output("-m", "jupyterlab.labextensions", "list")
    assert f"{installed.prefix}/share/jupyter/labextensions" in listing
    [line] = (line for line in listing.splitlines() if "vibenb v" in line)
    assert f"vibenb v{version('vibenb')} " in line
    assert "enabled" in line
    assert "OK" in line
    with tarfile.open(installed.sdist) as sdist:
        assert not [name for name in sdist.getnames() if "node_modules" in name or ".venv" in name]


def test_nbvibe_review_opens_the_queue_on_loopback_behind_a_token(installed, changed_once, browser, tmp_path):
    project = shutil.copytree(changed_once.folder, tmp_path / "my project")
    (project / "deep").mkdir()
    (tmp_path / "jupyter_server_config.json").write_text('{"ServerApp": {"ip": "127.0.0.2"}}')
    folders = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "JUPYTERLAB_WORKSPACES_DIR")
    env = os.environ | installed.env | dict.fromkeys(folders, str(tmp_path))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [
        installed.prefix / "bin" / "nbvibe",
        "review",
        "--no-browser",
        "--allow-root",
        f"--port={port}",
    ]
    command += ["--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    command += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    with subprocess.Popen(command, cwd=project / "deep", env=env, stdin=subprocess.DEVNULL) as process:
        try:
            while not list(tmp_path.glob("jpserver-*-open.html")):
                assert process.poll() is None
                time.sleep(0.1)
            server = json.loads((tmp_path / f"jpserver-{process.pid}.json").read_text())
            assert (server["hostname"], server["root_dir"]) == ("127.0.0.1", str(project))
            with Tab(browser) as tab:
                tab.page.goto(f"{server['url']}lab?token={server['token']}")
                expect(tab.page.locator("#vibenb-panel")).to_contain_text("quantity: 12 -> 120")
                expect(main_view(tab).locator(".vn-row[aria-current=true]")).to_contain_text("ink")
            assert httpx.get(f"{server['url']}vibenb/panel").status_code == 403
        finally:
            process.terminate()
