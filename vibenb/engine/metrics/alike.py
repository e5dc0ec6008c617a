"""Cases that the metrics cannot tell apart. A large labelled set has few kinds, and a bless adds at most one."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import msgspec
from msgspec import Struct

from vibenb.engine.results import CaseResult, SuiteResult

Flawless: TypeAlias = Mapping[int, tuple[int, ...]]
"""By the `id` of a case, the positions of the checks to compare as if the baseline had them at their best."""


class Alike(Struct):
    case: CaseResult
    """The first, which stands for all."""
    places: list[int]
    """Of them all, among the suite's cases."""
    flawless: tuple[int, ...]
    known: dict[object, Any]
    """What has been worked out for this kind of case. It outlasts a bless."""


def group(suite: SuiteResult, flawless: Flawless) -> list[Alike]:
    """In order of their first cases. Known failures are left out."""
    found: dict[object, Alike] = {}
    for place, case in enumerate(suite.cases):
        if not case.checks or case.info.xfail:
            continue
        if case.kind is None:
            case.kind = _kind(suite, case)
        key = (id(case.kind), flawless[id(case)]) if id(case) in flawless else id(case.kind)
        if alike := found.get(key):
            alike.places.append(place)
        else:
            found[key] = Alike(case, [place], flawless.get(id(case), ()), case.kind)
    return list(found.values())


def _kind(suite: SuiteResult, case: CaseResult) -> dict[object, Any]:
    """The key holds all that `measure` and `readings` read of a case, but for its id, tags, times and costs."""
    compared = any(check.info.needs_golden for check in case.checks)
    if compared and not case.golden_digest:  # Its golden, if it has one, is not known yet.
        return {}
    key: list[object] = [case.info.checks, case.golden_digest, case.rules_digest]
    for check in case.checks:
        entry = check.baseline
        key += check.measured, entry and (entry.passes, entry.total, msgspec.json.encode(entry.samples))
    for sample in case.samples:
        said = [(each.passed, each.score, each.measured) for each in sample.outcomes]
        key.append((compared and sample.line.digest, *said))
    kind = suite.readings.setdefault(tuple(key), {})
    assert isinstance(kind, dict)
    return kind
