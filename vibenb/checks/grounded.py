"""Every statement of the output follows from a context."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Final

from pydantic import Field

from vibenb.checks.base import CallingCheck, Services, Subject, absent
from vibenb.checks.golden import default_value
from vibenb.errors import SuiteError
from vibenb.outcome import Outcome
from vibenb.spec.attachments.attachment import marked_in
from vibenb.spec.checks import Context
from vibenb.spec.resolved import Case
from vibenb.values import ABSENT, Json, as_text
from vibenb.wording import clip, one_line

if TYPE_CHECKING:
    from vibenb.meaning.grounding import Claim

_NAMED: Final = 3


class Grounded(CallingCheck):
    """The context supports every statement of the output."""

    type = "grounded"
    scored = True
    filled = ("context",)

    context: Context = Field(description="What the output may draw on: a text, or a path.")

    def judges_meaning(self, clicked: Mapping[str, Mapping[str, Json]]) -> bool:
        return True

    def check_variable(self, name: str, value: Any) -> None:
        if marked_in([value]):
            raise SuiteError(
                f"{{{{{name}}}}} holds a file, and `grounded` reads only text. Use `llm_judge`, which sees it."
            )

    def describe(self) -> str:
        return f'grounded in "{clip(one_line(self.context), 40)}"'

    async def judge(self, subject: Subject, case: Case, services: Services) -> Outcome:
        from vibenb.meaning.deciding import Decisions
        from vibenb.meaning.grounding import ground

        if (context := subject.context(self.context)) is ABSENT:
            return absent(self.context)
        context, output = default_value(context), _prose(default_value(subject.output))
        documents = [*map(_prose, context if type(context) is list else [context])]
        decisions = Decisions()
        ground(output, documents, decisions)
        reply = await self.decider.settle(decisions, case, services, documents)
        return _outcome(ground(output, documents, decisions), reply)


def _prose(value: Json) -> str:
    """Data as lines of text, each value after its field's name."""
    if type(value) is dict:
        return "\n\n".join(f"{name}: {_prose(child)}" for name, child in value.items())
    return "\n\n".join(map(_prose, value)) if type(value) is list else as_text(value)


def _outcome(claims: "list[Claim]", reply: str) -> Outcome:
    unsupported = [each for each in claims if each.supported is False]
    undecided = [each for each in claims if each.supported is None]
    if not claims:
        return Outcome(None, "the answer makes no statement")
    if undecided and not unsupported:
        return Outcome(None, f"no verdict on {_quoted(undecided[0], 80)}: {undecided[0].reason}", raw=reply)
    score = sum(each.supported is True for each in claims) / len(claims)
    if not unsupported:
        return Outcome(True, raw=reply, score=score, decisions={})
    more = len(unsupported) - _NAMED
    named = ", ".join(_quoted(each, 120) for each in unsupported[:_NAMED]) + f" and {more} more" * (more > 0)
    return Outcome(
        False,
        f"{len(unsupported)} of {len(claims)} statements unsupported: {named}",
        "\n".join(f"{_quoted(each, 300)}: {each.reason or 'unsupported'}" for each in unsupported)
        * (more > 0),
        raw=reply,
        metadata={
            "unsupported": [{"text": each.statement.text, "reason": each.reason} for each in unsupported]
        },
        score=score,
        decisions={},
    )


def _quoted(claim: "Claim", width: int) -> str:
    return f'"{clip(one_line(claim.statement.plain), width)}"'
