"""A case's scans beside its diff, in the widget and in the HTML report."""

import math

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.support.lab import Tab
from tests.support.review import Review

RED, GREEN, BLUE = (255, 0, 0), (0, 255, 0), (0, 0, 255)
COLOUR = """async image => {
    await image.decode()
    const canvas = new OffscreenCanvas(1, 1).getContext("2d")
    canvas.drawImage(image, 0, 0)
    return [...canvas.getImageData(0, 0, 1, 1).data.slice(0, 3)]
}"""
SUITE = """
tests:
  - id: scans
    model: demo
    prompt: Read it.
    cases:
      - {id: a, input: [{file: long.pdf}, {file: photo.png}]}
      - {id: b, input: [{file: short.pdf}]}
"""


def walk_through(review):
    page, pane, sheet = (
        review.root.page,
        review.root.locator(".vn-scan-pane"),
        review.root.locator(".vn-sheet"),
    )

    def shows(name, colour):
        image = review.root.get_by_role("img", name=name, exact=True)
        assert image.evaluate(COLOUR) == pytest.approx(colour, abs=6)

    def place():
        return pane.evaluate("pane => [pane.scrollLeft, pane.scrollTop]")

    shows("long.pdf, page 1", RED)
    box = pane.bounding_box()
    assert box["x"] + box["width"] <= review.root.locator(".vn-diff").bounding_box()["x"]
    review.press("Next page of the scan")
    shows("long.pdf, page 2", GREEN)
    review.keys("f")
    shows("photo.png", BLUE)
    review.keys("f", ".", "+", "+")
    expect(review.button("Fit the width")).to_have_text("225%")
    assert sheet.bounding_box()["width"] > 2 * pane.evaluate("pane => pane.clientWidth")

    x, y = box["x"] + 150, box["y"] + 150
    left, top = place()
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x - 40, y - 30)
    page.mouse.up()
    review.keys("J")
    assert place() == pytest.approx([left + 40, top + 110], abs=1)
    review.keys("j")
    shows("short.pdf, page 1", BLUE)
    assert place() == pytest.approx([left + 40, top + 110], abs=1)

    page.keyboard.down("Control")
    page.mouse.wheel(0, -100)
    page.keyboard.up("Control")
    expect(review.button("Fit the width")).to_have_text("289%")


def test_a_scan_is_paged_zoomed_and_panned(browser, tab, home, model):
    def save(name, *colours):
        first, *rest = (Image.new("RGB", (210, 297), colour) for colour in colours)
        first.save(home.folder / name, save_all=bool(rest), append_images=rest)

    save("long.pdf", RED, GREEN, RED)
    save("short.pdf", BLUE, RED)
    save("photo.png", BLUE)
    home.write("vibenb.yaml", SUITE)
    model.respond = lambda request: '{"total": 1}'
    home.cli("run", code=1)
    home.cli("bless", "--all", code=0)
    model.respond = lambda request: '{"total": 7}'
    home.cli("run", "-o", "html=report.html", code=1)

    notebook = home.notebook("review.ipynb", "import vibenb; vibenb.open_run()")
    tab.open(notebook)
    tab.run(0)
    review = Review(tab.cell(0))
    walk_through(review)
    review.keys("+", "+")
    sharpest = math.ceil(math.sqrt(12_000_000 * 210 / 297))  # The most pixels that a page is drawn with.
    expect(review.root.locator(".vn-sheet img")).to_have_js_property("naturalWidth", sharpest)
    tab.save()
    assert "image/webp" not in notebook.read_text()

    with Tab(browser, offline=True) as page:
        page.page.goto((home.folder / "report.html").as_uri())
        walk_through(Review(page.page))
