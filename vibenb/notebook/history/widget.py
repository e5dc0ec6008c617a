"""The History view, in a notebook."""

from vibenb.notebook.history.session import HistorySession
from vibenb.notebook.paired import STYLES, PairedWidget, asset
from vibenb.reports.history.static import static
from vibenb.values import Json


class HistoryWidget(PairedWidget):
    _esm = asset("history.js")
    _css = STYLES + asset("history.css")

    def __init__(self, session: HistorySession) -> None:
        super().__init__(session.view(), session.answer)

    def _answered(self, request: Json, reply: Json) -> None:
        if request.get("ask") == "history" and "result" in reply:
            self._save(reply["result"])

    def _static(self, view: Json) -> tuple[str, str]:
        return static(view), f"History of {view['title']}: {', '.join(view['facts']) or 'no runs'}"
