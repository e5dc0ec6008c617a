"""What the review is sent of a case's images and PDFs."""

import base64
import io
import json
import random
import re

import pytest
from PIL import Image

import vibenb
from vibenb.actions.runs import stored_runs
from vibenb.review import html_report, rasterise
from vibenb.review.session import Session
from vibenb.review.views import scans
from vibenb.store import blobs
from vibenb.store.root import Store

RED, BLUE, WHITE = (255, 0, 0), (0, 0, 255), (255, 255, 255)


def saved(image, kind, **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def sheets(kind, *colours, size=(200, 300)):
    first, *rest = (Image.new("RGB", size, colour) for colour in colours)
    return saved(first, kind, **({"save_all": True, "append_images": rest} if rest else {}))


def on_its_side():
    """Red on the left as it is stored, so on top once it is turned."""
    image, exif = Image.new("RGB", (300, 200), BLUE), Image.Exif()
    image.paste(RED, (0, 0, 150, 200))
    exif[0x0112] = 6
    return saved(image, "JPEG", exif=exif)


def picture(source):
    kind, data = source.split(",")
    assert kind == "data:image/webp;base64"
    return Image.open(io.BytesIO(base64.b64decode(data))).convert("RGB")


def page_of(project, content, number=0, width=800):
    store = Store.near(project.folder)
    return scans.page(store, blobs.put(store, io.BytesIO(content)), number, width)


DRAWN = {
    "small": (lambda: sheets("PNG", RED), 0, (200, 300), RED, 1),
    "large": (lambda: sheets("JPEG", RED, size=(3400, 1700)), 0, (800, 400), RED, 1),
    "turned": (on_its_side, 0, (200, 300), RED, 1),
    "clear": (lambda: saved(Image.new("RGBA", (20, 30)), "PNG"), 0, (20, 30), WHITE, 1),
    "16 bits": (lambda: saved(Image.new("I;16", (20, 30), 0x8000), "PNG"), 0, (20, 30), (128,) * 3, 1),
    "long": (lambda: sheets("PNG", RED, size=(40, 32_000)), 0, (20, 16_000), RED, 1),
    "fax": (lambda: sheets("TIFF", RED, BLUE), 1, (200, 300), BLUE, 2),
    "pdf": (lambda: sheets("PDF", RED, BLUE, RED), 1, (800, 1200), BLUE, 3),
}


@pytest.mark.parametrize(("make", "number", "size", "colour", "pages"), DRAWN.values(), ids=DRAWN)
def test_a_page_is_upright_and_of_bounded_size(project, make, number, size, colour, pages):
    page = page_of(project, make(), number)
    drawn = picture(page.source)

    assert (drawn.size, page.pages) == (size, pages)
    assert drawn.getpixel((size[0] - 5, 5)) == pytest.approx(colour, abs=6)
    assert page.sharpest == (size[0] < 800 and size[1] < 16_000)


@pytest.mark.parametrize(
    ("content", "number"),
    [
        (b"<svg xmlns='http://www.w3.org/2000/svg' onload='alert(1)'/>", 0),
        (b"%PDF-1.4\nnothing", 0),
        (sheets("PNG", RED)[:90], 0),
        (sheets("PDF", RED), 1),
    ],
    ids=["svg", "damaged pdf", "cut png", "no such page"],
)
def test_what_cannot_be_drawn_is_said_and_never_sent(project, content, number):
    page = page_of(project, content, number)
    assert (page.source, page.problem[:21]) == ("", "This cannot be drawn:")


def test_a_decoder_that_takes_too_long_is_replaced(project, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr(rasterise, "_SECONDS", 0.001)
        assert "took over" in page_of(project, sheets("PDF", RED), width=3200).problem
    assert page_of(project, sheets("PDF", RED)).source


def run(project, files, wrong=()):
    (project.folder / "scans").mkdir(exist_ok=True)
    for name, content in files.items():
        (project.folder / "scans" / name).write_bytes(content)
    vibenb.Suite(
        "scans",
        folder=project.folder,
        function=lambda ctx: "no" if any(name in str(ctx.input) for name in wrong) else "yes",
        cases_file="scans",
        expect=[{"type": "contains", "value": "yes"}],
    ).run()
    return stored_runs.latest([Store.near(project.folder)])


def test_a_run_shows_what_it_was_given_or_nothing(project):
    old = run(project, {"a.png": sheets("PNG", RED)})
    new = run(project, {"a.png": sheets("PNG", BLUE)})
    session = Session(old)
    (file,) = session.answer({"ask": "case", "case": 0})["result"]["files"]

    def shown():
        return session.answer({"ask": "scan", "digest": file["digest"], "width": 800})["result"]

    assert file["name"].endswith("a.png")
    assert picture(shown()["source"]).getpixel((0, 0)) == pytest.approx(RED, abs=6)
    beside = Session(old, new).answer({"ask": "beside", "id": old.suites[0].cases[0].id})["result"]
    assert len({each["text"] for each in beside["input"][:2] if "a.png #" in each["text"]}) == 2
    assert re.search(r"Files: \S*a\.png\n", project.cli("report", new.suites[0].cases[0].id).out)

    blob = project.folder / ".vibenb" / "blobs" / file["digest"]
    blob.write_bytes(sheets("PNG", BLUE))
    assert (shown()["source"], "is damaged" in shown()["problem"]) == ("", True)
    blob.unlink()
    assert (shown()["source"], "Run the suite again" in shown()["problem"]) == ("", True)


def test_a_report_has_room_for_failed_cases_first(project, monkeypatch):
    def report(stored):
        text = html_report.render(stored)
        data = json.loads(re.search(r'type="application/json">(.*?)</script>', text)[1])
        names = {file.digest: file.name[-5:] for case in stored.suites[0].cases for file in case.info.files}
        return text, {names[digest]: len(pages) for digest, pages in data["scanPages"].items()}

    noise = {
        f"{n}.png": Image.frombytes("L", (99, 99), random.Random(n).randbytes(99 * 99)) for n in range(4)
    }
    files = {name: saved(image, "PNG") for name, image in noise.items()}
    stored = run(
        project, files | {"m.pdf": sheets("PDF", RED, BLUE, RED, size=(300, 20))}, ["3.png", "m.pdf"]
    )

    text, pages = report(stored)
    assert (sum(pages.values()), "scans, those of failed" in text) == (7, False)
    monkeypatch.setattr(scans, "MOST_PAGES", 3)
    text, pages = report(stored)
    assert pages == {"3.png": 1, "m.pdf": 2}
    assert "has 2 of 5 scans, 1 of them without the later pages" in text
    monkeypatch.setattr(scans, "MOST_BYTES", 100)
    assert report(stored)[1] == {}


def test_a_functions_file_is_shown_by_its_name_in_the_project(project):
    stored = run(project, {"a.png": sheets("PNG", RED)})
    assert stored.suites[0].cases[0].info.label == "scans/a.png"
    (asked,) = Session(stored).answer({"ask": "case", "case": 0})["result"]["input"]
    assert asked["text"] == "a.png"
