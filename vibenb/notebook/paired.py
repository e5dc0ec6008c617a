"""A short static summary, and after it a widget that hides it while it lives."""

from collections.abc import Callable
from html import escape
from pathlib import Path
from typing import Any, ClassVar, Final

import anywidget
import msgspec
import traitlets
from IPython import get_ipython
from IPython.display import DisplayHandle, display

from vibenb.values import Json

_STATIC: Final = Path(__file__).parent.parent / "static"
_AFTER: Final = ".jp-OutputArea-child:has(.vn-static) + .jp-OutputArea-child"
_HIDE_DEAD_WIDGET: Final = f"<style>{_AFTER}:not(:has(.vn)){{display:none}}</style>"
_HIDE_STATIC: Final = ".jp-OutputArea-child:has(.vn-static):has(+ * .vn){display:none}"


def asset(name: str) -> str:
    return (_STATIC / name).read_text(encoding="utf-8")


STYLES: Final = asset("review.css") + _HIDE_STATIC


class PairedWidget(anywidget.AnyWidget):
    """Only the first view is widget state. All else is fetched when it is looked at."""

    snapshot = traitlets.Unicode().tag(sync=True)
    reopen = traitlets.Unicode().tag(sync=True)
    """A line that brings the widget back in a new kernel; empty if only its cell can."""
    _by_cell: ClassVar[dict[str, tuple[str, list["PairedWidget"]]]] = {}

    def __init__(self, view: Json, answer: Callable[[Json], Json]) -> None:
        self._summary: DisplayHandle | None = None
        self._ask = answer
        super().__init__(snapshot=msgspec.json.encode(view).decode())
        self.on_msg(self._answer)

    def show(self) -> None:
        """Two outputs, since one that held both would reopen as a widget error."""
        self._close_earlier()
        self._summary = DisplayHandle()  # type: ignore[no-untyped-call]
        self._summary.display(self._bundle(msgspec.json.decode(self.snapshot)), raw=True)  # type: ignore[no-untyped-call]
        display(self)  # type: ignore[no-untyped-call]

    def _close_earlier(self) -> None:
        """Running a cell again clears its widgets from the page. Their runs must not pile up in the kernel."""
        message = get_ipython().get_parent()
        cell, execution = message.get("metadata", {}).get("cellId"), message.get("msg_id")
        if cell is None:
            return
        earlier, widgets = self._by_cell.get(cell, (execution, []))
        for widget in widgets if earlier != execution else ():
            widget._summary = None
            widget.close()
        self._by_cell[cell] = execution, [*(widgets if earlier == execution else ()), self]

    def _repr_mimebundle_(self, **options: Any) -> Any:
        """Where no widget can be drawn, the static summary has said it all."""
        bundle = super()._repr_mimebundle_(**options)
        return bundle and (bundle[0] | {"text/plain": ""}, bundle[1])

    def _answer(self, _: object, message: Json, buffers: object) -> None:
        self.send({"id": message["id"]})  # So that a slow answer is not taken for a dead kernel.
        reply = {"error": "Something went wrong in vibenb. The kernel's log has the traceback."}
        try:
            reply = self._ask(message["request"])
        finally:
            self.send({"id": message["id"], "reply": reply})
        self._answered(message["request"], reply)

    def _save(self, view: Json) -> None:
        if self._summary:
            self._summary.update(self._bundle(view), raw=True)  # type: ignore[no-untyped-call]

    def _bundle(self, view: Json) -> dict[str, str]:
        html, text = self._static(view)
        self.reopen = self._reopening(view)
        how = f"run: <code>{escape(self.reopen)}</code>" if self.reopen else "run the cell again."
        html += f'<p class="tex2jax_ignore mathjax_ignore"><small>To get the buttons back, {how}</small></p>'
        return {"text/html": _HIDE_DEAD_WIDGET + html, "text/plain": text}

    def _answered(self, request: Json, reply: Json) -> None:
        """Save the summary again, if the request may have changed it."""
        raise NotImplementedError

    def _reopening(self, view: Json) -> str:
        """The value of `reopen`."""
        raise NotImplementedError

    def _static(self, view: Json) -> tuple[str, str]:
        """The summary, as HTML and as text."""
        raise NotImplementedError
