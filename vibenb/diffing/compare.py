"""The walk over a golden and an output."""

from collections.abc import Sequence
from contextlib import nullcontext

from vibenb.diffing.align import Alignment
from vibenb.diffing.difference import Difference, of_passages
from vibenb.diffing.equality import count_leaves, equal
from vibenb.diffing.passages import Decided, Passage
from vibenb.diffing.paths import Steps
from vibenb.diffing.policy import Policy
from vibenb.diffing.tolerance import is_alternative, is_number, tolerates
from vibenb.memory import bulk
from vibenb.values import ABSENT, Json


class Walk:
    """Collects the differences of one pair of documents."""

    def __init__(
        self,
        alignments: dict[tuple[int, int, Policy], Alignment] | None = None,
        decided: Decided | None = None,
    ) -> None:
        self.differences: list[Difference] = []
        self.matches = 0
        self.texts: dict[Steps, tuple[str, str, Policy]] = {}
        """The pairs of texts that are not equal, with the rules that hold for each."""
        self.passages: dict[Steps, Sequence[Passage]] = {}
        """Those of the texts whose meaning was decided."""
        self._decided = decided
        # Trying a pair and then comparing it would otherwise double the work at each level of nesting.
        self._alignments = {} if alignments is None else alignments

    def align(self, golden: list[Json], output: list[Json], policy: Policy) -> Alignment:
        name = id(golden), id(output), policy
        alignment = self._alignments.get(name)
        if alignment is None:
            with bulk() if len(golden) > 1000 else nullcontext():
                alignment = self._alignments[name] = Alignment(golden, output, policy, self.is_match)
        return alignment

    def is_match(self, golden: Json, output: Json, policy: Policy) -> bool:
        if type(golden) is not dict and type(golden) is not list and not policy.ignored:
            return (
                equal(golden, output) or tolerates(golden, output, policy) or is_alternative(output, policy)
            )
        if type(golden) is type(output) is dict and not policy.alternatives:
            # Most pairs of records that are tried part at their first number, which is quick to see.
            for name, ours in golden.items():
                if is_number(ours) and is_number(theirs := output.get(name)) and ours != theirs:
                    rule = policy.field(name)
                    if not (rule.ignored or self.is_match(ours, theirs, rule)):
                        return False
        trial = Walk(self._alignments)
        trial.compare(golden, output, policy, ())
        return not trial.differences

    def compare(self, golden: Json, output: Json, policy: Policy, steps: Steps) -> None:
        if policy.skipped:
            return
        kind = type(golden)
        if golden is ABSENT or output is ABSENT:
            if policy.covers(output if golden is ABSENT else golden) and golden is not output:
                self.differences.append(
                    Difference("new" if golden is ABSENT else "missing", steps, golden, output)
                )
        elif (policy.counts_all and equal(golden, output)) or (
            policy.alternatives and is_alternative(output, policy)
        ):
            self.matches += count_leaves(golden)
        elif kind is dict and type(output) is dict and (golden or output):
            self._objects(golden, output, policy, steps)
        elif kind is list and type(output) is list and (golden or output):
            self._lists(golden, output, policy, steps)
        elif policy.ignored and not (policy.covers(golden) or policy.covers(output)):
            return
        elif kind is str and type(output) is str and golden != output:
            self._texts(golden, output, policy, steps)
        elif equal(golden, output) or tolerates(golden, output, policy):
            self.matches += 1
        else:
            self.differences.append(Difference("changed", steps, golden, output))

    def _texts(self, golden: str, output: str, policy: Policy, steps: Steps) -> None:
        self.texts[steps] = golden, output, policy
        if tolerates(golden, output, policy):
            found = []
        elif (
            policy.same_meaning and self._decided and (passages := self._decided(golden, output)) is not None
        ):
            self.passages[steps] = passages
            found = list(of_passages(steps, golden, output, passages))
        else:
            found = [Difference("changed", steps, golden, output)]
        self.differences += found
        self.matches += not found

    def _objects(
        self, golden: dict[str, Json], output: dict[str, Json], policy: Policy, steps: Steps
    ) -> None:
        counts_all = policy.counts_all
        for name, ours in golden.items():
            theirs = output.get(name, ABSENT)
            kind = type(ours)
            if (
                counts_all
                and kind is type(theirs)
                and kind is not dict
                and kind is not list
                and ours == theirs
            ):
                self.matches += 1
            else:
                self.compare(ours, theirs, policy.field(name), (*steps, name))
        if golden.keys() != output.keys() and policy.kind != "subset":
            for name, theirs in output.items():
                if name not in golden:
                    self.compare(ABSENT, theirs, policy.field(name), (*steps, name))

    def _lists(self, golden: list[Json], output: list[Json], policy: Policy, steps: Steps) -> None:
        alignment = self.align(golden, output, policy)
        pairs, known = alignment.pairs, alignment.equal
        order = alignment.order() if policy.ordered else []
        if order != sorted(order) and policy.covers(golden):
            self.differences.append(Difference("moved", steps, golden, output, order=tuple(order)))
        if known:
            self.matches += count_leaves([golden[i] for i in known])
        for i, item in enumerate(golden):
            if i not in known:
                other = output[pairs[i]] if i in pairs else ABSENT
                self.compare(item, other, policy.item(i, item), (*steps, alignment.step(i)))
        if alignment.new and policy.kind != "subset":
            for j, after in alignment.anchors().items():
                if policy.item(j, output[j]).covers(output[j]):
                    place = (*steps, alignment.step(j, new=True))
                    self.differences.append(Difference("new", place, ABSENT, output[j], after))
