"""Order does not count between statements, except between the steps of a numbered list or the places of a ranking."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator

from vibenb.meaning.alignment import Group
from vibenb.meaning.statements import Statement


class Numbering:
    """The numbered items of one text."""

    def __init__(self, text: str, statements: list[Statement]) -> None:
        self._text, self._statements = text, statements
        self.items: dict[Statement, tuple[Hashable, int]] = {}
        """Each item's list and number."""
        lists: Counter[Hashable] = Counter()
        seen: dict[Hashable, set[int]] = defaultdict(set)
        for each in statements:
            if (digits := each.marker.rstrip(".) \t")).isdigit():
                place, number = (self._column(each), each.under), int(digits)
                if number in seen[place] and len(seen[place]) > 1:  # Markdown lets every item be "1."
                    lists[place] += 1
                    seen[place].clear()
                seen[place].add(number)
                self.items[each] = (place, lists[place]), number

    def spanning(self, some: list[Statement]) -> list[Statement]:
        """From the first of these to the last, with the last item's further sentences and all that is beneath it."""
        first, last = (self._statements.index(pick(some, key=lambda each: each.start)) for pick in (min, max))
        found, item = self._statements[first : last + 1], self._statements[last]
        for each in self._statements[last + 1 :] if item in self.items else ():
            if "\n" in self._text[found[-1].end : each.start] and self._column(each) <= self._column(item):
                break
            found.append(each)
        return found

    def _column(self, statement: Statement) -> int:
        return statement.start - self._text.rfind("\n", 0, statement.start)


def swapped(groups: list[Group], golden: Numbering, output: Numbering) -> Iterator[Group]:
    """The stretch of each numbered list whose items have changed places. Half a swap is not worth taking.

    An item that is added or dropped renumbers the rest, but leaves their order as it was.
    """
    lists: dict[Hashable, list[tuple[Statement, Statement]]] = defaultdict(list)
    for group in groups:
        if not (group.golden and group.output):
            continue
        old = next((each for each in group.golden if each in golden.items), group.golden[0])
        new = next((each for each in group.output if each in output.items), group.output[0])
        if old in golden.items:
            lists["golden", golden.items[old][0]].append((old, new))
        elif new in output.items:
            lists["output", output.items[new][0]].append((old, new))
    taken: tuple[set[Statement], set[Statement]] = set(), set()
    for pairs in sorted(lists.values(), key=lambda pairs: min(old.start for old, _ in pairs)):
        partners = {old: new for old, new in pairs if old not in taken[0] and new not in taken[1]}
        places = zip(_in_rank(list(partners), golden), _in_rank(list(partners.values()), output), strict=True)
        if moved := [old for old, new in places if partners[old] != new]:
            group = Group(
                [each for each in golden.spanning(moved) if each not in taken[0]],
                [each for each in output.spanning([partners[old] for old in moved]) if each not in taken[1]],
            )
            taken[0].update(group.golden)
            taken[1].update(group.output)
            yield group


def _in_rank(statements: list[Statement], numbering: Numbering) -> list[Statement]:
    """By their numbers if those tell them apart, as they do in a countdown too, and else as they stand."""
    numbers = {numbering.items[each][1]: each for each in statements if each in numbering.items}
    if len(numbers) == len(statements):
        return [numbers[number] for number in sorted(numbers)]
    return sorted(statements, key=lambda each: each.start)
