"""Cases that the metrics cannot tell apart. A large labelled set has few kinds, and a bless adds at most one."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import msgspec
from msgspec import Struct

from vibenb.engine.results import CaseResult, SuiteResult

Flawless: TypeAlias = Mapping[int, tuple[int, ...]]
"""By the place of a case, the positions of the checks to compare as if the baseline had them at their best."""


class Alike(Struct, gc=False):
    case: CaseResult
    """The first, which stands for all."""
    places: list[int]
    """Of them all, among the suite's cases."""
    flawless: tuple[int, ...]
    known: dict[object, Any]
    """What has been worked out for this kind of case. It outlasts a bless."""


def group(suite: SuiteResult, flawless: Flawless) -> list[Alike]:
    """In order of their first cases. Known failures are left out."""
    if not suite.slices:
        return list(_group(suite, flawless).values())
    found: dict[object, Alike] = {}
    for part, known in zip(suite.slices, suite.by_slice(_group), strict=True):
        as_known = flawless.keys().isdisjoint(range(part.first, part.first + len(part.cases)))
        for key, each in (known if as_known else _group(part, flawless)).items():
            if alike := found.get(key):
                alike.places += each.places
            else:
                found[key] = Alike(each.case, each.places.copy(), each.flawless, each.known)
    return list(found.values())


def _group(suite: SuiteResult, flawless: Flawless | None = None) -> dict[object, Alike]:
    found: dict[object, Alike] = {}
    for place, case in enumerate(suite.cases, suite.first):
        if not case.checks or case.info.xfail:
            continue
        if case.kind is None:
            case.kind = _kind(suite, case)
        positions = flawless.get(place, ()) if flawless else ()
        key = (id(case.kind), positions) if positions else id(case.kind)
        if alike := found.get(key):
            alike.places.append(place)
        else:
            found[key] = Alike(case, [place], positions, case.kind)
    return found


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
