"""A small entailment model on this machine as the decider."""

import threading
import unicodedata
from collections import deque
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from vibenb import threads
from vibenb.errors import MissingExtra, SuiteError
from vibenb.lazy_re import lazy
from vibenb.meaning.deciding import Decision, Question
from vibenb.meaning.facts import absent_value
from vibenb.meaning.quantities import respelled
from vibenb.meaning.words import FUNCTION_WORDS, words
from vibenb.wording import clip, one_line

if TYPE_CHECKING:
    from vibenb.meaning.entailment import Entailment

MODEL = "cross-encoder/nli-deberta-v3-xsmall"
_LEAST = 0.7
"""The least probability at which one text counts as following from another."""

_FOREIGN = frozenset(
    """der das und ist nicht ein eine wird wurde sind le les une est et pas du dans el los las una es que por para
    il di che non è não uma em het een niet och är inte og er ikke nie jest się ve bir yang""".split()  # noqa: SIM905
)
_NAME = lazy(r"(?<=[\w,] )[A-Z]\w+")
_ONE_AT_A_TIME = threading.Lock()


class Local:
    """Loads `model`, a name on the Hugging Face hub or a folder, once a process. Raises SuiteError or MissingExtra."""

    def __init__(self, model: str = MODEL) -> None:
        with _ONE_AT_A_TIME:
            self._model = _load(model)
        self._waiting: deque[Question] = deque()
        self._decided: dict[Question, Decision] = {}

    async def decide(self, questions: Sequence[Question], documents: Sequence[str] = ()) -> list[Decision]:
        self._waiting += questions
        await threads.call(self._catch_up, questions)
        return [self._decided[each] for each in questions]

    def _catch_up(self, own: Sequence[Question]) -> None:
        """A batch has a high fixed cost, so one sample's turn also serves all those that wait for theirs."""
        with _ONE_AT_A_TIME:
            if not all(each in self._decided for each in own):
                waiting = [*own, *(self._waiting.popleft() for _ in range(len(self._waiting)))]
                self._decided |= _decide([each for each in waiting if each not in self._decided], self._model)


def _decide(questions: list[Question], model: "Entailment") -> dict[Question, Decision]:
    known = {each: found for each in questions if (found := _without_model(each, model))}
    pairs = {
        each: [(source, respelled(each.text, source)) for source in _sources(each)]
        for each in questions
        if each not in known
    }
    scores = model.probabilities(pair for own in pairs.values() for pair in own)
    known |= {each: _by_score([scores[pair] for pair in own]) for each, own in pairs.items()}
    back = {each: own[0][::-1] for each, own in pairs.items() if each.mutual and known[each][0]}
    scores = model.probabilities(back.values())
    lost = (each for each, pair in back.items() if (scores[pair] or 0) < _LEAST)
    return known | dict.fromkeys(lost, (False, "it no longer says all that the golden says"))


def _sources(question: Question) -> list[str]:
    return [each for each in question.sources if not absent_value(question.text, each)]


def _by_score(scores: list[float | None]) -> Decision:
    if any(score is not None and score >= _LEAST for score in scores):
        return True, ""
    return (None, "it is too long for the local model") if None in scores else (False, "it does not follow")


def _without_model(question: Question, model: "Entailment") -> Decision | None:
    """Text that the model cannot read, and the changes to which it is known to be blind."""
    text, source = question.text, " ".join(question.sources)
    if not (_is_english(text, model) and _is_english(source, model)):
        return None, "the local model reads only English"
    if not _sources(question):
        return False, "its numbers, dates or addresses are not in the source"
    if _symbols(text) - _symbols(source) or (question.mutual and _symbols(source) - _symbols(text)):
        return None, "the local model cannot read the symbols that differ"
    if question.mutual and (gone := _names_only_in(source, text)) and (come := _names_only_in(text, source)):
        return False, f'"{gone[0]}" became "{come[0]}"'
    return None


def _names_only_in(text: str, other: str) -> list[str]:
    return [name for name in _NAME.findall(text) if name.casefold() not in other.casefold()]


def _symbols(text: str) -> set[str]:
    return {each for each in text if unicodedata.category(each) in ("So", "Sm") and each != "°"}


def _is_english(text: str, model: "Entailment") -> bool:
    own = [word for word in words(text) if word.isalpha()]
    english = sum(word in FUNCTION_WORDS and len(word) > 1 for word in own)
    if any(ord(word[0]) > 0x24F and (len(word) > 1 or ord(word) > 0x3FF) for word in own):
        return False
    if sum(word in _FOREIGN for word in own) > english:
        return False
    return english > 0.2 * len(own) or sum(not model.knows(word) for word in own) <= 0.4 * len(own)


@cache
def _load(model: str) -> "Entailment":
    try:
        from vibenb.meaning.entailment import Entailment
    except ImportError as error:
        raise MissingExtra("`meaning: local`", "local") from error
    try:
        return Entailment(model)
    except Exception as error:  # The hub and the file readers share no narrower class.
        raise SuiteError(
            f"The local model {model} could not be loaded: {clip(one_line(str(error)), 300)} "
            "Without a network, give `meaning` a folder that holds an entailment model."
        ) from error
