"""The extension's endpoints: who may use them, and what they can reach."""

import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.lab import orders
from tests.support.project import Scratch

ENDPOINTS = [
    *(("GET", route) for route in ("panel", "revision", "starter", "schema", "bundles/lab", "views/0/state")),
    *(("POST", route) for route in ("views", "views/0", "problems")),
    ("DELETE", "views/0"),
]


@pytest.fixture
def outside(tmp_path, changed_once):
    """A whole project beyond the server's root, which must be left as it is."""
    project = Scratch(shutil.copytree(changed_once.folder, tmp_path / "outside"))
    before = project.files(".")
    yield project
    assert project.files(".") == before


def panel(lab, path):
    return lab.http.get("/vibenb/panel", params={"path": path})


def open_view(lab, project, **target):
    target = {"kind": "review", "path": project.folder.name, "suite": "orders"} | target
    return lab.http.post("/vibenb/views", json=target)


def asker(lab, project, **target):
    view = open_view(lab, project, **target).raise_for_status().json()["view"]
    return lambda ask, **fields: lab.http.post(f"/vibenb/views/{view}", json={"ask": ask, **fields}).json()


def bless(ask, case=1):
    return ask("bless", case=case, repeat=0, stamp=ask("case", case=case)["result"]["stamp"])


def refusal(response):
    assert response.status_code == 400, response.text
    return response.json()["message"]


@pytest.mark.parametrize("headers", [{}, {"Authorization": "token wrong"}], ids=["none", "wrong"])
def test_every_endpoint_needs_the_token(lab, headers):
    headers = headers | {"Cookie": "_xsrf=abcd", "X-XSRFToken": "abcd"}
    with httpx.Client(base_url=f"{lab.url}/vibenb", headers=headers) as stranger:
        assert {stranger.request(*each).status_code for each in ENDPOINTS} == {403}


def test_every_endpoint_needs_the_right_to_read(lab, deny):
    deny("read contents")
    assert {lab.http.request(method, f"/vibenb/{route}").status_code for method, route in ENDPOINTS} == {403}


def test_a_cookie_alone_does_not_do_without_the_xsrf_token(lab, changed):
    view, request = open_view(lab, changed).json()["view"], {"ask": "bless_all", "query": {}}
    with httpx.Client(base_url=lab.url) as page:
        page.get("/lab", params={"token": lab.token}).raise_for_status()
        assert page.post(f"/vibenb/views/{view}", json=request).status_code == 403
        assert changed.golden("orders", "pads")["quantity"] == 12
        page.post(f"/vibenb/views/{view}", json=request, headers={"X-XSRFToken": page.cookies["_xsrf"]})
    assert changed.golden("orders", "pads")["quantity"] == 120


def test_writing_needs_the_right_to_write(lab, changed, deny):
    before, opened_earlier = changed.files(), asker(lab, changed)
    deny("write contents")
    review, history = asker(lab, changed), asker(lab, changed, kind="history")
    everything = {"ask": "bless_all", "query": {}}
    assert opened_earlier(**everything) is None
    assert review("view")["result"]["summary"]["tally"] == "1 passed, 2 failed of 3"
    refused = [bless(review), review(**everything), review("approve"), review("undo", step="2")]
    refused.append(
        history("review", run=orders.run_files(changed)[-1].stem, suite="orders", request=everything)
    )
    assert refused == [{"error": "This review is read-only, so nothing was changed."}] * 5
    assert changed.files() == before


def test_paths_that_climb_out_are_refused(lab, home, outside):
    (home.folder / "link").symlink_to(outside.folder)
    (home.folder / "link.vibenb-run").symlink_to(orders.run_files(outside)[0])
    paths = ["..", str(outside.folder), os.path.relpath(outside.folder, lab.root)]
    for path in [*paths, *(f"{home.folder.name}/{name}" for name in ("../..", "link", "link.vibenb-run"))]:
        for route in ("panel", "revision", "starter"):
            assert "leads outside" in refusal(lab.http.get(f"/vibenb/{route}", params={"path": path}))
        assert "leads outside" in refusal(open_view(lab, home, path=path))
    assert "leads outside" in refusal(open_view(lab, home, path="a\0b"))
    assert lab.http.get("/vibenb/bundles/..%2F__init__").status_code == 404


def test_ids_that_climb_out_are_refused(lab, changed, outside):
    run = os.path.relpath(orders.run_files(outside)[0], changed.folder / ".vibenb" / "runs")
    for name in (run, run.removesuffix(".vibenb-run"), str(orders.run_files(outside)[0].with_suffix(""))):
        assert "Check the id" in refusal(open_view(lab, changed, run=name))
        assert "Check the id" in refusal(open_view(lab, changed, kind="compare", against=name))
        request = {"run": name, "suite": "orders", "request": {"ask": "view"}}
        assert "not on this machine" in asker(lab, changed, kind="history")("review", **request)["error"]
    assert "No run of" in refusal(open_view(lab, changed, suite="../../orders"))


def test_names_inside_a_run_file_cannot_lead_a_write_out_of_the_store(lab, changed):
    run = orders.run_files(changed)[-1]
    text = (
        run.read_text().replace('"orders"', '"../../../up"').replace('"id":"ink"', '"id":"../../../../ink"')
    )
    path = f"{changed.folder.name}/ci.vibenb-run"
    changed.write("vibenb.yaml", "tests: [{id: ../../../up, function: f}]")
    changed.write("ci.vibenb-run", text.replace(run.stem, "../../../run"))
    assert "Check the id" in refusal(open_view(lab, changed, path=path))
    changed.write("ci.vibenb-run", text)
    before = set(lab.root.parent.rglob("*.json*"))
    ask = asker(lab, changed, path=path)
    assert "Blessed" in bless(ask)["result"]["message"]
    assert "Approved 1 check" in ask("approve")["result"]["message"]
    written = set(lab.root.rglob("*.json*")) - before
    store = changed.folder / ".vibenb"
    assert {path.relative_to(store).parts[0] for path in written} == {
        "goldens",
        "baselines",
        "history",
        "homes",
        "undo",
    }


def test_an_undo_file_cannot_name_a_file_outside(lab, changed, tmp_path):
    [step] = (changed.folder / ".vibenb" / "undo").glob("*.jsonl")
    victim = shutil.copy(step, tmp_path / "kept.jsonl")
    name = os.path.relpath(victim.with_suffix(""), step.parent)
    step.write_text(step.read_text().replace(step.stem, name))
    assert "error" in asker(lab, changed)("undo", step=name)
    assert victim.exists()


@pytest.mark.parametrize("part", ["", "goldens", "goldens/orders/ink.json", "runs", "undo"])
def test_a_link_out_of_the_store_is_not_followed(lab, changed, outside, part):
    ask, link = asker(lab, changed), changed.folder / ".vibenb" / part
    link.rename(changed.folder / "moved")
    link.symlink_to(outside.folder / ".vibenb" / part)
    assert "is a link that leads outside" in ask("bless_all", query={})["message"]
    assert "is a link that leads outside" in refusal(panel(lab, changed.folder.name))
    assert "is a link that leads outside" in refusal(open_view(lab, changed))

    link.unlink()
    link.symlink_to(changed.folder / "moved")
    assert "Blessed" in bless(ask)["result"]["message"]


def test_a_store_above_the_root_is_not_used(lab, changed_once):
    (lab.root / "plain").mkdir()
    above = shutil.copytree(changed_once.folder / ".vibenb", lab.root.parent / ".vibenb")
    try:
        assert "nbvibe review" in refusal(panel(lab, "plain"))
        assert "nbvibe review" in refusal(open_view(lab, changed_once, path=""))
    finally:
        shutil.rmtree(above)


def test_files_outside_that_a_suite_names_are_not_read(lab, home, tmp_path):
    secret = Scratch(tmp_path)
    files = [
        secret.write("cases.csv", "input\nx\n"),
        secret.write("prompt.txt", "x"),
        secret.write("m.py", ""),
    ]
    files.append(secret.notebook("secret.ipynb", "%%vibecheck secret\nfunction: f"))
    (home.folder / "documents").mkdir()
    for name, file in zip(("documents/a.txt", "prompt.txt", "m.py", "linked.ipynb"), files, strict=True):
        (home.folder / name).symlink_to(file)
        os.utime(file, (1, 2))
    home.notebook(
        "suites.ipynb",
        "import m",
        f"%%vibecheck table\nfunction: f\ncases_file: {os.path.relpath(files[0], home.folder)}",
        "%%vibecheck folder\nfunction: f\ncases_file: documents",
        "%%vibecheck prompt\nmodel: m\nprompt_file: prompt.txt\ncases: [{input: x}]",
    )
    shown = panel(lab, home.folder.name).json()
    assert [suite["id"] for suite in shown["suites"]] == ["table", "folder", "prompt"]
    assert "secret.ipynb leads outside" in shown["problems"][0]
    assert [file.stat().st_atime for file in files] == [1] * 4
    files[0].read_text()
    if files[0].stat().st_atime == 1:
        pytest.skip("This file system does not note when a file is read.")


def test_a_verdict_that_needs_the_projects_code_asks_for_a_rerun(lab, home):
    orders.pipeline(home)
    home.write(
        "judge.py", 'import pipeline\ndef judge(prompt):\n    return \'{"pass": true, "reason": "ok"}\''
    )
    checks = "expect: [{type: golden}, {type: llm_judge, call: 'judge.py:judge'}]"
    home.notebook("orders.ipynb", f"{orders.SUITE}    {checks}")
    home.cli("run", code=1)
    (home.folder / "imported").unlink()
    ask = asker(lab, home)
    bless(ask)
    assert "Run the suite again" in json.dumps(ask("case", case=1)["result"]["notices"])
    assert "needs the suite's code" in ask("again")["error"]
    assert panel(lab, home.folder.name).is_success
    assert not (home.folder / "imported").exists()


def test_the_server_answers_while_a_request_waits_on_the_disk(lab, home):
    os.mkfifo(slow := home.folder / "vibenb.yaml")
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(panel, lab, home.folder.name)
        with slow.open("w") as file:  # This returns once the server is reading it.
            assert lab.http.get("/api/status").is_success
            file.write("tests: [{id: slow, function: f}]")
        assert waiting.result().json()["suites"][0]["id"] == "slow"
    slow.unlink()


def test_a_malformed_request_gets_a_short_message(lab):
    assert "not understood" in refusal(lab.http.post("/vibenb/views", content=b"{"))
    assert "not understood" in refusal(lab.http.post("/vibenb/problems", json={"source": 1}))
    assert refusal(panel(lab, "gone")) == "There is no 'gone'. It may have been moved or deleted."
