"""The History view's charts as small SVG images, for a saved notebook.

Vega draws only where scripts run, and its output is ten times the size. An image also shows in an untrusted notebook.
Each function takes a chart of `charts.py`, as a specification, and draws its rows.
"""

import base64
from collections.abc import Callable, Sequence
from html import escape
from typing import Final

from vibenb.reports.history.charts import AMBER, BLUE, CELLS, GREEN, GREY, KINDS, RED
from vibenb.reports.metric_words import number
from vibenb.reports.phrases import duration, money
from vibenb.reports.text import safe
from vibenb.values import Json
from vibenb.wording import clip, percent

_MOST_RUNS: Final = 100
_TOP: Final = 36
_ROW: Final = 18
_LETTER: Final = 6
"""About the width of a character, in pixels."""
_SHAPES: Final = {
    "circle": "m-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0",
    "triangle-up": "m0-5l5 9h-10z",
    "diamond": "m0-5l5 5l-5 5l-5-5z",
}


class _Plot:
    """Runs from left to right, evenly spaced."""

    def __init__(self, spec: Json, title: str, width: int, height: int, left: int = 56) -> None:
        rows = _rows(spec)
        last = max(row["run"] for row in rows)
        self.rows = [row for row in rows if row["run"] > last - _MOST_RUNS]
        oldest, newest = (pick(self.rows, key=lambda row: row["run"]) for pick in (min, max))
        self._description, self._first, self._most = spec["description"], oldest["run"], 1.0
        self.width, self.left, self.bottom = width, left, _TOP + height
        self.step = (width - left - 8) / (last - self._first + 1)
        self._marks: list[str] = []
        self._below = self.bottom + 16
        self.text(0, 12, title)
        self.text(left, self._below, oldest["Time (UTC)"][:16])
        if newest["run"] != oldest["run"]:
            self.text(width - 8, self._below, newest["Time (UTC)"][:16], anchor="end")

    def x(self, row: Json) -> int:
        return round(float(self.left + (row["run"] - self._first + 0.5) * self.step))

    def y(self, value: float) -> int:
        return round(self.bottom - value / self._most * (self.bottom - _TOP))

    def scale(self, most: float, label: Callable[[float], str]) -> None:
        self._most = most
        for value in (0, most / 2, most):
            self.path(f"M{self.left} {self.y(value)}H{self.width - 8}", stroke=GREY, opacity=0.25)
            self.text(self.left - 6, self.y(value) + 4, label(value), anchor="end")

    def through(self, rows: Sequence[Json], key: str) -> str:
        return " ".join(f"{self.x(row)} {self.y(row[key])}" for row in rows)

    def line(self, rows: Sequence[Json], key: str) -> None:
        if rows:
            self.path(f"M{self.through(rows, key)}", stroke=BLUE)

    def dots(self, rows: Sequence[Json], key: str, colour: str, shape: str) -> None:
        self.path("".join(f"M{self.through([row], key)}{_SHAPES[shape]}" for row in rows), fill=colour)

    def boxes(
        self, boxes: Sequence[tuple[Json, int, int]], width: float, colour: str, opacity: float
    ) -> None:
        """Each is a row, its top and its height."""
        half = max(1, round(width / 2))
        shapes = (f"M{self.x(row) - half} {top}h{2 * half}v{tall}h-{2 * half}z" for row, top, tall in boxes)
        self.path("".join(shapes), fill=colour, opacity=opacity)

    def unknown(self, key: str, colour: str) -> list[Json]:
        """Mark the runs that lack a value, and give the others."""
        for row in self.rows:
            if row[key] is None:
                self.text(self.x(row), self.bottom - 4, "?", colour, "middle")
        return [row for row in self.rows if row[key] is not None]

    def legend(self, entries: Sequence[tuple[str, str]]) -> None:
        self._below, x = self._below + 18, self.left
        for text, colour in entries:
            self.text(x, self._below, text, colour)
            x += _LETTER * len(text) + 12

    def path(self, shape: str, *, fill: str = "none", stroke: str = "none", opacity: float = 1) -> None:
        if shape:
            self._marks.append(f'<path d="{shape}" fill="{fill}" stroke="{stroke}" opacity="{opacity}"/>')

    def text(self, x: int, y: int, text: str, colour: str = GREY, anchor: str = "start") -> None:
        style = f' fill="{colour}"' * (colour != GREY) + f' text-anchor="{anchor}"' * (anchor != "start")
        self._marks.append(f'<text x="{x}" y="{y}"{style}>{escape(safe(text))}</text>')

    def image(self) -> str:
        size = f'width="{self.width}" height="{self._below + 8}" viewBox="0 0 {self.width} {self._below + 8}"'
        style = f'font-family="sans-serif" font-size="11" fill="{GREY}" stroke-width="1.5"'
        svg = f'<svg xmlns="http://www.w3.org/2000/svg" {size} {style}>{"".join(self._marks)}</svg>'
        source = f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"
        return f'<img alt="{escape(self._description)}" src="{source}" style="max-width:100%">'


def _rows(spec: Json) -> list[Json]:
    return [row for rows in spec.get("datasets", {}).values() for row in rows]


def pass_rate(spec: Json) -> str:
    plot = _Plot(spec, "Checks passed, with 95% interval", 760, 150)
    plot.scale(1, percent)
    rated = plot.unknown("rate", AMBER)
    whole = [row for row in rated if row["whole"]]
    if whole:
        plot.path(
            f"M{plot.through(whole, 'low')} {plot.through(whole[::-1], 'high')}z", fill=BLUE, opacity=0.15
        )
    marked = [row for row in plot.rows if row["mark"]]
    plot.path(
        "".join(f"M{plot.x(row)} {_TOP - 16}V{plot.bottom}" for row in marked), stroke=GREY, opacity=0.4
    )
    for row, end in zip(marked, [*map(plot.x, marked[1:]), plot.width], strict=False):
        if (room := (end - plot.x(row) - 4) // _LETTER) > 4:
            plot.text(plot.x(row) + 4, _TOP - 8, clip(row["mark"], room))
    for row in (row for row in plot.rows if row["regression"]):
        x, colour = plot.x(row), RED if row["open"] else GREY
        plot.path(f"M{x} {_TOP}V{plot.bottom}", stroke=colour)
        if row["leads"]:
            shift, anchor = (-6, "end") if x > plot.width / 2 else (6, "start")
            plot.text(x + shift, plot.bottom - 18, row["regression"], colour, anchor)
    plot.line(whole, "rate")
    for kind, (colour, shape) in KINDS.items():
        plot.dots([row for row in rated if row["kind"] == kind], "rate", colour, shape)
    signs = {"circle": "●", "triangle-up": "▲", "diamond": "◆"}
    kinds = {row["kind"] for row in rated}
    if kinds - {"whole run"}:
        plot.legend([(f"{signs[shape]} {k}", colour) for k, (colour, shape) in KINDS.items() if k in kinds])
    return plot.image()


def cost(spec: Json) -> str:
    plot = _Plot(spec, "Cost", 380, 60)
    known = plot.unknown("cost", GREY)
    plot.scale(max((row["cost"] for row in known), default=0) or 1, money)
    for whole, opacity in ((True, 0.85), (False, 0.35)):
        tops = [(row, plot.y(row["cost"])) for row in known if row["whole"] == whole]
        plot.boxes(
            [(row, top, plot.bottom - top) for row, top in tops], min(20, plot.step * 0.65), BLUE, opacity
        )
    return plot.image()


def latency(spec: Json) -> str:
    plot = _Plot(spec, "Median latency", 380, 60)
    timed = [row for row in plot.rows if row["seconds"] is not None]
    plot.scale(max((row["seconds"] for row in timed), default=0) or 1, duration)
    whole = [row for row in timed if row["whole"]]
    plot.line(whole, "seconds")
    plot.dots(whole if plot.step > 10 else [], "seconds", BLUE, "circle")
    plot.dots([row for row in timed if not row["whole"]], "seconds", GREY, "diamond")
    return plot.image()


def metric(spec: Json) -> str:
    plot = _Plot(spec, _rows(spec)[0]["name"], 380, 60)
    if known := [row for row in plot.rows if row["value"] is not None]:
        floors = [row for row in known if row["floor"] is not None]
        most = max(1, *(row["value"] for row in known), *(row["floor"] for row in floors))
        plot.scale(most, lambda value: number(value, known[-1]["unit"]))
        plot.path(f"M{plot.through(floors, 'floor')}" if floors else "", stroke=GREY)
        plot.line([row for row in known if row["whole"]], "value")
        for colour in (BLUE, AMBER, RED):
            plot.dots([row for row in known if row["colour"] == colour], "value", colour, "circle")
    return plot.image()


def heat_map(spec: Json, caption: str) -> str:
    names = {row["row"]: clip(row["Case"], 30) for row in _rows(spec)}
    left = max(56, _LETTER * max(map(len, names.values())) + 16)
    plot = _Plot(spec, caption, 760, _ROW * len(names), left)
    for place, name in names.items():
        plot.text(left - 6, _TOP + _ROW * place + 12, name, anchor="end")
    legend = []
    for status, (colour, sign) in CELLS.items():
        if cells := [
            (row, _TOP + _ROW * row["row"], _ROW - 2) for row in plot.rows if row["Status"] == status
        ]:
            plot.boxes(cells, plot.step - 3, colour, 0.2 if colour == GREEN else 1)
            for row, top, _ in [] if colour == GREEN else cells:
                plot.text(plot.x(row), top + 12, sign, "#fff", "middle")
            legend.append((f"{'■' if colour == GREEN else sign} {status}", colour))
    plot.legend(legend)
    return plot.image()
