"""The panel and its tabs keep up with what happens elsewhere, and keep to the right store."""

import json
import re
import shutil

import pytest
from playwright.sync_api import expect

from tests.lab import orders
from tests.lab.orders import main_view, show_panel
from tests.lab.test_server import asker, bless, open_view, panel
from tests.support.project import Scratch

OPENING = re.compile(r"/vibenb/views(\?|$)")


def test_a_golden_edited_in_place_a_new_run_and_a_server_that_forgot_the_view(tab, changed):
    shown, view = show_panel(tab, changed), main_view(tab)
    with tab.page.expect_response(OPENING) as opened:
        shown.locator(".vn-suite-main").click()
    expect(view).to_contain_text("1 passed, 2 failed of 3")
    golden = changed.folder / ".vibenb/goldens/orders/pads.json"
    golden.write_text(golden.read_text().replace(": 12", ": 120"))
    expect(shown).to_contain_text("2 passed, 1 failed of 3")
    expect(view).to_contain_text("2 passed, 1 failed of 3")

    changed.cli("run", "--case", "ink", "--var", "tone=dry", code=1)
    (changed.folder / "imported").unlink()
    expect(view.get_by_role("option").first).to_contain_text("UTC · experiment · tone=dry · only ink")

    with tab.page.expect_response(OPENING):
        tab.lab.http.delete(f"/vibenb/views/{opened.value.json()['view']}")
    with tab.page.route("**/vibenb/**", lambda route: route.abort()):
        expect(shown).to_contain_text("The Jupyter server does not answer")
    expect(shown).to_contain_text("2 passed, 1 failed of 3")
    view.get_by_role("button", name="Bless", exact=True).click()
    expect(view).to_contain_text("Blessed orders/ink")


def test_a_case_whose_request_was_lost_is_shown_once_the_server_answers(tab, changed):
    def lose_cases(route):
        return route.abort() if '"ask":"case"' in (route.request.post_data or "") else route.fallback()

    shown, view = show_panel(tab, changed), main_view(tab)
    with tab.page.route("**/vibenb/views/*", lose_cases):
        shown.locator(".vn-suite-main").click()
        expect(view.locator(".vn-detail")).to_contain_text("The Jupyter server does not answer")
    expect(view.get_by_role("button", name="Bless", exact=True)).to_be_visible()


def test_answers_from_before_a_pull_or_from_another_branch_are_out_of_date(tab, home, tmp_path):
    home.write(".gitignore", "imported\n__pycache__\n")
    home.git("init", "-q", "-b", "main")
    orders.unreviewed(home).cli("bless", "--all", code=0)
    home.git("add", ".")
    home.git("commit", "-q", "-m", "Start")
    home.git("clone", "-q", ".", tmp_path / "teammate")
    teammate = Scratch(tmp_path / "teammate")
    orders.pipeline(teammate, pads={"quantity": 120})
    teammate.cli("run", code=1)
    teammate.cli("bless", "--all", code=0)
    teammate.git("commit", "-q", "-a", "-m", "Count pads in tens")

    shown, view = show_panel(tab, home), main_view(tab)
    card = shown.get_by_role("listitem", name="orders")
    expect(card).to_contain_text("3 passed of 3")
    home.git("pull", "-q", teammate.folder, "main")
    expect(card).to_contain_text("3 out of date of 3")  # The code came with the golden.
    expect(card).to_contain_text("Out of date, run again")
    expect(card.locator(".vn-suite-main > .vn-icon")).to_have_class("vn-icon vn-outdated")
    expect(shown.locator(".vn-queue")).to_have_count(0)
    expect(shown).not_to_contain_text("Nothing awaits review")

    home.git("checkout", "-q", "-b", "trial")
    home.git("add", home.write("notes.txt", "Try something").name)
    home.git("commit", "-q", "-m", "Try something")
    card.get_by_role("button", name="Run", exact=True).click()
    expect(card).to_contain_text("3 passed of 3")
    card.locator(".vn-suite-main").click()
    expect(view).to_contain_text("3 passed of 3")
    home.git("checkout", "-q", "main")
    expect(card).to_contain_text("3 out of date of 3")
    expect(view).to_contain_text("3 out of date of 3")


def test_the_panels_revision_moves_with_all_that_it_rests_on(lab, home):
    home.git("init", "-q", "-b", "main")
    home.git("commit", "-q", "--allow-empty", "-m", "Start")
    suites = (
        "tests:\n- {id: a, function: f, cases_file: cases.csv}\n- {id: b, function: f, cases_file: texts}"
    )
    steps = [
        lambda: home.write("vibenb.yaml", suites),
        lambda: home.write("vibenb.yaml", suites.replace("id: a", "id: c")),
        lambda: home.write("cases.csv", "input\nx\n"),
        lambda: home.write("cases.csv", "input\ny\n"),
        lambda: home.write("texts/one.txt", "x"),
        lambda: home.write("texts/one.txt", "y"),
        lambda: home.notebook("deep/new.ipynb", orders.SUITE),
        lambda: home.git("checkout", "-q", "-b", "other"),
    ]

    def revision():
        return lab.http.get("/vibenb/revision", params={"path": home.folder.name}).json()

    for step in steps:
        shown = panel(lab, home.folder.name).json()["revision"]
        assert revision() == shown
        step()
        assert revision() != shown


def test_a_replaced_run_file_is_opened_again_and_never_blessed_unseen(tab, lab, changed):
    first, second = orders.run_files(changed)
    artifact = shutil.copy(second, changed.folder / "ci.vibenb-run")
    path, view = f"{changed.folder.name}/ci.vibenb-run", main_view(tab)
    ask = asker(lab, changed, path=path)
    stamp = ask("case", case=1)["result"]["stamp"]
    tab.command("docmanager:open", path=path)
    expect(view).to_contain_text("1 passed, 2 failed of 3")
    shutil.copy(first, artifact)
    assert ask("bless", case=1, repeat=0, stamp=stamp) is None
    expect(view).to_contain_text("3 out of date of 3")  # The first run was of other code.


@pytest.fixture
def plain(lab):
    """A folder outside git, with a project in `shop` whose suite no other project has."""
    folder = lab.root / "plain-folder"
    shop = Scratch(folder / "shop")
    shop.write("code.py", "def f(ctx):\n    return 1")
    shop.write("vibenb.yaml", "tests: [{id: shop, function: code.py:f, cases: [{id: a}]}]")
    yield Scratch(folder)
    shutil.rmtree(folder)


def test_a_run_file_from_elsewhere_is_blessed_into_its_suites_store(tab, lab, plain):
    shop = Scratch(plain.folder / "shop")
    shop.cli("run", code=1)
    downloads = plain.folder / "downloads"
    downloads.mkdir()
    orders.run_files(shop)[0].rename(downloads / "ci.vibenb-run")
    shutil.rmtree(shop.folder / ".vibenb")
    path, view = "plain-folder/downloads/ci.vibenb-run", main_view(tab)
    tab.command("docmanager:open", path=path)
    expect(view).to_contain_text("held to the goldens in plain-folder/shop/.vibenb")
    view.get_by_role("button", name="Bless", exact=True).click()
    expect(view).to_contain_text("1 passed of 1")
    assert shop.golden("shop", "a") == 1

    shutil.copytree(shop.folder, plain.folder / "copy")
    assert "plain-folder/copy, plain-folder/shop" in open_view(lab, plain, path=path).json()["notice"]
    for name in ("shop", "copy"):
        shutil.rmtree(plain.folder / name)
    assert "No project here has the suite `shop`" in open_view(lab, plain, path=path).json()["notice"]
    assert "read-only" in json.dumps(bless(asker(lab, plain, path=path), case=0))
    assert not list(plain.folder.rglob(".vibenb"))


def test_going_to_a_file_keeps_the_other_folders_suites(tab, plain):
    plain.write("desk/vibenb.yaml", "tests: [{id: desk, function: f}]")
    plain.write("notes/todo.txt", "")
    shown = show_panel(tab, plain)
    shown.get_by_role("listitem", name="shop").get_by_role("button", name="File").click()
    expect(tab.page.locator(".jp-FileEditor")).to_contain_text("id: shop")
    tab.command("docmanager:open", path="plain-folder/notes/todo.txt")
    plain.write("hall/vibenb.yaml", "tests: [{id: hall, function: f}]")
    expect(shown.locator(".vn-suite strong")).to_have_text(["desk", "hall", "shop"])
    tab.command("filebrowser:go-to-path", path="/")
