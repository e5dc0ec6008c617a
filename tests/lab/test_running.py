"""Running suites from the palette and the panel gives the verdict of `nbvibe run`."""

import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.lab.orders import show_panel
from vibenb.notebook.server.panel import run_command

PRICES = """
    %%vibecheck prices --case small --out run
    function: price
    cases:
      - {id: small, input: 0, expected: 0}
      - {id: large, input: 10, expected: 20}
"""


def set_source(tab, index, source):
    tab.page.evaluate(
        "([index, text]) => jupyterapp.shell.currentWidget.model.sharedModel.cells[index].setSource(text)",
        [index, source],
    )


def run_suites(tab):
    """Without waiting for the command, which may be waiting for an answer."""
    tab.page.evaluate("() => void jupyterapp.commands.execute('vibenb:run-suites')")


def answer(tab, button):
    tab.page.locator(".jp-Dialog").get_by_text(button, exact=True).click()


def test_a_notebooks_suites_get_the_verdict_of_ci(tab, home):
    notebook = home.notebook(
        "prices.ipynb",
        "rate = 2",
        "factor = rate",
        "def price(ctx):\n    return ctx.input * factor",
        ("raise SystemError", "skip-vibecheck"),
        PRICES,
        "run.bless()",
        "",
        "%%vibecheck prices --variant copy\nfunction: missing",
        "%%vibecheck last\nfunction: price\ncases: [{id: one, input: 0, expected: 0}]",
    )
    tab.open(notebook)
    tally = tab.cell(4).locator(".vn-tally")
    run_suites(tab)
    expect(tally).to_have_text("2 passed of 2")
    expect(tab.cell(4)).to_contain_text("Run as in CI, without: --case small")
    tab.wait_for_kernel()

    set_source(tab, 0, "rate = 3")
    run_suites(tab)
    answer(tab, "Restart")
    expect(tally).to_have_text("1 passed, 1 failed of 2")
    tab.wait_for_kernel()
    assert not home.files(".vibenb/goldens")
    assert home.cli("run", "-t", "prices", "-o", "json", code=1).statuses["large"] == "failed"
    tab.run(4)
    expect(tally).to_have_text("1 passed of 1")

    set_source(tab, 0, "")  # The kernel still has `rate`, and CI will not.
    show_panel(tab, home).get_by_role("listitem", name="last").get_by_role(
        "button", name="Run", exact=True
    ).click()
    answer(tab, "Restart")
    expect(tab.cell(1)).to_contain_text("NameError")

    home.write("broken.py", "raise KeyError")
    tab.wait_for_kernel()
    set_source(tab, 0, "%load_ext vibenb\nrate = 2\n!false\n%run broken.py")
    run_suites(tab)
    answer(tab, "Restart")
    expect(tab.cell(1)).to_contain_text("CI stops at")
    expect(tab.cell(0)).to_contain_text("KeyError")
    expect(tab.cell(0)).not_to_contain_text("already loaded")
    tab.run(1)
    expect(tab.cell(1)).not_to_contain_text("CI stops at")


def test_cells_that_ci_does_not_run_cannot_change_the_verdict(tab, home):
    home.write("rates.py", "RATE = 3\ndef price(ctx):\n    return ctx.input * RATE")
    suite = PRICES.replace("function: price", "function: rates:price")
    tab.open(home.notebook("prices.ipynb", "import rates\nrates.RATE = 2", suite))
    run_suites(tab)
    expect(tab.cell(1).locator(".vn-tally")).to_have_text("1 passed, 1 failed of 2")

    set_source(tab, 0, "%%vibecheck prices\nfunction: rates:price")
    run_suites(tab)
    answer(tab, "Restart")
    expect(tab.page.locator(".jp-Dialog")).to_contain_text("`prices` is defined twice")
    answer(tab, "Close")


def test_a_suite_file_is_run_in_a_terminal(tab, home):
    home.write("it's here/code.py", "def f(ctx):\n    return 1")
    names = ['"-x\'; touch hit $(touch hit)"', "other"]
    suites = [f"- {{id: {name}, function: code.py:f, cases: [{{id: a, expected: 1}}]}}" for name in names]
    home.write("it's here/vibenb.yaml", "\n".join(["tests:", *suites]))
    cards = show_panel(tab, home).locator(".vn-suite")
    first, other = cards.first, cards.last
    first.get_by_role("button", name="Run", exact=True).click()
    expect(tab.page.locator(".jp-Terminal")).to_be_visible()
    expect(first).to_contain_text("1 passed of 1")
    expect(other).to_contain_text("No finished run")
    assert not list(home.folder.rglob("hit"))
    for terminal in tab.lab.http.get("/api/terminals").json():
        tab.lab.http.delete(f"/api/terminals/{terminal['name']}")


@pytest.mark.parametrize("suite", ["a b", "it's", "a\\'; echo x; \\", '"$HOME" `id` !! *', "é ’"])
def test_a_shell_takes_any_id_as_one_word(suite):
    arguments = run_command(Path("vibenb.yaml"), suite).partition(" run ")[2]
    typed = subprocess.run(
        [shutil.which("sh"), "-c", f"printf '%s\\n' {arguments}"], capture_output=True, text=True, check=True
    )
    assert typed.stdout.splitlines() == ["./vibenb.yaml", f"--test={suite}"]


def test_no_command_holds_a_key_press():
    assert run_command(Path("a\x03rm.yaml"), "orders") == ""
