"""Finding the few statements of a long text that could support a claim."""

from collections.abc import Sequence

from vibenb.meaning.quantities import canonical
from vibenb.meaning.statements import Statement, joined
from vibenb.meaning.words import Index, features, terms

_CANDIDATES = 8
_MOST_PARTS = 4


def in_place(statement: Statement) -> str:
    """What a statement says, after the heading or lead-in that it stands under."""
    if statement.under and statement.form != "row":
        return f"{statement.under.removesuffix(':')}: {statement.plain}"
    return statement.plain


class Evidence:
    def __init__(self, statements: Sequence[Statement]) -> None:
        self.statements = statements
        self._features = [features(canonical(in_place(each))) for each in statements]
        self._index = Index(self._features)

    def nearest(self, claim: str) -> list[int]:
        return self._index.nearest(features(canonical(claim)), _CANDIDATES)

    def sources(self, claim: str, nearest: list[int]) -> tuple[str, ...]:
        """The nearest statement; it with its neighbours; and the few that together hold most of the claim's words."""
        if not nearest:
            return ()
        best, *others = nearest
        chosen, wanted = [best], set(terms(canonical(claim))) - self._features[best]
        while others and len(chosen) < _MOST_PARTS:
            other = max(others, key=lambda number: len(wanted & self._features[number]))
            if wanted.isdisjoint(self._features[other]):
                break
            chosen.append(other)
            wanted -= self._features[other]
        around = [best]
        # Offsets start again in each document, and a neighbour is only one within the same document.
        if best and self.statements[best - 1].end <= self.statements[best].start:
            around.insert(0, best - 1)
        if (
            self.statements[best + 1 : best + 2]
            and self.statements[best].end <= self.statements[best + 1].start
        ):
            around.append(best + 1)
        picks = [[best], sorted(chosen), around, *([number] for number in nearest[1:2])]
        return tuple(dict.fromkeys(map(self._text, picks)))

    def _text(self, numbers: list[int]) -> str:
        parts, under = [], ""
        for each in map(self.statements.__getitem__, numbers):
            parts.append(Statement(0, 0, each.plain if each.under == under else in_place(each)))
            under = each.under
        return joined(parts)
