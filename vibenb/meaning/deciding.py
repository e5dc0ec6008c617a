"""What a decider is asked, what it answers, and the answers that are kept for one sample."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Protocol

import msgspec

from vibenb.outcome import Decision as Decision
from vibenb.values import digest

if TYPE_CHECKING:
    from vibenb.diffing.passages import Passage


class Question(msgspec.Struct, frozen=True):
    """Does `text` follow from any of `sources`? If `mutual`, the one source must follow from `text` too."""

    text: str
    sources: tuple[str, ...]
    mutual: bool = False

    @property
    def key(self) -> str:
        return digest([self.text, list(self.sources), self.mutual])


_NOT_ASKED = "it has not been judged against this golden and rule. Run the suite again"


class Decider(Protocol):
    async def decide(self, questions: Sequence[Question], documents: Sequence[str] = ()) -> list[Decision]:
        """One decision a question. `documents` hold the sources, for a decider that can read all."""
        ...


class Decisions:
    """Comparing never waits for a model: it notes what is not known here, and is repeated after `settle`."""

    def __init__(self, known: Mapping[str, Decision] | None = None) -> None:
        self.known = dict(known or {})
        """By digests of the questions, so that storing them stores no text."""
        self.doubts: list[str] = []
        """Why there was no verdict, for each time that there was none."""
        self._open: dict[Question, None] = {}

    def of(self, question: Question) -> Decision:
        """A statement that was found nowhere stays a difference when those around it are accepted."""
        found = self.known.get(question.key)
        if found is None and not question.mutual:
            found = self.known.get(digest(question.text))
        if found is None:
            self._open[question] = None
        holds, reason = found or (None, _NOT_ASKED)
        if holds is None:
            self.doubts.append(reason)
        return holds, reason

    def passages(self, golden: str, output: str, *, certain: bool = False) -> "list[Passage]":
        """What a diff asks under `same_meaning`. With `certain`, what has no verdict is left out."""
        from vibenb.meaning.comparison import compare
        from vibenb.meaning.taking import passages

        findings = compare(golden, output, self)
        return list(passages(golden, output, [f for f in findings if f.status != "undecided" or not certain]))

    async def settle(self, decider: Decider, documents: Sequence[str] = ()) -> None:
        """Ask all the open questions in one call. With none there is no call."""
        questions, self._open = list(self._open), {}
        decisions = await decider.decide(questions, documents) if questions else []
        for question, decision in zip(questions, decisions, strict=True):
            self.known[question.key] = decision
            if decision[0] is False and not question.mutual:
                self.known[digest(question.text)] = decision
