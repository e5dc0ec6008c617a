"""The images and PDFs that a case was given, a page at a time, as the run sent them."""

import base64
import heapq
from collections.abc import Iterable
from typing import Final

from vibenb.engine.results import CaseResult, SuiteResult
from vibenb.errors import StoreError
from vibenb.review.common import View
from vibenb.review.rasterise import Rasteriser
from vibenb.store import blobs
from vibenb.store.root import Store

MOST_BYTES: Final = 20_000_000
MOST_PAGES: Final = 300
"""Of all the scans in a page that has no Python behind it."""
_EMBEDDED_WIDTH: Final = 1200
_rasteriser: Final = Rasteriser()


class ScanFile(View):
    name: str
    digest: str


class ScanPage(View):
    source: str
    """A `data:` URL. Empty where there is a `problem`."""
    pages: int
    """How many the file has."""
    sharpest: bool
    """Asking for a greater width would show no more."""
    problem: str = ""


def files(case: CaseResult) -> list[ScanFile]:
    return [ScanFile(each.name or each.media_type, each.digest) for each in case.info.files]


def page(store: Store, digest: str, number: int, width: int) -> ScanPage:
    """From the store's copy, which is held to its digest: the file in the project may have been edited since."""
    try:
        content = b"".join(blobs.read(store, digest))
    except StoreError as error:
        return ScanPage("", 1, True, f"The copy that this run kept cannot be shown. {error}")
    raster = _rasteriser.page(content, number, width)
    if raster.problem:
        return ScanPage("", raster.pages, True, f"This cannot be drawn: {raster.problem}.")
    source = f"data:image/webp;base64,{base64.b64encode(raster.webp).decode()}"
    return ScanPage(source, raster.pages, raster.sharpest)


def embedded(cases: Iterable[tuple[SuiteResult, CaseResult]]) -> dict[str, list[ScanPage]]:
    """By digest, the first pages of as many files as there is room for. `cases` come worst first.

    Cases that did not pass get the room before any that did, and among them each file's first page before any second.
    """
    queue: dict[str, tuple[bool, int, int, str, Store]] = {}
    for suite, case in cases:
        fine = case.status == "passed" or case.fails_as_known
        for file in case.info.files:
            queue.setdefault(file.digest, (fine, 0, len(queue), file.digest, suite.store))
    waiting, room = sorted(queue.values()), MOST_BYTES
    found: dict[str, list[ScanPage]] = {}
    for _ in range(MOST_PAGES):
        if not waiting:
            break
        fine, number, rank, digest, store = heapq.heappop(waiting)
        drawn = page(store, digest, number, _EMBEDDED_WIDTH)
        if (room := room - len(drawn.source)) < 0:
            break
        drawn.sharpest = True
        found.setdefault(digest, []).append(drawn)
        if number + 1 < drawn.pages:
            heapq.heappush(waiting, (fine, number + 1, rank, digest, store))
    return found


def left_out(cases: Iterable[CaseResult], found: dict[str, list[ScanPage]]) -> str:
    """What a page does not show of these cases' files. Empty if it shows all."""
    digests = {file.digest for case in cases for file in case.info.files}
    shown = [found[digest] for digest in digests if digest in found]
    cut = sum(len(pages) < pages[0].pages for pages in shown)
    if len(shown) == len(digests) and not cut:
        return ""
    part = f", {cut:,} of them without the later pages" * bool(cut)
    return (
        f"To stay small, this page has {len(shown):,} of {len(digests):,} scans{part}, those of failed cases first. "
        "The review in JupyterLab has them all."
    )
