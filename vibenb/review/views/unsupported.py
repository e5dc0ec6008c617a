"""An output with the statements that `grounded` found no support for set apart."""

import json

from vibenb.engine.results import CaseResult, SampleResult
from vibenb.review.common import View


class Stretch(View):
    text: str
    doubt: str
    """Why it is marked; empty for the text between the marks."""


def marked(text: str, case: CaseResult, sample: SampleResult) -> list[Stretch]:
    """All of `text`, or nothing where there is no mark to make."""
    spans = []
    for check, outcome in zip(case.checks, sample.outcomes, strict=False):
        at = 0
        for each in (outcome.metadata or {}).get("unsupported", ()) if check.info.type == "grounded" else ():
            # In data, a statement may start with its field's name, and is shown as JSON.
            own = each["text"], each["text"].partition(": ")[2], each["text"].rpartition(": ")[2]
            forms = (form for one in own if one for form in (one, json.dumps(one, ensure_ascii=False)[1:-1]))
            if found := next((form for form in forms if form in text), None):
                start = text.index(found, at if found in text[at:] else 0)
                spans.append(
                    (start, at := start + len(found), each["reason"] or "the context does not say so")
                )
    stretches: list[Stretch] = []
    at = 0
    for start, end, reason in sorted(spans):
        if start >= at:
            stretches += Stretch(text[at:start], ""), Stretch(text[start:end], reason)
            at = end
    return [*stretches, Stretch(text[at:], "")] if stretches else []
