"""A session in a notebook: a short static summary, and after it the widget that hides it while it lives."""

from pathlib import Path
from typing import Any, Final

import anywidget
import msgspec
import traitlets
from IPython.display import DisplayHandle, display

from vibenb.notebook import requests
from vibenb.notebook.session import Session
from vibenb.reports.views.compared import compared
from vibenb.reports.views.static import static
from vibenb.values import Json

_STATIC: Final = Path(__file__).parent.parent / "static"
_AFTER: Final = ".jp-OutputArea-child:has(.vn-static) + .jp-OutputArea-child"
_HIDE_DEAD_WIDGET: Final = f"<style>{_AFTER}:not(:has(.vn)){{display:none}}</style>"
_HIDE_STATIC: Final = ".jp-OutputArea-child:has(.vn-static):has(+ * .vn){display:none}"
_READING: Final = ("view", "case", "settling", "groups", "group_rules", "compare", "beside", "change")


class ReviewWidget(anywidget.AnyWidget):
    """Only the first page is widget state. All else is fetched when it is looked at."""

    _esm = (_STATIC / "widget.js").read_text(encoding="utf-8")
    _css = (_STATIC / "review.css").read_text(encoding="utf-8") + _HIDE_STATIC
    snapshot = traitlets.Unicode().tag(sync=True)

    def __init__(self, session: Session) -> None:
        self._session = session
        self._summary: DisplayHandle | None = None
        super().__init__(snapshot=msgspec.json.encode(self._view()).decode())
        self.on_msg(self._answer)
        session.on_change = self._push

    def show(self) -> None:
        """Two outputs, since one that held both would reopen as a widget error."""
        self._summary = DisplayHandle()  # type: ignore[no-untyped-call]
        self._summary.display(self._static(msgspec.json.decode(self.snapshot)), raw=True)  # type: ignore[no-untyped-call]
        display(self)  # type: ignore[no-untyped-call]

    def _repr_mimebundle_(self, **options: Any) -> Any:
        """Where no widget can be drawn, the static summary has said it all."""
        bundle = super()._repr_mimebundle_(**options)
        return bundle and (bundle[0] | {"text/plain": ""}, bundle[1])

    def _answer(self, _: object, message: Json, buffers: object) -> None:
        self.send({"id": message["id"]})  # So that a slow answer is not taken for a dead kernel.
        reply = {"error": "Something went wrong in vibenb. The kernel's log has the traceback."}
        try:
            reply = self._session.answer(message["request"])
        finally:
            self.send({"id": message["id"], "reply": reply})
        if message["request"].get("ask") not in _READING:
            self._save(self._view(keep=None))

    def _view(self, *, keep: bool | None = False) -> Json:
        with self._session.lock:
            return self._session.view(requests.View(keep=keep))

    def _push(self) -> None:
        view = self._view()
        self.snapshot = msgspec.json.encode(view).decode()
        if view["progress"] is None:
            self._save(view)

    def _save(self, view: Json) -> None:
        if self._summary:
            self._summary.update(self._static(view), raw=True)  # type: ignore[no-untyped-call]

    def _static(self, view: Json) -> dict[str, str]:
        with self._session.lock:
            compares = view["compares"] and view["progress"] is None
            comparison = compared(self._session.viewer.comparison(0), [], 0) if compares else None
        tally = view["summary"]["tally"] if view["summary"] else "not run"
        return {
            "text/html": _HIDE_DEAD_WIDGET + static(view, comparison),
            "text/plain": f"{view['title']}: {tally}",
        }
