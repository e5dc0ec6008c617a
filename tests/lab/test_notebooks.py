"""Writing and running suites: the cell's editor, the palette and the launcher."""

import json

import pytest
import yaml
from playwright.sync_api import expect

from tests.lab import orders
from tests.lab.orders import from_palette, main_view
from vibenb.spec.checks import built_in


class Editor:
    def __init__(self, tab):
        self.tab, self.keys = tab, tab.page.keyboard
        self.cell = tab.cell(0)
        self.offers = tab.page.locator(".vibenb-completion .cm-completionLabel")
        self.underlined = self.cell.locator(".cm-lintRange-error")

    def write(self, body, typed=""):
        """Set the cell, and type at its end."""
        source = f"%%vibecheck demo\n{body}"
        self.tab.page.evaluate(
            "text => jupyterapp.shell.currentWidget.content.widgets[0].model.sharedModel.setSource(text)",
            source,
        )
        expect(self.cell.locator(".vibenb-magic-line")).to_be_visible()
        self.cell.locator(".cm-content").focus()
        self.keys.press("Control+End")
        self.keys.type(typed)

    def choose(self, *keys):
        self.tab.page.wait_for_timeout(100)  # A list that has only just opened ignores keys.
        for key in keys:
            self.keys.press(key)

    @property
    def last_line(self):
        return self.cell.locator(".cm-line").last


@pytest.fixture
def editor(tab, home):
    tab.open(home.notebook("demo.ipynb", "", "model: str = 'python'"), kernel=False)
    return Editor(tab)


def test_a_cell_is_yaml_for_as_long_as_it_starts_with_the_magic(editor):
    content = editor.cell.locator(".cm-content")
    editor.write("prompt: if you can\ncases: [{input: x}]")
    expect(content).to_have_attribute("data-language", "yaml")
    expect(content.locator(".cm-line").nth(1).locator("span")).to_have_text(["prompt", ": "])
    expect(editor.tab.cell(1).locator(".cm-content")).not_to_have_attribute("data-language", "yaml")
    editor.keys.press("Control+Home")
    editor.keys.type("#")
    expect(content).not_to_have_attribute("data-language", "yaml")


def test_keys_and_check_types_are_completed_with_their_descriptions(editor):
    editor.write("", "cases_fi")
    expect(editor.offers.first).to_have_text("cases_file")
    expect(editor.tab.page.locator(".vibenb-completion")).to_contain_text("A table of cases")
    editor.choose("Tab")
    expect(editor.last_line).to_have_text("cases_file: ")

    editor.write("expect:\n", "  - ")
    expect(editor.offers).to_have_count(len(built_in()))
    expect(editor.tab.page.locator(".vibenb-completion")).to_contain_text("A model judges the output.")
    second = editor.offers.nth(1).inner_text().removeprefix("type: ")
    assert second in built_in()
    editor.choose("ArrowDown", "Enter")
    expect(editor.last_line).to_have_text(f"  - type: {second}")

    editor.write("expect:\n  - type: ", "fuz")
    expect(editor.offers).to_have_text(["fuzzy_match"])
    editor.choose("Escape")
    expect(editor.offers).to_have_count(0)
    expect(editor.tab.page.locator(".jp-Notebook.jp-mod-editMode")).to_be_visible()
    editor.keys.press("Tab")
    expect(editor.offers).to_have_text(["fuzzy_match"])


def test_completion_knows_where_in_the_suite_it_is(editor):
    places = {
        "cases:\n- input: a\n  expect:\n  - type: max_length\n    ": ["min", "name", "path", "unit", "value"],
        "expect:\n  - type: max_length\n    value: 3\n    unit: ": ["chars", "words"],
        "expect:\n  - {type: contains, value: 'a, b', ": ["case_sensitive", "min", "name", "path"],
        "expect: [{type: regex, case_sensitive: ": ["false", "true"],
        "expect:\n  - type: golden\n    rules:\n      lines[*].n: {ignore_": [
            "ignore_case",
            "ignore_whitespace",
        ],
        "prompt: |\n  limits:\n\n  - a\nprices:\n  small:\n    # dollars\n    ": ["input", "output"],
    }
    for body, offers in places.items():
        editor.write(body)
        editor.keys.press("Control+Space")
        expect(editor.offers).to_have_text(offers)
        editor.choose("Escape")

    editor.write("prompt: |\n  ", "mod")
    editor.choose("Control+Space")
    editor.choose("Enter")
    expect(editor.cell.locator(".cm-line")).to_have_text(["%%vibecheck demo", "prompt: |", "  mod", "  "])


def test_completion_mends_a_word_and_offers_providers(editor):
    for body, left, line in [
        ("cases:\n  - inptu: hello", 7, "  - input: hello"),
        ("cases:\n  - inptu: hello", 9, "  - input: hello"),
        ("provider: opnai", 0, "provider: openai"),
        ("provider:", 0, "provider: anthropic"),
    ]:
        editor.write(body)
        for _ in range(left):
            editor.keys.press("ArrowLeft")
        editor.keys.press("Control+Space")
        expect(editor.offers.first).to_be_visible()
        editor.choose("Enter")
        expect(editor.last_line).to_have_text(line)
    editor.write("", "provider: ")
    expect(editor.offers.filter(has_text="ollama")).to_be_visible()


def test_enter_indents_to_where_the_yaml_goes_on(editor):
    editor.write("cases:", "\n- id: a\ninput: |\nkey:\n- b: c\nd")
    editor.keys.press("Enter")
    editor.keys.press("Backspace")
    editor.keys.type("tags:\n- x\n- y")
    source = editor.tab.page.evaluate("jupyterapp.shell.currentWidget.model.sharedModel.cells[0].source")
    assert yaml.safe_load(source.partition("\n")[2]) == {
        "cases": [{"id": "a", "input": "key:\n- b: c\nd\n", "tags": ["x", "y"]}]
    }


def test_mistakes_are_underlined_while_typing(editor):
    editor.write("function: f\n", "modle: x")
    expect(editor.underlined).to_have_text(["modle"])
    editor.underlined.hover()
    expect(editor.tab.page.locator(".vibenb-problem")).to_have_text("Unknown key modle. Did you mean model?")

    editor.write("function: f\nruns: many\nexpect: [{value: 😀, type: contians}]")
    expect(editor.underlined).to_have_text(["many", "contians"])
    editor.write("provider: opnai\ntemprature: 0\ncases: [{id: a, inptu: x, tgas: y}, {id: a}]")
    expect(editor.underlined).to_have_text(["opnai", "temprature", "inptu", "tgas", "a"])
    editor.write("function: f")
    expect(editor.underlined).to_have_count(0)
    editor.keys.press("ArrowUp")
    editor.keys.press("End")
    editor.keys.type(" --frsh")
    expect(editor.underlined).to_have_text(["%%vibecheck demo --frsh"])


def test_the_launcher_makes_a_notebook_whose_suites_run_from_the_palette(tab, home):
    home.notebook("taken.ipynb", "%%vibecheck example\nfunction: f")
    tab.command("filebrowser:go-to-path", path=home.folder.name)
    tab.command("launcher:create", cwd=home.folder.name)
    tab.page.locator(".jp-LauncherCard:visible", has_text="Vibecheck Notebook").last.click()
    expect(tab.cell(3)).to_contain_text("%%vibecheck example-2")
    tab.wait_for_kernel()

    from_palette(tab, "Run This Notebook's Suites")
    expect(tab.cell(3).locator(".vn-tally")).to_have_text("2 passed of 2")
    tab.wait_for_kernel()
    assert len(orders.run_files(home)) == 1


def test_an_inserted_suite_is_one_that_ci_can_read(tab, home, model):
    notebook = home.notebook("My prompts.ipynb", "x = 1")
    tab.open(notebook, kernel=False)
    from_palette(tab, "Insert Suite Cell")
    expect(tab.cell(2)).to_contain_text("%%vibecheck my-prompts")
    tab.command("vibenb:insert-suite")
    tab.save()
    sources = [cell["source"][0].strip() for cell in json.loads(notebook.read_text())["cells"]]
    assert sources == ["x = 1", "%load_ext vibenb", "%%vibecheck my-prompts", "%%vibecheck my-prompts-2"]
    assert home.cli("run", "-o", "json", code=1).statuses == {"france": "unreviewed"}


def test_the_queue_opens_from_the_palette_and_the_launcher(tab, changed):
    tab.command("filebrowser:go-to-path", path=changed.folder.name)
    from_palette(tab, "Open Review Queue")
    expect(tab.page.locator("#vibenb-panel")).to_be_visible()
    expect(main_view(tab).locator(".vn-row[aria-current=true]")).to_contain_text("ink")

    tab.close_all()
    tab.command("filebrowser:go-to-path", path="/")
    tab.command("launcher:create", cwd=changed.folder.name)
    tab.page.locator(".jp-LauncherCard:visible", has_text="Review Queue").last.click()
    expect(main_view(tab)).to_contain_text("1 passed, 2 failed of 3")
