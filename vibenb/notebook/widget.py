"""The review of some runs, in a notebook."""

import asyncio
from typing import Final, get_args

import msgspec

from vibenb.notebook import reopening
from vibenb.notebook.paired import STYLES, PairedWidget, asset
from vibenb.review import requests
from vibenb.review.compared import compared
from vibenb.review.session import Session
from vibenb.review.static import static
from vibenb.values import Json

_LULL: Final = 0.3
_READING: Final = {kind.__struct_config__.tag for kind in get_args(requests.Reading)}


class ReviewWidget(PairedWidget):
    _esm = asset("widget.js")
    _css = STYLES

    def __init__(self, session: Session) -> None:
        self._session = session
        self._saving: asyncio.TimerHandle | None = None
        self._state: str | None = None
        """Of the view that the saved summary shows."""
        super().__init__(self._view(), session.answer)
        session.on_change = self._push

    def close(self) -> None:
        """A run that nobody can see or stop any more must not go on spending."""
        self._session.stop()
        super().close()

    def _answered(self, request: Json, reply: Json) -> None:
        found_news = request.get("look") and reply.get("result", {}).get("state") != self._state
        if found_news or request.get("ask") not in _READING:
            if self._saving:
                self._saving.cancel()
            # Redrawing the summary must not hold up the next case.
            loop = asyncio.get_running_loop()
            self._saving = loop.call_later(_LULL, lambda: self._save(self._view(keep=None)))

    def _view(self, *, keep: bool | None = False) -> Json:
        with self._session.lock:
            return self._session.view(requests.View(keep=keep))

    def _push(self) -> None:
        view = self._view()
        self.snapshot = msgspec.json.encode(view).decode()
        if view["progress"] is None:
            self._save(view)

    def _reopening(self, view: Json) -> str:
        return reopening.review(self._session.viewer.runs)

    def _static(self, view: Json) -> tuple[str, str]:
        self._state = view.get("state")
        with self._session.lock:
            compares = view["compares"] and view["progress"] is None
            comparison = compared(self._session.viewer.comparison(0), [], 0) if compares else None
        tally = view["summary"]["tally"] if view["summary"] else "not run"
        return static(view, comparison), f"{view['title']}: {tally}"
