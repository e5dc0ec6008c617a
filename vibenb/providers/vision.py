"""Images and PDFs in a request: where they go, what the vendors refuse, and the tokens that they count.

The figures are those of each vendor's guide to vision and to PDFs. Where they differ by model, the limit is the
highest, so that nothing is refused here which a vendor would take.
"""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from vibenb.errors import SuiteError
from vibenb.providers.base import Endpoint, File, Message, Part, Request, Text
from vibenb.spec.attachments.attachment import MARKER, PDF, Attachment
from vibenb.spec.attachments.contents import Contents, contents_of

_MB = 2**20
_AROUND = 100
"""Tokens allowed for what a vendor writes around each image or page."""
_COMMON = ("image/png", "image/jpeg", "image/webp", PDF)
_LIKELY_PAGE = (1275, 1650)
"""Letter paper at 150 dots an inch. No vendor says how large it draws a page."""
_LARGEST_PAGES = ((2576, 2576), (768, 2048))
_LIKELY_UNSEEN, _MOST_PER_IMAGE, _MOST_PER_DOCUMENT = 1500, 50_000, 1_000_000
"""For a file that a function sends by itself, or a model whose rule is not known."""

_OPENAI_TILES = {
    "gpt-4o-mini": (2833, 5667),
    r"gpt-4(?!\.1-(mini|nano))|o1|o3": (85, 170),
    r"gpt-5(\.1)?(-chat|-pro|-2|$)": (70, 140),
}
"""Tokens for the image, and for each tile of 512 pixels."""
_OPENAI_PATCHES = {
    r"gpt-(4\.1|5)-nano": (1536, 2.46),
    r"gpt-(4\.1|5)-mini|o4": (1536, 1.72),
    r"gpt-5\.4": (2500, 1.2),
    r"gpt-5\.[23]": (6144, 1.2),
    r"gpt-5\.5": (10_000, 1.2),
}
"""The patches of 32 pixels that an image is scaled to fit, and tokens for each. Later models scale nothing."""
_MOST_PATCHES = 30_000


def _patches(width: float, height: float, side: int) -> int:
    return math.ceil(width / side) * math.ceil(height / side)


def _openai_image(model: str, width: int, height: int) -> int:
    for pattern, (base, each) in _OPENAI_TILES.items():
        if re.search(pattern, model):
            scale = min(1, 2048 / max(width, height), 768 / min(width, height))
            return base + each * _patches(round(width * scale), round(height * scale), 512)
    most, factor = next(
        (rule for name, rule in _OPENAI_PATCHES.items() if re.search(name, model)), (math.inf, 1.2)
    )
    return math.ceil(min(_patches(width, height, 32), most) * factor)


def _anthropic_image(model: str, width: int, height: int) -> int:
    before_4_7 = re.search(r"claude-(3|[a-z]+-4([-.][0-6])?(?![-.]?\d\b))", model)
    edge, most = (1568, 1568) if before_4_7 else (2576, 4784)
    scale = min(1, edge / max(width, height))
    return min(_patches(round(width * scale), round(height * scale), 28), most)


def _google_image(model: str, width: int, height: int) -> int:
    if not re.search(r"gemini-[12]\b", model):
        return 1120
    if max(width, height) <= 384:
        return 258
    return 258 * _patches(width, height, min(max(int(min(width, height) / 1.5), 256), 768))


class _Vendor(Struct, frozen=True):
    name: str
    models: str
    image_tokens: Callable[[str, int, int], int]
    types: tuple[str, ...]
    images: int
    request_bytes: int
    """Like `image_bytes`, once encoded in base64."""
    image_bytes: float = math.inf
    pdf_bytes: float = math.inf
    pages: float = math.inf


_OPENAI = _Vendor(
    "OpenAI", r"gpt-\d|(^|/)o\d", _openai_image, (*_COMMON, "image/gif"), 1500, 512 * _MB, pdf_bytes=50 * _MB
)
_ANTHROPIC = _Vendor(
    "Anthropic", "claude", _anthropic_image, (*_COMMON, "image/gif"), 600, 128 * _MB, 10 * _MB, pages=600
)
_GOOGLE = _Vendor(
    "Google",
    "gemini",
    _google_image,
    (*_COMMON, "image/heic"),
    3600,
    100 * _MB,
    pdf_bytes=50 * _MB,
    pages=1000,
)


def _vendor(endpoint: Endpoint, model: str) -> _Vendor | None:
    """Whose model it is, through whichever gateway. At Azure, its name is the user's own."""
    named = (each for each in (_OPENAI, _ANTHROPIC, _GOOGLE) if re.search(each.models, model))
    return next(named, _OPENAI if endpoint.provider == "azure" else None)


def with_files(messages: Iterable[Message], files: Iterable[File]) -> tuple[Message, ...]:
    """Each of these files takes the place of its marker in the user's turns."""
    by_start = {file.digest[:12]: file for file in files}

    def parts(text: str) -> Iterable[Part]:
        start = 0
        for found in MARKER.finditer(text):
            if file := by_start.get(found[2]):
                yield from (Text(text[start : found.start()].strip()), file)
                start = found.end()
        yield Text(text[start:].strip())

    def filled(turn: Message) -> Message:
        split = list(parts(turn.content)) if turn.role == "user" and not turn.parts else []
        return Message.of("user", *(part for part in split if part != Text(""))) if len(split) > 1 else turn

    return tuple(map(filled, messages) if by_start else messages)


def attach(request: Request, files: Sequence[Attachment]) -> Request:
    """A file's name is not sent: it could give the answer away, and a renamed file is the same request."""
    if not files:
        return request
    sent = (
        File(each.digest, each.media_type, "document.pdf" * (each.media_type == PDF), detail=each.detail)
        for each in files
    )
    return replace(request, messages=with_files(request.messages, sent))


def check(endpoint: Endpoint, request: Request, files: Mapping[str, Attachment]) -> None:
    """Raise SuiteError if the request's files are bound to be refused."""
    sent = [(files[part.digest], contents_of(files[part.digest])) for part in request.files] if files else []
    if not (sent and (vendor := _vendor(endpoint, request.model))):
        return
    pdfs = [file for file, _ in sent if file.media_type == PDF]
    for file, contents in sent:
        if objection := _objection(vendor, request.model, file, contents, len(sent)):
            raise SuiteError(f"{file.shown} {objection}")
    totals = (
        ("images", len(sent) - len(pdfs), vendor.images),
        ("pages", sum(contents.pages for _, contents in sent), vendor.pages),
        ("MB of PDF", sum(file.size for file in pdfs) / _MB, vendor.pdf_bytes / _MB),
        ("MB in base64", sum(file.size for file, _ in sent) * 4 / 3 / _MB, vendor.request_bytes / _MB),
    )
    for unit, total, limit in totals:
        if total > limit:
            raise SuiteError(
                f"the request with {sent[0][0].shown} holds {math.ceil(total):,} {unit}, and {vendor.name} takes "
                f"at most {limit:,.0f}. Split it up."
            )


def _objection(vendor: _Vendor, model: str, file: Attachment, contents: Contents, count: int) -> str | None:
    if file.media_type not in vendor.types or (contents.animated and vendor is _OPENAI):
        kind = (
            "an animated GIF"
            if contents.animated
            else f"a {file.media_type.removeprefix('image/').upper()} image"
        )
        return f"is {kind}, which {vendor.name} does not take. Convert it to PNG or JPEG."
    if file.media_type == PDF:
        return None
    if file.size * 4 / 3 > vendor.image_bytes:
        limit = f"{vendor.image_bytes * 3 / 4 / _MB:g} MB"
        return f"holds {file.size / _MB:.1f} MB, and {vendor.name} takes an image of at most {limit}. Make it smaller."
    width, height, limit = contents.width, contents.height, ""
    if vendor is _ANTHROPIC and max(width, height) > (edge := 8000 if count <= 20 else 3000):
        limit = f"{edge} a side" + (" in a request with more than 20 files" if count > 20 else "")
    elif (
        vendor is _OPENAI
        and "gpt-4o" not in model
        and _openai_image(model, width, height) > _MOST_PATCHES * 1.2
    ):
        limit = f"{_MOST_PATCHES:,} patches of 32 by 32"
    return limit and f"has {width} by {height} pixels, and {model} takes at most {limit}. Scale it down."


def tokens(endpoint: Endpoint, request: Request, files: Mapping[str, Attachment]) -> tuple[int, int]:
    """What the request's files are likely to count, and the most that they can."""
    if not (parts := request.files):
        return 0, 0
    vendor = _vendor(endpoint, request.model)
    counts = [_tokens(vendor, request.model, part, files.get(part.digest)) for part in parts]
    return sum(likely for likely, _ in counts), sum(most for _, most in counts)


def _tokens(vendor: _Vendor | None, model: str, part: File, file: Attachment | None) -> tuple[int, int]:
    if file is None:
        return _LIKELY_UNSEEN, _MOST_PER_IMAGE if part.is_image else _MOST_PER_DOCUMENT
    contents = contents_of(file)
    if vendor is None:
        likely, most = _LIKELY_UNSEEN, _MOST_PER_IMAGE
    elif part.is_image:
        likely = vendor.image_tokens(model, contents.width or 4032, contents.height or 3024)
        most = max(likely, 2240) if vendor is _GOOGLE else likely  # Its highest `media_resolution`.
    elif vendor is _GOOGLE:  # It does not charge for a PDF's text.
        return contents.pages * (258 if re.search(r"gemini-[12]\b", model) else 560), contents.pages * 1120
    else:
        likely = vendor.image_tokens(model, *_LIKELY_PAGE)
        most = max(vendor.image_tokens(model, *size) for size in _LARGEST_PAGES)
    pages = contents.pages or 1
    return pages * likely + contents.text_bytes // 4, pages * (most + _AROUND) + contents.text_bytes
