"""Whether two values that are not equal are close enough under a policy."""

from fractions import Fraction

from vibenb.diffing.equality import encode, equal, fingerprints
from vibenb.diffing.policy import Policy
from vibenb.values import Json


def is_number(value: Json) -> bool:
    return type(value) is int or type(value) is float


def exact(number: float) -> Fraction:
    """The number as it is written, so that 1.1 - 1 is exactly 0.1."""
    return Fraction(number if type(number) is int else repr(number))


def gaps(golden: float, output: float) -> tuple[Fraction, Fraction]:
    """The absolute and the relative distance. At a golden of 0 they are the same."""
    reference = exact(golden)
    gap = abs(exact(output) - reference)
    return gap, gap / (abs(reference) or 1)


def tolerates(golden: Json, output: Json, policy: Policy) -> bool:
    if type(golden) is str and type(output) is str:
        return _close_text(normal_text(golden, policy), normal_text(output, policy), policy)
    if policy.loose_numbers and is_number(golden) and is_number(output):
        return _close_numbers(golden, output, policy)
    return False


def is_alternative(output: Json, policy: Policy) -> bool:
    return any(equal(other, output) or tolerates(other, output, policy) for other in policy.alternatives)


def normal_text(text: str, policy: Policy) -> str:
    if policy.ignore_whitespace:
        text = " ".join(text.split())
    return text.casefold() if policy.ignore_case else text


def _close_numbers(golden: float, output: float, policy: Policy) -> bool:
    if (size := abs(golden)) < 1e300 > abs(output):  # Floats settle all but the cases near the limit.
        excess = abs(output - golden) - max(policy.absolute, policy.relative * (size or 1))
        if abs(excess) > 1e-9 * (1 + size + abs(output)):
            return excess < 0
    absolute, relative = gaps(golden, output)
    return absolute <= exact(policy.absolute) or relative <= exact(policy.relative)


def _close_text(golden: str, output: str, policy: Policy) -> bool:
    if golden == output or not policy.loose_text:
        return golden == output
    from rapidfuzz.distance import Levenshtein

    longer = max(len(golden), len(output))
    by_similarity = int((1 - policy.min_similarity) * longer + 1e-9)
    limit = min(max(policy.max_edit_distance, by_similarity), longer)
    return Levenshtein.distance(golden, output, score_cutoff=limit, score_hint=32) <= limit


def skeleton(value: Json, policy: Policy, loose: list[Json] | None) -> Json:
    """`value` less all that the rules let vary: two values can match only if their skeletons are equal.

    Leaves that have a tolerance are moved to `loose`, or stay in place if that is None.
    """
    if policy.strict:
        return value
    if loose is not None and (
        policy.alternatives
        or policy.kind == "subset"
        or (policy.loose_text and type(value) is str)
        or (policy.loose_numbers and is_number(value))
    ):
        loose.append(normal_text(value, policy) if type(value) is str else value)
        return None
    if type(value) is dict:
        fields = ((name, value[name], policy.field(name)) for name in sorted(value))
        return {name: skeleton(child, rule, loose) for name, child, rule in fields if rule.covers(child)}
    if type(value) is list:
        items = [skeleton(item, rule, loose) for _, item, rule in policy.children(value) if rule.covers(item)]
        if policy.ordered:
            return items
        return [item for _, item in sorted(zip(fingerprints(items), items, strict=True), key=lambda p: p[0])]
    return normal_text(value, policy) if type(value) is str else value


def sort_key(loose: list[Json]) -> list[tuple[int, Json]]:
    """An order in which values that are close tend to be neighbours."""
    return [(0, v) if is_number(v) else (1, v) if type(v) is str else (2, encode(v)) for v in loose]
