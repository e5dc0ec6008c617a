"""A diff's rows as lines of text. What changed shows without colour too: `[-old-]{+new+}`."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Final

from vibenb.diffing import Difference, Segment, TreeRow, diff, preview, tree
from vibenb.diffing.rows import Status, passage_words
from vibenb.diffing.word_diff import marked
from vibenb.reports.text import safe, styled
from vibenb.store.changes import Altered
from vibenb.wording import clip, more

_SIGNS: Final[dict[Status, tuple[str, str | None]]] = {
    "same": (" ", None),
    "changed": ("~", "yellow"),
    "missing": ("-", "red"),
    "new": ("+", "green"),
    "moved": ("↕", "yellow"),
    "tolerated": ("≈", None),
    "ignored": ("·", None),
}
_SHORT: Final = 40
"""Two texts up to this long are shown whole, side by side."""
_QUIET_WIDTH: Final = 80


def tree_lines(rows: Iterable[TreeRow]) -> Iterator[str]:
    for row in rows:
        name = f"{row.section} ({row.label})" if row.section and row.section != row.label else row.label
        name = "" if row.path == "$" and not (row.depth or row.folded or row.prose) else name
        if not (name or row.prose or row.golden or row.output):
            continue  # It only heads the passages of a whole answer.
        sign, colour = _SIGNS[row.status]
        indent, fold = "  " * row.depth, "… " if row.folded else ""
        start = styled(f"{sign} {indent}{fold}{name}", colour, dim=colour is None)
        shown = "" if row.folded else _value(row).replace("\n", f"\n  {indent}{'' if row.prose else '│ '}")
        yield f"{start}: {shown}" if name and shown else start + shown


def difference_lines(differences: Sequence[Difference | Altered], most: int) -> list[str]:
    """Each difference on its own, under its full path."""
    lines = [line for each in differences[:most] for line in _alone(each)]
    return lines + more(len(differences) - most)


def _alone(difference: Difference | Altered) -> Iterator[str]:
    kind, path, golden, output = difference.kind, difference.path, difference.golden, difference.output
    if isinstance(difference, Difference) and (place := difference.place):
        words = passage_words(place.golden, place.output, place.passage)
        row = TreeRow(
            "", 0, difference.name, "", difference.kind, words=words, prose=True, note=place.passage.note
        )
        yield from tree_lines([row])
    elif kind == "changed":
        rows = tree(diff(golden, output).by_passage())
        if rows and rows[0].path == "$":
            rows[0].label, rows[0].path = path, "" if path != "$" else path
            for row in rows[1:] if path != "$" else ():
                row.label = row.label.replace("$:", "passage ", 1) if row.prose else row.label
                row.depth += row.prose
        else:
            yield styled(f"~ {path}", "yellow")
            for row in rows:
                row.depth += 1
        yield from tree_lines(rows)
    elif kind == "moved":
        yield styled(f"↕ {path}: the same items in another order", "yellow")
    else:
        sign, colour, value = ("+", "green", output) if kind == "new" else ("-", "red", golden)
        yield styled(f"{sign} {path}: {preview(value, 400)}", colour)


def _value(row: TreeRow) -> str:
    golden, output = row.golden, row.output
    if row.prose:
        notes = ["within tolerance"] * (row.status == "tolerated") + [row.note] * bool(row.note)
        return "".join(_words(row.words or [])) + (
            styled(f" ({': '.join(notes)})", dim=True) if notes else ""
        )
    if golden is output is None:
        return ""
    if row.status in ("same", "ignored"):
        shown = clip(output or golden or "", _QUIET_WIDTH)
        return styled(f"{shown} (ignored)" if row.status == "ignored" else shown, dim=True)
    if golden is None or output is None:
        return styled(output or golden or "", _SIGNS[row.status][1])
    if row.status == "moved":
        return "in another order"
    if row.words is None and golden[0] + output[0] in ("[[", "{{"):
        return (
            "differs inside" if row.expandable else "" if golden == output else safe(f"{golden} -> {output}")
        )
    note = " (within tolerance)" if row.status == "tolerated" else ""
    if row.words and max(len(golden), len(output)) > _SHORT:
        return "".join(_words(row.words)) + note
    return f"{styled(golden, 'red')} -> {styled(output, 'green')}{note}"


def _words(segments: list[Segment]) -> Iterator[str]:
    for at, (status, text) in enumerate(segments):
        if status == "same":
            yield "\n".join(map(safe, text.split("\n")))
            continue
        colour = "red" if status == "missing" else "green"
        shown = marked(segments, at)
        yield "\n".join(styled(line, colour) for line in (shown.split("\n") if text.strip() else [shown]))
