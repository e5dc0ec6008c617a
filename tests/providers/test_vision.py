"""Files are counted and refused as each vendor's guide says."""

import dataclasses

import pytest

import vibenb
from tests.support.model_server import Answer
from tests.support.scans import drawn
from vibenb.errors import SuiteError, VibenbError
from vibenb.providers import vision
from vibenb.providers.base import Endpoint, Message, Request
from vibenb.spec.attachments.attachment import from_bytes


def asked(model, *files):
    request = Request(model, (Message("user", " ".join(file.marker for file in files)),))
    return Endpoint("openai"), vision.attach(request, files), {file.digest: file for file in files}


@pytest.mark.parametrize(
    ("model", "size", "tokens"),
    [
        ("gpt-4o", (1024, 1024), 765),
        ("gpt-4o", (2048, 4096), 1105),
        ("gpt-4o-mini", (512, 512), 8500),
        ("gpt-5", (512, 512), 210),
        ("gpt-4.1-nano", (1024, 1024), 2520),
        ("gpt-5.4", (2048, 2048), 3000),
        ("gpt-6-astra", (1024, 1024), 1229),
        ("gpt-6-astra", (4000, 3000), 14100),
        ("claude-haiku-4-5", (1000, 1000), 1296),
        ("claude-sonnet-4-20250514", (2048, 2048), 1568),
        ("claude-opus-4-7", (1920, 1080), 2691),
        ("anthropic/claude-haiku-5-5", (4000, 3000), 4784),
        ("gemini-2.5-flash", (384, 384), 258),
        ("gemini-2.5-flash", (960, 540), 6 * 258),
        ("gemini-3.8-flash", (960, 540), 1120),
    ],
)
def test_an_image_counts_by_its_pixels(model, size, tokens):
    likely, most = vision.tokens(*asked(model, from_bytes(drawn(size=size))))
    assert likely == tokens < most


@pytest.mark.parametrize("model", ["gpt-6-luna", "claude-haiku-5-5", "gemini-3.8-flash", "llava"])
def test_a_pdf_counts_by_its_pages(model):
    one, three = (vision.tokens(*asked(model, from_bytes(drawn(kind="PDF", pages=n)))) for n in (1, 3))
    assert 500 < one[0] < one[1]
    assert three == (3 * one[0], 3 * one[1])


@pytest.mark.parametrize(
    ("model", "made", "megabytes", "times", "message"),
    [
        ("claude-haiku-5-5", {}, 8, 1, "an image of at most 7.5 MB"),
        ("claude-haiku-5-5", {}, 7, 14, "MB in base64"),
        ("claude-haiku-5-5", {}, 0, 601, "601 images"),
        ("claude-haiku-5-5", {"size": (3001, 8)}, 0, 21, "more than 20 files"),
        ("claude-haiku-5-5", {"kind": "PDF", "pages": 7}, 0, 86, "602 pages"),
        ("gpt-6-luna", {"size": (32, 32 * 30_001)}, 0, 1, "30,000 patches"),
        ("gpt-6-luna", {"kind": "PDF"}, 26, 2, "52 MB of PDF"),
        ("gemini-3.8-flash", {"kind": "PDF", "pages": 7}, 0, 143, "1,001 pages"),
    ],
)
def test_past_a_vendors_limit(model, made, megabytes, times, message):
    file = dataclasses.replace(from_bytes(drawn(**made)), size=megabytes * 2**20)
    with pytest.raises(SuiteError, match=message):
        vision.check(*asked(model, *[file] * times))
    vision.check(*asked(model, *[file] * (times - 1)))
    vision.check(*asked("a-model-of-my-own", *[file] * times))


def test_the_cap_counts_the_pages(project, model):
    def run(pages):
        keys = {"prices": {"gpt-6-luna": {"input": 100, "output": 0}}, "max_tokens": 5}
        cases = [{"input": drawn(kind="PDF", pages=pages), "expected": "ok"}]
        return vibenb.Suite("cap", folder=project.folder, model="gpt-6-luna", cases=cases, **keys).run(
            max_cost=1
        )

    model.respond = lambda request: Answer("ok")
    with pytest.raises(VibenbError, match="cap"):
        run(20)
    assert model.requests == []
    assert run(1).passed
