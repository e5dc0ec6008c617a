"""Labels and recordings, and the list of every kind of record that is kept by suite and case."""

from collections.abc import Iterable
from typing import ClassVar, Final

import msgspec

from vibenb.providers.secrets import MASK
from vibenb.store.baselines import Baseline
from vibenb.store.goldens import ClickedRule, Golden
from vibenb.store.record_folder import CaseRecord
from vibenb.store.records import Answer, Trace
from vibenb.values import Json, digest


class Label(CaseRecord, kw_only=True):
    """A reviewer's verdict on an input and an output under a criterion. It outlives any one judge.

    >>> run.label("march", agree=False, reason="Wrong total.").passed  # doctest: +SKIP
    """

    area: ClassVar[str] = "labels"
    id: str
    criterion: str
    """A digest of the check's criteria and rubric."""
    check: str
    """The check in a few words."""
    input: Json
    output: Json
    passed: bool
    """The reviewer's verdict."""
    reason: str = ""
    example: bool = False
    """It is shown to the judge as a calibration example, and so cannot also test it."""
    verdicts: dict[str, bool] = {}
    """What each judge said, by a digest of its model and options."""
    path: str = ""
    """The check's own, if it judged only a part of the answer."""
    parts: dict[str, Json] = {}
    """By path, what the judge read: that part, and its context."""
    turns: list[Json] = []
    """Of a conversation that the model took part in, the turns that led to the reply."""

    @property
    def judged(self) -> Json:
        """The output, or the part of the answer that the verdict is on.

        >>> judged.label("march", agree=False).judged == judged.output("march")
        True
        """
        return self.parts.get(self.path, self.output)

    @property
    def key(self) -> str:
        """The name of its file.

        >>> judged.label("march", agree=False).key.startswith("march-")
        True
        """
        return f"{self.case[:60]}-{self.id}"


class Recording(CaseRecord, kw_only=True):
    """A case's answers, kept in git for `--replay`."""

    area: ClassVar[str] = "recordings"
    variants: dict[str, dict[str, Answer]]
    """By variant (empty for the plain suite), then by the key of the request."""
    origins: dict[str, str] | None = None
    """By key, a digest of the code, `base_url` and schema that made the answer, if any. Format 1 kept none."""
    traces: dict[str, dict[str, Trace]] = {}
    """The calls and steps of functions and custom checks: by variant, then by a name such as `sample 1`."""

    def find(self, key: str, origin: str) -> Answer | None:
        if self.origins is not None and self.origins.get(key, "") != origin:
            return None
        answer = next((answers[key] for answers in self.variants.values() if key in answers), None)
        if (
            answer
            and answer.body
            and self.origins is None
            and MASK.encode() in msgspec.json.encode(answer.body)
        ):
            return None  # Format 1 masked a secret in an answer, and did not say so.
        return answer


CASE_RECORDS: Final[tuple[type[CaseRecord], ...]] = (Golden, ClickedRule, Baseline, Recording, Label)


def examples_for(criterion: str, labels: Iterable[Label]) -> list[Label]:
    """The promoted labels, which calibrate the judge that they were given under."""
    return [label for label in labels if label.example and label.criterion == criterion]


def digest_of_examples(examples: Iterable[Label]) -> str:
    """Changes when any of the examples does. Empty for none."""
    taught = [(label.id, label.passed, label.reason) for label in examples]
    return digest(taught) if taught else ""
