"""The side panel and the tabs that it opens, in JupyterLab from the wheel, with no kernel."""

import shutil

from playwright.sync_api import expect

from tests.lab import orders
from tests.lab.orders import main_view, show_panel


def queue(panel):
    return panel.get_by_role("list", name="Cases of orders that await review").get_by_role("button")


def test_the_panel_follows_runs_and_blessings_from_a_terminal(tab, home):
    panel = show_panel(tab, home)
    expect(panel).to_contain_text("No suites here yet")

    orders.unreviewed(home)
    suite = panel.get_by_role("listitem", name="orders")
    expect(suite).to_contain_text("3 unreviewed of 3")
    expect(queue(panel)).to_have_text(["pensno golden yet", "inkno golden yet", "padsno golden yet"])

    home.cli("bless", "--all", code=0)
    expect(panel).to_contain_text("Nothing awaits review")
    expect(suite).to_contain_text("3 passed of 3")

    orders.pipeline(home, pads={"quantity": 120})
    home.cli("run", code=1)
    expect(suite).to_contain_text("2 passed, 1 failed of 3")
    expect(suite.get_by_role("img")).to_have_accessible_name("Cases passed in each run: 0%, 66%")
    expect(queue(panel)).to_have_text(["padsquantity: 12 -> 120"])


def test_the_panel_follows_the_current_notebook_and_jumps_to_a_suite(tab, lab, home):
    other = lab.project()
    other.write("vibenb.yaml", "# Suites\ntests:\n  - id: <b>bold\n    function: x.py:f\n")
    other.notebook("broken.ipynb", "%%vibecheck broken\nmodle: x")
    notebook = home.notebook("deep/orders.ipynb", *["# filler"] * 40, orders.SUITE, "# last")
    panel = show_panel(tab, other)
    expect(panel.get_by_role("alert")).to_contain_text("broken.ipynb, cell 1, line 2: unknown key `modle`")
    expect(panel.get_by_role("listitem")).to_contain_text("<b>bold")
    panel.get_by_role("button", name="File").click()
    tab.page.wait_for_function(
        "jupyterapp.shell.currentWidget?.content?.editor?.getCursorPosition().line === 2"
    )

    tab.open(notebook, kernel=False)
    expect(panel.get_by_role("listitem")).to_contain_text("No finished run")
    expect(panel.locator("header")).to_have_text(home.folder.name)
    tab.command("notebook:insert-cell-below")  # The suite is no longer where it was saved.
    panel.get_by_role("button", name="Cell").click()
    active = tab.page.locator(".jp-Cell.jp-mod-active")
    expect(active).to_contain_text("%%vibecheck orders")
    expect(active).to_be_in_viewport()


def test_a_queued_case_is_blessed_merged_and_undone(tab, changed):
    panel, view = show_panel(tab, changed), main_view(tab)
    before = changed.files(".vibenb/goldens")

    queue(panel).filter(has_text="pads").click()
    expect(view.locator(".vn-row[aria-current=true]")).to_contain_text("pads")
    expect(view.get_by_role("button", name="Accept", exact=True)).to_be_enabled()
    tab.page.keyboard.press("b")
    expect(queue(panel)).to_have_count(1)
    assert changed.golden("orders", "pads") == {"item": "pads", "quantity": 120}

    queue(panel).click()
    expect(view.locator(".vn-row[aria-current=true]")).to_contain_text("ink")
    view.get_by_role("button", name="Accept", exact=True).click()
    expect(queue(panel)).to_have_text(["inkquantity: 2 -> 20"])
    assert changed.golden("orders", "ink") == {"item": "toner", "quantity": 2}

    view.get_by_role("button", name="Undo: Merge item").click()
    view.get_by_role("button", name="Undo: Bless orders/pads").click()
    expect(queue(panel)).to_have_count(2)
    assert changed.files(".vibenb/goldens") == before

    changed.cli("bless", "--all", code=0)
    expect(view).to_contain_text("3 passed of 3")


def test_no_action_is_taken_on_a_view_that_an_edit_has_outdated(tab, changed):
    """The view that follows an action may be overtaken by the one that follows the store's change."""
    queue(show_panel(tab, changed)).first.click()
    view, held, released = main_view(tab), [], False
    bless = view.get_by_role("button", name="Bless", exact=True)
    expect(bless).to_be_enabled()

    def hold_views(route):
        is_view = (route.request.post_data_json or {}).get("ask") == "view"
        held.append(route) if is_view and not released else route.continue_()

    with tab.page.route("**/vibenb/views/*", hold_views):
        bless.click()
        while len(held) < 2:
            tab.page.wait_for_timeout(50)
        with tab.page.expect_request_finished(lambda request: request == held[0].request):
            held[0].continue_()
        tab.page.evaluate("() => new Promise((done) => setTimeout(done, 100))")
        assert view.locator(".vn-footer").get_attribute("aria-busy") == "true"
        released = True
        for route in held[1:]:
            route.continue_()
        expect(view.locator(".vn-footer")).to_have_attribute("aria-busy", "false")
    expect(view.get_by_role("button", name="Undo: Bless orders/ink")).to_be_visible()


def test_runs_are_compared_and_blessed_from_either_column(tab, changed):
    show_panel(tab, changed).get_by_role("button", name="Compare").click()
    view = main_view(tab)
    first, second = (path.stem for path in orders.run_files(changed))
    expect(view.get_by_role("combobox", name="against")).to_have_value(first)
    expect(view.get_by_role("combobox", name="Run", exact=True)).to_have_value(second)
    view.get_by_role("row", name="pads").click()
    expect(view.locator(".vn-sides")).to_contain_text("120")
    view.locator(".vn-sides").get_by_role("button", name="Bless").last.click()
    expect(view).to_contain_text("Blessed orders/pads")
    assert changed.golden("orders", "pads")["quantity"] == 120

    view.get_by_role("combobox", name="against").select_option("")
    expect(view).to_contain_text("2 passed, 1 failed of 3")


def test_the_history_loads_its_charts_only_when_opened_and_survives_a_reload(tab, changed):
    fetched = "performance.getEntriesByType('resource').some(each => each.name.includes('bundles/history'))"
    tab.page.evaluate("performance.clearResourceTimings()")
    panel, view = show_panel(tab, changed), main_view(tab)
    assert not tab.page.evaluate(fetched)
    with tab.page.expect_response(
        lambda r: r.request.method == "PUT" and "history" in (r.request.post_data or "")
    ):
        panel.get_by_role("button", name="History").click()
    expect(view.locator("svg.marks, canvas").first).to_be_visible()
    assert tab.page.evaluate(fetched)

    tab.page.goto(f"{tab.lab.url}/lab")
    view.get_by_role("button", name="Runs").click()
    view.get_by_role("row", name="2 failed").get_by_role("button").first.click()
    view.get_by_role("button", name="Bless", exact=True).click()
    expect(view).to_contain_text("Blessed orders/ink")
    assert changed.golden("orders", "ink") == {"item": "toner", "quantity": 20}


def test_a_run_file_from_ci_opens_from_the_file_browser_and_is_blessed(tab, changed):
    artifact = orders.run_files(changed)[-1].rename(changed.folder / "from ci.vibenb-run")
    shutil.rmtree(changed.folder / ".vibenb" / "runs")
    content = artifact.read_bytes()
    tab.command("filebrowser:go-to-path", path=changed.folder.name)
    tab.page.locator(".jp-DirListing-item", has_text="from ci").dblclick()
    view = main_view(tab)
    expect(view).to_contain_text("1 passed, 2 failed of 3")
    view.get_by_role("button", name="Bless", exact=True).click()
    expect(view).to_contain_text("2 passed, 1 failed of 3")
    assert changed.golden("orders", "ink") == {"item": "toner", "quantity": 20}
    tab.command("docmanager:save-all")
    assert artifact.read_bytes() == content

    changed.write("notes.vibenb-run", "not a run\n")
    tab.command("docmanager:open", path=f"{changed.folder.name}/notes.vibenb-run")
    expect(tab.page.get_by_text("notes.vibenb-run cannot be read")).to_be_visible()


def test_a_user_who_may_only_read_gets_no_buttons_that_write(tab, changed, deny):
    panel, view = show_panel(tab, changed), main_view(tab)
    queue(panel).first.click()
    bless = view.get_by_role("button", name="Bless", exact=True)
    expect(bless).to_be_enabled()
    before = changed.files(".vibenb/goldens")
    deny("write contents")
    bless.click()
    expect(bless).to_have_count(0)
    expect(view).to_contain_text("toner")
    assert changed.files(".vibenb/goldens") == before
