"""A classifier's table whose labels are not called `expected`. Its answers would be paid for, and held to nothing."""

import re

from vibenb.errors import SuiteError
from vibenb.lazy_re import lazy
from vibenb.spec.resolved import Resolved
from vibenb.spec.tables import unread
from vibenb.values import as_text

_LABEL = lazy(r"(.*[\W_])?(labels?|class(es|ification)?)([\W_]?(name|text|id))?|y([\W_]?true)?|gt|truth")
_KIND = lazy(r"(.*[\W_])?(category|intent|sentiment|topic|verdict|output)")
"""As often plain data, unless a gate waits for labels."""
_OF_LABELS = lazy(r"(.*\.)?(accuracy|(macro_)?(f1|precision|recall))(\..*)?")
_MOST_LABELS = 200


def refuse_unread_labels(resolved: Resolved, *, gate: list[str]) -> None:
    """For a suite that needs goldens and has none. Once it has, such a column is plain data."""
    spec, cases = resolved.definition.spec, resolved.cases
    if not (spec.cases_file or spec.cases_from is not None) or any("expected" in case.own for case in cases):
        return
    names = dict.fromkeys(name for case in cases for name in case.own.get("variables", ()))
    awaited = any(map(_OF_LABELS.fullmatch, gate))
    for name in (name for name in names if name not in resolved.used and name not in spec.columns):
        plain = name.strip().casefold()
        by_name = _LABEL.fullmatch(plain) or (awaited and _KIND.fullmatch(plain))
        if (by_name or _is_chosen_from(name, resolved)) and not _is_read_by_code(name, resolved):
            raise SuiteError(
                f"{resolved.definition.where()}: {unread.refusal(name, 'reference', from_table=True)}"
            )


def _is_chosen_from(name: str, resolved: Resolved) -> bool:
    """Whether what is sent with every case lists the column's values, as "Answer billing or tech" does."""
    written = [resolved.prompt, resolved.definition.spec.input, resolved.parameters.get("response_schema")]
    sent = " ".join(each if isinstance(each, str) else repr(each) for each in written if each)
    values = {as_text(case.own.get("variables", {}).get(name, "")).strip() for case in resolved.cases} - {""}
    return (
        1 < len(values) <= _MOST_LABELS
        and not any(value.isdigit() for value in values)
        and all(re.search(rf"(?<!\w){re.escape(value)}(?!\w)", sent, re.IGNORECASE) for value in values)
    )


def _is_read_by_code(name: str, resolved: Resolved) -> bool:
    checks = {id(check): check for case in resolved.cases for check in case.checks if check.takes_case}
    code = [resolved.function, resolved.inputs, *(resolved.lookup(each.code) for each in checks.values())]
    return not unread.words_in(getattr(each, "evaluate", each) for each in code if each).isdisjoint(
        [name, "**"]
    )
