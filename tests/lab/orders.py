"""A small project for the extension's tests, and the ways to its parts on the page."""

from playwright.sync_api import expect

SUITE = """
    %%vibecheck orders
    function: pipeline.py:extract
    cases:
      - {id: pens, input: 3 pens}
      - {id: ink, input: 2 ink}
      - {id: pads, input: 12 pads}
"""


def pipeline(project, **changed):
    """`changed` holds fields to replace, by item. Importing it leaves a mark."""
    project.write(
        "pipeline.py",
        f"""
        import pathlib
        pathlib.Path(__file__).with_name("imported").touch()

        def extract(ctx):
            quantity, item = ctx.input.split()
            return {{"item": item, "quantity": int(quantity)}} | ctx.vars | {changed!r}.get(item, {{}})
        """,
    )


def unreviewed(project):
    """Run once, with no goldens."""
    pipeline(project)
    project.notebook("orders.ipynb", "%load_ext vibenb", SUITE)
    project.cli("run", code=1)
    return project


def changed(project):
    """Blessed, and run again with two fields of `ink` and one of `pads` changed."""
    unreviewed(project).cli("bless", "--all", code=0)
    pipeline(project, ink={"item": "toner", "quantity": 20}, pads={"quantity": 120})
    project.cli("run", code=1)
    (project.folder / "imported").unlink()
    return project


def run_files(project):
    return sorted((project.folder / ".vibenb" / "runs").glob("*.vibenb-run"))


def show_panel(tab, project):
    """Go to the project's folder in the file browser, then to the panel."""
    tab.command("filebrowser:go-to-path", path=project.folder.relative_to(tab.lab.root).as_posix())
    tab.page.locator('.lm-TabBar-tab[data-id="vibenb-panel"]').click()
    panel = tab.page.locator("#vibenb-panel")
    expect(panel.locator("header")).to_have_text(project.folder.name)
    return panel


def main_view(tab):
    return tab.page.locator("#jp-main-dock-panel > .jp-MainAreaWidget:not(.lm-mod-hidden) .vn-tab")


def from_palette(tab, label):
    tab.command("apputils:activate-command-palette")
    tab.page.locator(".lm-CommandPalette-input").fill(label)
    tab.page.locator(".lm-CommandPalette-itemLabel", has_text=label).click()
