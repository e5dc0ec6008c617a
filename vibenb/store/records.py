"""The lines of a run file."""

import datetime as dt
from typing import Literal

from msgspec import Struct

from vibenb.outcome import Outcome
from vibenb.providers.base import File, Message, Usage
from vibenb.providers.wire.captured.stored import StoredReply
from vibenb.store import ids
from vibenb.store.files import Versioned
from vibenb.values import ABSENT, Json, as_text

Door = Literal["cli", "notebook", "python", "watch", "import", "pytest"]
State = Literal["complete", "refused", "truncated", "blocked", "error"]
Source = Literal["call", "cache", "replay", "resume"]


class Header(Versioned, kw_only=True, omit_defaults=True):
    """The first line."""

    id: str
    started: dt.datetime
    door: Door
    suites: list[str]
    experiment: bool = False
    selection: dict[str, Json] = {}
    """The cases, variables and so on that were asked for, where they were not the suites' own."""
    replay: bool = False
    commit: str = ""
    branch: str = ""
    resumes: str = ""
    """The run that this one finishes."""
    files: list[str] = []
    options: dict[str, Json] = {}
    """Where its suites were read from, and the options that `--resume` must keep."""

    @property
    def variables(self) -> dict[str, Json]:
        return dict(self.selection.get("variables", {}))

    @property
    def shard(self) -> tuple[int, int] | None:
        shard = self.selection.get("shard")
        return (shard[0], shard[1]) if shard else None


class Line(Struct, tag_field="line", omit_defaults=True, kw_only=True, gc=False):
    pass


class Target(Struct, omit_defaults=True, kw_only=True):
    function: str = ""
    code: str = ""
    """A digest of the function's source."""
    origin: str = ""
    """A digest of the suite's `base_url` and of its provider's code, where it has either."""
    provider: str = ""
    model: str = ""
    prompt: str = ""
    template: str = ""
    """A digest of the suite's `input` template."""
    parameters: dict[str, Json] = {}

    @property
    def name(self) -> str:
        return self.function or f"{self.provider}:{self.model}"


class CheckInfo(Struct, omit_defaults=True, kw_only=True):
    type: str
    name: str = ""
    """Its label, column and key in `gate`. Like `diff_schema`, it is no part of the fingerprint."""
    description: str
    options: dict[str, Json]
    needs_golden: bool = False
    reads_golden: bool = False
    diff_schema: Json = None
    """Labels for display, which are no part of the fingerprint."""
    criterion: str = ""
    """For a judge, a digest of what it is asked. Labels are given under it."""
    examples: str = ""
    """A digest of the promoted labels that it was shown."""
    reply: int = 0
    """For a check on a turn of a conversation, which of the model's replies it judges, from 1."""

    @property
    def is_named(self) -> bool:
        """By the user. A golden on a reply has a name only to tell it from the other replies'."""
        return bool(self.name) and not (self.needs_golden and self.name.startswith(f"reply {self.reply}: "))


class Share(Struct, kw_only=True):
    """Where a shard's cases stand among all those that were selected."""

    places: list[int]
    cases: int
    checks: int
    filtered: bool
    suite: str
    """A digest of the whole, which all shards must agree on."""


class SuiteInfo(Line, tag="suite", kw_only=True):
    """Opens a part: one suite on one target. The lines after it refer to it by number."""

    part: int
    id: str
    variant: str = ""
    """What sets this part apart from the plain suite: a target, a variant's name or variables."""
    file: str = ""
    cell: int | None = None
    table: str = ""
    """The file or folder of its cases. Like `file`, it is named from the store's root."""
    written_out: bool = False
    """All its cases are written in its own cell or file."""
    target: Target
    variables: dict[str, Json] = {}
    settings: dict[str, str] = {}
    """Digests of what else can change a verdict, by the name that history gives it."""
    sources: dict[str, dict[str, str]] = {}
    """Digests of the suite's `keys`, and of the `files` and notebook `names` of code, that made its answers.

    Of the files' functions, only those named in `functions` count, if any are, and none named in `checks`.
    """
    gate: dict[str, float] = {}
    """The floor of each gated metric, by its key, such as `recall.billing`."""
    used: list[str] | None = None
    """The variables that its templates read. None where any may be read, as by a function."""
    runs: int | Literal["auto"]
    max_runs: int | None = None
    threshold: float
    regression_threshold: float
    checks: list[CheckInfo]
    filtered: bool = False
    """True when only some of the suite's cases were selected."""
    approving: bool = False
    """The run gathers evidence for a baseline, and so is not held to the old one."""
    share: Share | None = None

    @property
    def shard_of(self) -> int:
        """For a shard, the number of checks in the whole."""
        return self.share.checks if self.share else 0

    @property
    def is_tests(self) -> bool:
        """Whether its cases are pytest's tests, and its `file` is theirs."""
        return self.file.endswith(".py")


class CaseInfo(Line, tag="case", kw_only=True):
    part: int
    id: str
    own: dict[str, Json]
    """The case's own data, as a golden remembers it."""
    filled: dict[str, Json] = {}
    """`input` and `turns` as they were sent, where templates made them differ from `own`."""
    files: tuple[File, ...] = ()
    """Its images and PDFs, in order. Their bytes are blobs."""
    title: str = ""
    """A label that is not the input."""
    tags: tuple[str, ...] = ()
    checks: tuple[int, ...]
    """Indexes into the part's checks."""
    judge: str = ""
    """The model that answers for its judges that name none."""
    model: str = ""
    """The model that answers it, where that is not the suite's."""
    model_keys: str = ""
    """A digest of the `model`, `base_url` and the like that it states itself."""
    made: bool = False
    """Its id was made from its data, and so holds the first words of its input."""
    lost_golden: bool = False
    """It has no golden, but one of its suite has no case. An edit changes a made id, so that may be its own."""
    listed: bool = False
    """Set only for a case with no data of its own, which could not otherwise be told from one that `eval` made."""
    in_golden: bool = False
    """Its suite lists no cases, and its data is in its golden alone, where format 1 put it."""
    must_pass: bool = False
    xfail: str = ""
    """Why it is known to fail."""

    @property
    def stored_id(self) -> str:
        """What the case is called in any file that goes into git."""
        return ids.hidden(self.id) if self.made else self.id

    @property
    def input(self) -> Json:
        return self.filled.get("input", self.own.get("input"))

    @property
    def turns(self) -> list[dict[str, Json]]:
        return self.filled.get("turns") or self.own.get("turns") or []

    @property
    def label(self) -> str:
        """The title, else the input, else the last user turn, else the id."""
        if self.title:
            return self.title
        if self.input is not None:
            return as_text(self.input)
        return next((turn["content"] for turn in reversed(self.turns) if turn["role"] == "user"), self.id)


class Event(Struct, omit_defaults=True, kw_only=True):
    """Something that a sample did."""

    started: float = 0.0
    """Seconds after the sample's start."""
    seconds: float = 0.0
    error: str = ""
    reused: bool = False
    key: str = ""
    """Names the request, or a recorded step's arguments. Recordings are found by it."""
    origin: str = ""
    """Names the server that answered a call, or the code of a recorded step."""
    within: tuple[str, ...] = ()
    """The keys of the recorded steps that it was part of."""
    secrets: tuple[str, ...] = ()
    """The environment variables whose values were masked in what it gave."""


class ModelCall(Event, kw_only=True):
    model: str
    served_model: str = ""
    turn: int = 0
    """In a prompt's conversation, which of the model's replies it gave or led to, from 1."""
    continues: tuple[int, int] | None = None
    """Only on disk: an earlier call's index, and how many of its messages, its reply last, come first."""
    settings: dict[str, Json] | None = {}
    """The rest of a captured request, such as its tools. On disk, None repeats the continued call's."""
    messages: list[Message] | None
    """None where they are not known."""
    reply: Message | None = None
    usage: Usage | None = None
    cost: float | None = None
    response: StoredReply | None = None
    """A captured call's reply as its client read it, to give it again."""


class StepCall(Event, kw_only=True):
    name: str
    arguments: dict[str, Json] = {}
    result: Json = None


class Trace(Struct, omit_defaults=True):
    """What one sample did, each list in order of start."""

    calls: list[ModelCall] = []
    steps: list[StepCall] = []


class Body(Struct, omit_defaults=True):
    """The part of an answer that may be large. It stays on disk until it is asked for."""

    output: Json = ABSENT
    input: Json = ABSENT
    """What the suite's `inputs` loader gave."""
    meta: dict[str, Json] = {}
    traceback: str = ""
    thinking: str = ""
    """What the model wrote before its answer. It is shown, and never judged."""
    served_model: str = ""
    resend: dict[str, Json] | None = None
    """What a loop sends back with a reply's tool calls: their `ids`, and the vendor's `echo`. It is in no recording."""
    trace: Trace | None = None
    """None for a function that did nothing to show, and for a prompt's call, which the run file describes already."""


class Answer(Struct, omit_defaults=True, kw_only=True, gc=False):
    state: State = "complete"
    detail: str = ""
    usage: Usage | None = None
    cost: float | None = None
    """None is unknown."""
    seconds: float = 0.0
    secrets: tuple[str, ...] = ()
    """The environment variables whose values the output held. Such an answer fails, and cannot be blessed."""
    body: Body | None = None

    @property
    def can_be_judged(self) -> bool:
        return self.state in ("complete", "refused")


class Call(Line, tag="call", kw_only=True):
    """A judge's reply or one step of a conversation; and, as a Sample, the target's answer."""

    part: int
    case: int
    repeat: int
    key: str = ""
    """Names the request; recordings are found by it."""
    origin: str = ""
    """Names the server or code that answered. Reuse and resuming need both to match."""
    source: Source = "call"
    turn: int = 0
    """For a step of a conversation, which of the model's replies it belongs to, from 1."""
    answer: Answer
    saved: float = 0.0
    """The part of the answer's cost that was not paid, because some of its calls were reused."""
    reused_calls: int = 0
    at: int = 0
    """Where the line starts in its file. Never stored."""

    @property
    def reused(self) -> bool:
        return self.source in ("cache", "replay")

    @property
    def is_tool(self) -> bool:
        """Whether it is a run of a tool's function in a conversation."""
        return ", tool " in self.key and bool(self.turn)

    @property
    def spent(self) -> float | None:
        return 0.0 if self.reused else self.answer.cost and max(self.answer.cost - self.saved, 0.0)


class Sample(Call, tag="sample", kw_only=True):
    digest: str = ""
    """Equal for equal outputs."""
    composed: bool = False
    """It sums up a conversation, whose calls have lines of their own."""
    sent: dict[str, Json] | None = None
    """A prompt's `system` and `input`, where the suite's and the case's lines do not give them as they were sent.

    Only a case's first line has it. Like the body it stays on disk, but it is in no recording.
    """


class Judged(Line, tag="judged", kw_only=True):
    part: int
    case: int
    repeat: int
    outcomes: list[Outcome]
    golden: str = ""
    """A digest of the golden that the checks saw; empty for none."""
    rules: str = ""
    """A digest of the clicked rules that they saw."""
    outdated: str = ""
    """A digest of the golden that they were not shown, because the case had been edited since it was blessed."""


class Problem(Line, tag="problem", kw_only=True):
    """Something wrong with more than one case, such as a notebook cell that raised."""

    suite: str
    message: str
    exit_code: int = 3
    notebook: str = ""
    """The one whose cell stopped the run."""


class Data(Line, tag="data", kw_only=True):
    """More of a part's `sources`, known once it has run: digests of `data` files, and the `inputs` that name one."""

    part: int
    sources: dict[str, dict[str, str]]


class End(Line, tag="end", kw_only=True):
    seconds: float
    interrupted: bool = False


AnyLine = SuiteInfo | CaseInfo | Call | Sample | Judged | Data | Problem | End
