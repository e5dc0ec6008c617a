"""What the review components may ask. They come from a browser, so each is checked against its shape."""

from typing import Annotated

from msgspec import Meta, Struct

from vibenb.review.common import TypedValue
from vibenb.review.views.cases import Query

Index = Annotated[int, Meta(ge=0)]


class ReviewRequest(Struct, tag_field="ask", rename="camel", kw_only=True):
    part: Index = 0


class GetView(ReviewRequest, tag="view", kw_only=True):
    query: Query = Query()
    at: Index = 0
    keep: bool | None = False
    look: bool = False
    """First catch up with the store, if it has changed."""


class GetPosition(ReviewRequest, tag="position", kw_only=True):
    """Where a case is in the unfiltered list."""

    id: str


class GetCase(ReviewRequest, tag="case", kw_only=True):
    case: Index
    repeat: Index | None = None
    expanded: list[str] = []


class GetScan(ReviewRequest, tag="scan", kw_only=True):
    """A page of one of a case's files. It is slow, so a door answers it beside the other requests."""

    digest: str
    page: Index = 0
    width: Annotated[int, Meta(ge=1, le=4000)]


class GetDifferenceRules(ReviewRequest, tag="settling", kw_only=True):
    case: Index
    repeat: Index
    difference: str


class GetEditValues(ReviewRequest, tag="editing", kw_only=True):
    case: Index
    repeat: Index
    row: str = ""
    """Of the diff, as it is with these rows `expanded`. With none, the whole golden."""
    expanded: list[str] = []


class OpenNewer(ReviewRequest, tag="open_newer", kw_only=True):
    """Show the suite's newest run from now on. It writes nothing."""


class GetGroups(ReviewRequest, tag="groups", kw_only=True):
    pass


class GetAccuracy(ReviewRequest, tag="accuracy", kw_only=True):
    pass


class GetMetrics(ReviewRequest, tag="metrics", kw_only=True):
    pass


class GetVega(ReviewRequest, tag="vega", kw_only=True):
    """The script that draws charts. It is large, so it is fetched for the first chart of a page."""


class GetGroupRules(ReviewRequest, tag="group_rules", kw_only=True):
    group: str


class GetComparison(ReviewRequest, tag="compare", kw_only=True):
    disagreements: bool = False
    listing: int = 0
    """Rows keep their places for as long as this stays the same."""
    at: Index = 0


class GetSideBySide(ReviewRequest, tag="beside", kw_only=True):
    id: str


class PreviewChange(ReviewRequest, tag="change", kw_only=True):
    case: Index


class Action(ReviewRequest, kw_only=True):
    """Writes to the store or starts a run."""

    run: str = ""
    """The run that was on the screen. Another view of the same session may have replaced it."""
    state: str = ""
    """Of the view that the reviewer had time to see."""
    confirmed: bool = False


class OnSample(Action, kw_only=True):
    case: Index
    repeat: Index
    stamp: str
    """Of the golden as it was shown."""


class BlessSample(OnSample, tag="bless", kw_only=True):
    pass


class AcceptDifferences(OnSample, tag="merge", kw_only=True):
    """One difference, as it is or edited; with none, all but those that are kept."""

    difference: str | None = None
    edit: TypedValue | None = None
    kept: list[str] = []


class SetValue(OnSample, tag="set_value", kw_only=True):
    steps: list[str | Index]
    edit: TypedValue


class KeepDifference(OnSample, tag="keep", kw_only=True):
    difference: str
    kept: bool = True


class LabelVerdict(OnSample, tag="label", kw_only=True):
    check: Index
    agrees: bool
    reason: str = ""


class PromoteLabel(OnSample, tag="promote", kw_only=True):
    check: Index


class AddRule(Action, tag="rule", kw_only=True):
    path: str
    rule: str
    own_case: bool = False
    case: Index = 0


class BlessAll(Action, tag="bless_all", kw_only=True):
    query: Query | None = None
    """With none, the cases that have no golden."""


class AcceptGroup(Action, tag="accept_group", kw_only=True):
    group: str


class KeepGroup(Action, tag="keep_group", kw_only=True):
    group: str
    kept: bool = True


class RemoveRule(Action, tag="remove_rule", kw_only=True):
    rule: str


class ApproveBaseline(Action, tag="approve", kw_only=True):
    pass


class Undo(Action, tag="undo", kw_only=True):
    step: str


class Redo(Action, tag="redo", kw_only=True):
    step: str


class CodifyChange(Action, tag="codify", kw_only=True):
    case: Index
    note: str


class CompareWithPlainRun(Action, tag="compare_plain", kw_only=True):
    pass


class SampleAgain(Action, tag="again", kw_only=True):
    pass


class SampleMore(Action, tag="more", kw_only=True):
    pass


class RetryErrors(Action, tag="retry", kw_only=True):
    pass


class SweepOtherCases(Action, tag="sweep", kw_only=True):
    case: Index


class RunAnyway(Action, tag="anyway", kw_only=True):
    pass


class StopRun(Action, tag="stop", kw_only=True):
    pass


ReadRequest = (
    GetView
    | GetPosition
    | GetCase
    | GetDifferenceRules
    | GetEditValues
    | GetGroups
    | GetAccuracy
    | GetGroupRules
    | GetMetrics
    | GetVega
    | GetComparison
    | GetSideBySide
    | PreviewChange
)
Deciding = (
    BlessSample
    | AcceptDifferences
    | SetValue
    | KeepDifference
    | LabelVerdict
    | PromoteLabel
    | AddRule
    | BlessAll
    | AcceptGroup
    | KeepGroup
    | RemoveRule
)
Writing = Deciding | ApproveBaseline | Undo | Redo
"""These write on the strength of what was on the screen."""
AnyAction = (
    Writing
    | CodifyChange
    | CompareWithPlainRun
    | SampleAgain
    | SampleMore
    | RetryErrors
    | SweepOtherCases
    | RunAnyway
    | StopRun
)
AnyRequest = ReadRequest | GetScan | OpenNewer | AnyAction
