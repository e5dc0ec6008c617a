"""The README and docs/, taken apart."""

import functools
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

import mistune

ROOT = Path(__file__).parents[2]
PAGES = sorted(path.relative_to(ROOT).as_posix() for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
WALKS = [page for page in PAGES if page.startswith(("docs/tutorial", "docs/guides/"))]
"""The pages that are followed from top to bottom. On the others, each example stands alone."""

_parse = mistune.create_markdown(renderer=None, plugins=["table"])


@dataclass(frozen=True)
class Block:
    page: str
    line: int
    language: str
    text: str

    @property
    def file(self):
        """The name that ends the paragraph before it, as in "Save this as `a.py`:"."""
        named = re.search(r"`([\w/]+\.\w+)`:\n\n```\w+\n\Z", read(self.page).partition(self.text)[0])
        return named and named[1]

    def __str__(self):
        return f"{self.page}:{self.line}"


def nodes(markdown, *types):
    pending = _parse(markdown)[::-1]
    while pending:
        node = pending.pop()
        pending += node.get("children", [])[::-1]
        if node["type"] in types:
            yield node


@functools.cache
def read(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(*pages):
    """The fenced ones; by default, those that stand alone."""
    return [
        Block(
            page, read(page).partition(text)[0].count("\n") + 1, node.get("attrs", {}).get("info", ""), text
        )
        for page in pages or sorted(set(PAGES) - set(WALKS))
        for node in nodes(read(page), "block_code")
        if node["style"] == "fenced" and (text := node["raw"])
    ]


def commands(text):
    """The arguments of each `nbvibe` line, in a shell or in a workflow's step."""
    lines = re.findall(r"^(?:\$ | *- run: )?(?:uvx --from \S+ )?nbvibe( .*)", text, re.MULTILINE)
    return [shlex.split(re.sub(r"\$\{\{.*?\}\}", "1", line), comments=True) for line in lines]


def anchors(path):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(markdown, file):
    broken = []
    for url in (node["attrs"]["url"] for node in nodes(markdown, "link", "image")):
        name, _, anchor = url.partition("#")
        target = file.parent / name if name else file
        if "://" not in url and (not target.exists() or (anchor and anchor not in anchors(target))):
            broken.append(url)
    return broken
