"""What the review components may ask. They come from a browser, so each is checked against its shape."""

from typing import Annotated

from msgspec import Meta, Struct

from vibenb.review.table import Query

Index = Annotated[int, Meta(ge=0)]


def _tag(name: str) -> str:
    return "".join(f"_{letter.lower()}" if letter.isupper() else letter for letter in name).lstrip("_")


class Request(Struct, tag_field="ask", tag=_tag, rename="camel", kw_only=True):
    part: Index = 0


class View(Request, kw_only=True):
    query: Query = Query()
    at: Index = 0
    keep: bool | None = False
    look: bool = False
    """First catch up with the store, if it has changed."""


class Position(Request, kw_only=True):
    """Where a case is in the unfiltered list."""

    id: str


class Case(Request, kw_only=True):
    case: Index
    repeat: Index | None = None
    expanded: list[str] = []


class Settling(Request, kw_only=True):
    case: Index
    repeat: Index
    difference: str


class Editing(Request, kw_only=True):
    case: Index
    repeat: Index
    row: str = ""
    """Of the diff, as it is with these rows `expanded`. With none, the whole golden."""
    expanded: list[str] = []


class OpenNewer(Request, kw_only=True):
    """Show the suite's newest run from now on. It writes nothing."""


class Groups(Request, kw_only=True):
    pass


class GroupRules(Request, kw_only=True):
    group: str


class Compare(Request, kw_only=True):
    disagreements: bool = False
    listing: int = 0
    """Rows keep their places for as long as this stays the same."""
    at: Index = 0


class Beside(Request, kw_only=True):
    id: str


class Change(Request, kw_only=True):
    case: Index


class Action(Request, kw_only=True):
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


class Bless(OnSample, kw_only=True):
    pass


class Edit(Struct):
    text: str
    json: bool


class Merge(OnSample, kw_only=True):
    """One difference, as it is or edited; with none, all but those that are kept."""

    difference: str | None = None
    edit: Edit | None = None
    kept: list[str] = []


class SetValue(OnSample, kw_only=True):
    steps: list[str | Index]
    edit: Edit


class Keep(OnSample, kw_only=True):
    difference: str
    kept: bool = True


class Label(OnSample, kw_only=True):
    check: Index
    agrees: bool
    reason: str = ""


class Promote(OnSample, kw_only=True):
    check: Index


class Rule(Action, kw_only=True):
    path: str
    rule: str
    own_case: bool = False
    case: Index = 0


class BlessAll(Action, kw_only=True):
    query: Query | None = None
    """With none, the cases that have no golden."""


class AcceptGroup(Action, kw_only=True):
    group: str


class KeepGroup(Action, kw_only=True):
    group: str
    kept: bool = True


class RemoveRule(Action, kw_only=True):
    rule: str


class Approve(Action, kw_only=True):
    pass


class Undo(Action, kw_only=True):
    step: str


class Redo(Action, kw_only=True):
    step: str


class Codify(Action, kw_only=True):
    case: Index
    note: str


class ComparePlain(Action, kw_only=True):
    pass


class Again(Action, kw_only=True):
    pass


class More(Action, kw_only=True):
    pass


class Retry(Action, kw_only=True):
    pass


class Sweep(Action, kw_only=True):
    case: Index


class Anyway(Action, kw_only=True):
    pass


class Stop(Action, kw_only=True):
    pass


Reading = View | Position | Case | Settling | Editing | Groups | GroupRules | Compare | Beside | Change
Deciding = (
    Bless | Merge | SetValue | Keep | Label | Promote | Rule | BlessAll | AcceptGroup | KeepGroup | RemoveRule
)
Writing = Deciding | Approve | Undo | Redo
"""These write on the strength of what was on the screen."""
AnyRequest = (
    Reading | OpenNewer | Writing | Codify | ComparePlain | Again | More | Retry | Sweep | Anyway | Stop
)
