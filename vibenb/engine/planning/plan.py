"""One suite made ready to run: all that can be checked without a call is checked here."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec import Struct

from vibenb import checks, environment
from vibenb.checks.base import CallingCheck, Check
from vibenb.diffing import parts
from vibenb.engine.dialogue.messages import messages_of
from vibenb.engine.functions import DEADLINE
from vibenb.engine.planning import suite_info
from vibenb.engine.planning.deciders import Deciders
from vibenb.engine.planning.label_columns import refuse_unread_labels
from vibenb.engine.planning.offered_tools import OfferedTools
from vibenb.engine.references import References
from vibenb.errors import SuiteError
from vibenb.providers import registry, vision
from vibenb.providers.base import Endpoint, Message, Request
from vibenb.providers.choose import choose
from vibenb.providers.headers import scrubber_for
from vibenb.providers.prices import Prices
from vibenb.spec.attachments.attachment import Attachment
from vibenb.spec.cases import no_such_tool, stated_model
from vibenb.spec.checks import plain_golden
from vibenb.spec.resolved import Case, ModelChoice, Resolved
from vibenb.spec.turns import replies
from vibenb.store import ids
from vibenb.store.case_records import Label, examples_for
from vibenb.store.goldens import require_one_each
from vibenb.store.record_folder import RecordFolder, name_among
from vibenb.store.records import CaseInfo
from vibenb.store.root import Store
from vibenb.values import ABSENT, digest, to_json

if TYPE_CHECKING:
    from vibenb.providers.pool import Pool


class Ask(Struct, frozen=True):
    """A request and where it goes."""

    endpoint: Endpoint
    request: Request
    files: Mapping[str, Attachment] = {}
    """By digest, what is known of the files that the request may hold."""


def variables_read(resolved: Resolved) -> list[str] | None:
    """Those that can shape an answer. None for a function, which may read any."""
    return None if resolved.function else sorted(resolved.used - {"input", "expected"})


def _reads(check: Check, key: str) -> bool:
    """A check on any part of the output has narrowed the comparison of the output, as `fields` would."""
    if parts.in_output(key):
        return parts.in_output(check.path)
    return parts.below(check.path, key) is not None


class Plan:
    def __init__(
        self,
        resolved: Resolved,
        cases: list[Case],
        store: Store,
        *,
        variant: str,
        filtered: bool,
        judge: ModelChoice | None,
        decides: bool = True,
    ) -> None:
        """Without `decides`, no model is asked about meaning."""
        self.judge = judge
        """The model for judges that name none, where an experiment swaps the cases' own."""
        self.resolved, self.store = resolved, store
        self.definition = definition = resolved.definition
        self.limits = definition.spec.limits
        self.env = {**environment.current(), **resolved.env}
        self._origins: dict[Endpoint, str] = {}
        used = variables_read(resolved)
        self.references = References(store, definition.id, used)
        require_one_each(self.references.goldens)
        self.checks: list[Check] = []
        self.specs: list[Check] = []
        self._numbers: dict[int, int] = {}
        self._numbered: dict[int, tuple[object, tuple[int, ...]]] = {}
        """By the id of a case's checks, which most cases share: those, and their numbers."""
        self._callers: dict[int, Any] = {}
        """By a check's number, what makes its calls."""
        self._plain_golden = cache(plain_golden)
        self._lost: set[str] = set()
        decided = Deciders(resolved, self.references, has_judge=bool(judge), skipped=not decides).assign
        self.cases = cases = [
            each if (checked := self._with_golden_check(each)) is each else decided(checked)
            for each in map(decided, cases)
        ]
        self.files = {file.digest: file for case in cases for file in case.files}
        models = set(filter(None, [*(spec.asks for spec in self.specs), *(case.model for case in cases)]))
        models.add(stated_model(definition.spec))
        self.scrubber = scrubber_for(self.env, (choose(each)[0] for each in models))
        self.infos = [
            suite_info.describe_case(self, case, self._numbers_of(case), case.id in self._lost)
            for case in cases
        ]
        self.info = suite_info.describe_suite(self, variant, used, filtered=filtered)
        if not self._goldens and any(
            check.needs_golden and parts.in_output(check.path) for check in self.checks
        ):
            refuse_unread_labels(resolved, gate=list(self.info.gate))

    @property
    def deadline(self) -> float:
        """For the user's functions, in seconds."""
        return self.limits.timeout_per_run / 1000 if self.limits.timeout_per_run else DEADLINE

    @cached_property
    def pool(self) -> "Pool":
        from vibenb.providers.pool import Pool

        timeout = self.deadline if self.limits.timeout_per_run else None
        return Pool(
            self.env, self.definition.folder, self.resolved.lookup, self.resolved.concurrency, timeout
        )

    @cached_property
    def prices(self) -> Prices:
        stated = self.definition.spec.prices or {}
        return Prices({model: (price.input, price.output) for model, price in stated.items()})

    def ask(self, case: Case, messages: tuple[Message, ...] | None = None) -> Ask | None:
        """A case's first request, or that of its conversation so far; None when a function answers."""
        if self.resolved.function is not None or case.model is None:
            return None
        endpoint, model = choose(case.model)
        if messages is None:
            turns = case.turns and case.turns[: replies(case.turns)[0]]
            messages = messages_of(turns, None if turns else to_json(case.input))
        parameters = self.resolved.parameters
        if case.tools is not None:
            parameters = parameters | {"tools": case.tools or None}
        request = Request(model, messages, case.system, **parameters)
        return Ask(endpoint, vision.attach(request, case.files), self.files)

    def address(self, choice: ModelChoice, request: Request) -> Ask:
        """A judge's request, sent where its choice of model says."""
        endpoint, model = choose(choice)
        return Ask(endpoint, msgspec.structs.replace(request, model=model), self.files)

    @property
    def runs_code(self) -> bool:
        """Whether a sample executes any of the user's code: a function, a check or a tool."""
        results = (each for case in self.cases if case.tool_results for each in case.tool_results.values())
        return bool(
            self.resolved.function or any(spec.code for spec in self.specs) or any(map(callable, results))
        )

    def judged_case(self, index: int) -> Case:
        """The case as judges see it. One that names no model takes the case's, which an experiment must not swap."""
        return self.cases[index] if self.judge is None else replace(self.cases[index], model=self.judge)

    def judge_asks(self, index: int) -> list[Ask]:
        """The judges' calls that one sample of a case will need, less the output."""
        if not self._callers:
            return []
        calling = (self._callers.get(number) for number in self.infos[index].checks)
        case = self.judged_case(index)
        return [self.address(*planned) for each in calling if each and (planned := each.planned(case))]

    def reads_golden(self, info: CaseInfo) -> bool:
        return any(self.checks[number].reads_golden for number in info.checks)

    def written_origin(self, endpoint: Endpoint) -> str:
        """A digest of what the suite itself says of where a request goes; empty for a vendor's usual address."""
        if endpoint not in self._origins:
            env = self.definition.spec.env
            written = [
                endpoint.base_url,
                {name: value for name, value in env.items() if name.endswith(("_URL", "_ENDPOINT"))},
                registry.code_of(endpoint.provider, self.definition.folder, self.resolved.lookup),
            ]
            self._origins[endpoint] = digest(written) if any(written) else ""
        return self._origins[endpoint]

    async def aclose(self) -> None:
        if "pool" in self.__dict__:
            await self.pool.aclose()

    def _numbers_of(self, case: Case) -> tuple[int, ...]:
        if known := self._numbered.get(id(case.checks)):
            return known[1]
        named = [spec for spec in case.checks if spec.name]
        for number, spec in enumerate(named):
            if any(spec.name == other.name for other in named[:number]):
                place = self.definition.where_check(spec)
                raise SuiteError(f"{place}: two checks of {case.id} are named `{spec.name}`. Rename one.")
        numbers = tuple(map(self._number, case.checks))
        self._numbered[id(case.checks)] = case.checks, numbers
        return numbers

    def _number(self, spec: Check) -> int:
        """The place of a check among the suite's. It is built when first met."""
        if id(spec) not in self._numbers:
            self._numbers[id(spec)] = len(self.checks)
            self.specs.append(spec)
            self.checks.append(check := self._build(spec))
            if check.decider or isinstance(check, CallingCheck):
                self._callers[len(self.checks) - 1] = check.decider or check
        return self._numbers[id(spec)]

    def _with_golden_check(self, case: Case) -> Case:
        """A golden or `expected` that no check reads is compared all the same, unless the suite opts out."""
        numbers = self._numbers_of(case)
        if not (self._goldens or "expected" in case.own):
            return case
        built = [self.checks[number] for number in numbers]
        readers = [check for check in built if check.reads_golden]
        compares = any(check.needs_golden and parts.in_output(check.path) for check in readers)
        expected = parts.split(case.own.get("expected", ABSENT))
        if not (readers or self.definition.spec.golden):
            return case
        blessed = bool(self._goldens and name_among(case.id, self._goldens))
        if case.made and not (compares or blessed or expected) and self._has_lost_golden:
            self._lost.add(case.id)
        if not self.definition.spec.golden:
            return case
        held = self.references.parts_of(case.id) if blessed else []
        if "expected" not in case.placeholders and not any(check.reads_expected for check in built):
            held += [
                key for key in expected if not (parts.in_output(key) and any(map(parts.in_output, held)))
            ]
        if case.id in self._lost and not readers:
            held.append(parts.OUTPUT)
        unread = [key for key in dict.fromkeys(held) if not any(_reads(check, key) for check in readers)]
        added = [self._plain_golden(None if key == parts.OUTPUT else key) for key in unread]
        for spec in added:
            self._number(spec)
        return replace(case, checks=(*case.checks, *added)) if added else case

    @cached_property
    def _goldens(self) -> set[str]:
        return set(self.references.goldens.names())

    @cached_property
    def _has_lost_golden(self) -> bool:
        """Whether some golden is of a made id that no case has any more."""
        made = {ids.hidden(name) for name in self._goldens if ids.may_be_made(name)}
        return bool(made and made.difference(ids.hidden(case.id) for case in self.resolved.cases))

    @cached_property
    def listed(self) -> set[str]:
        """The ids of the cases that the suite itself lists."""
        return {case.id for case in self.resolved.cases}

    @cached_property
    def _promoted(self) -> list[Label]:
        return [label for label in RecordFolder(self.store, Label, self.definition.id) if label.example]

    def examples_for(self, spec: Check) -> list[Label]:
        return examples_for(spec.criterion, self._promoted) if spec.criterion else []

    @cached_property
    def _offered(self) -> OfferedTools:
        offered = OfferedTools()
        offered.read(
            [self.resolved.parameters.get("tools"), *(case.tools for case in self.resolved.cases)],
            is_tool=True,
        )
        return offered

    def _build(self, spec: Check) -> Check:
        taught = spec.taught(examples) if (examples := self.examples_for(spec)) else spec
        try:
            for tool in () if self.resolved.function else spec.tools():
                if tool not in self._offered:
                    raise SuiteError(no_such_tool(tool, list(self._offered)))
                if mistake := self._offered.unknown_argument(spec):
                    raise SuiteError(mistake)
            return checks.build(taught, self.resolved.lookup, self.definition.spec.diff_schema)
        except SuiteError as error:
            raise SuiteError(f"{self.definition.where_check(spec)}: {error}") from None
