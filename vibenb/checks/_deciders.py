"""Who decides `same_meaning` and `grounded` for a case: what the suite's `meaning` names, or else its judge."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from vibenb.checks import build
from vibenb.checks._meaning_judge import INSTRUCTIONS, Judge
from vibenb.checks.base import Services
from vibenb.checks.llm_judge import LlmJudge
from vibenb.checks.model_check import ADDRESS
from vibenb.errors import SuiteError
from vibenb.meaning.deciding import Decision, Decisions, Question
from vibenb.meaning.local import Local
from vibenb.providers.base import Request
from vibenb.spec.checks import Lookup
from vibenb.spec.resolved import Case, ModelChoice
from vibenb.values import Json


class Skipped:
    """Stands for the local model in a run without judges. Text that differs then counts as changed."""

    async def decide(self, questions: Sequence[Question], documents: Sequence[str] = ()) -> list[Decision]:
        return [(False, "this run asks no judge")] * len(questions)


class LocalDecider:
    asks = None

    def __init__(self, name: str, model: Local | Skipped) -> None:
        self.options: dict[str, Json] = {"model": name}
        self._local = model

    def planned(self, case: Case) -> None:
        return None

    async def settle(
        self, decisions: Decisions, case: Case, services: Services, documents: Sequence[str] = ()
    ) -> str:
        await decisions.settle(self._local, documents)
        return ""


class JudgeDecider:
    """Reaches its model as an `llm_judge` does, so its calls are estimated, capped, reused and replayed."""

    def __init__(self, lookup: Lookup, **address: Json) -> None:
        self._judge = build(LlmJudge.model_construct(criteria=INSTRUCTIONS, **address), lookup)
        self.asks = self._judge.asks
        self.options = {name: value for name, value in self._judge.options().items() if name in address}

    def planned(self, case: Case) -> tuple[ModelChoice, Request] | None:
        return self._judge.request(case, INSTRUCTIONS, "") if self.asks else None

    async def settle(
        self, decisions: Decisions, case: Case, services: Services, documents: Sequence[str] = ()
    ) -> str:
        """Gives the judge's reply. Raises CallError."""
        judge = Judge(partial(self._judge.ask, INSTRUCTIONS, case=case, services=services, attempt=0))
        await decisions.settle(judge, documents)
        return judge.reply


Decider = LocalDecider | JudgeDecider


def judge_address(case: Case) -> dict[str, Json]:
    """The model or `call` of the case's first judge. Empty where that is the case's own model."""
    judge = next((each for each in case.checks if isinstance(each, LlmJudge)), None)
    return {name: value for name in (*ADDRESS, "call") if (value := getattr(judge, name, None))}


def named(meaning: str, folder: Path, lookup: Lookup) -> Decider:
    """`folder` is the suite's. Raises SuiteError."""
    if meaning == "local":
        return LocalDecider(meaning, Local())
    path = folder / Path(meaning).expanduser()
    if path.is_dir():
        return LocalDecider(meaning, Local(str(path)))
    if meaning.startswith((".", "/", "~")) and ".py:" not in meaning:
        raise SuiteError(f"there is no folder {meaning}. `meaning` takes `local`, a folder or a model's name")
    return JudgeDecider(lookup, model=meaning)
