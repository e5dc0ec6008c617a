"""The History view, in a notebook."""

from vibenb.notebook import reopening
from vibenb.notebook.paired import STYLES, PairedWidget, asset
from vibenb.review.history.session import RUNS_AT_FIRST, HistorySession
from vibenb.review.history.static import static
from vibenb.values import Json


class HistoryWidget(PairedWidget):
    _esm = asset("history.js")
    _css = STYLES + asset("history.css")

    def __init__(self, session: HistorySession) -> None:
        self._session = session
        super().__init__(session.view(), session.answer)

    def _answered(self, request: Json, reply: Json) -> None:
        if request.get("ask") == "history" and "result" in reply:
            self._save(reply["result"])

    def _reopening(self, view: Json) -> str:
        span = view["span"]
        last = None if span["last"] == RUNS_AT_FIRST else span["last"] or len(view["runs"])
        return reopening.history(
            self._session.stores[0], span["suite"], last, experiments=span["experiments"]
        )

    def _static(self, view: Json) -> tuple[str, str]:
        heat = self._session.answer({"ask": "heat", "span": view["span"]}) if view["runs"] else {}
        return static(
            view, heat.get("result")
        ), f"History of {view['title']}: {', '.join(view['facts']) or 'no runs'}"
