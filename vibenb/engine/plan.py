"""One suite made ready to run: all that can be checked without a call is checked here."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import msgspec

from vibenb import checks, environment
from vibenb.checks.base import CallingCheck, Check
from vibenb.engine import calibration
from vibenb.engine.functions import DEADLINE, remembered
from vibenb.engine.references import References
from vibenb.engine.traces import messages_of
from vibenb.errors import SuiteError
from vibenb.providers import registry
from vibenb.providers.base import Endpoint, Request
from vibenb.providers.choose import choose
from vibenb.providers.secrets import Scrubber
from vibenb.spec.checks import CheckSpec, GoldenSpec
from vibenb.spec.resolved import Case, ModelChoice, Resolved
from vibenb.spec.tables.sources import split_sheet
from vibenb.spec.user_code.digests import code_digest
from vibenb.store import ids
from vibenb.store.case_records import Label
from vibenb.store.record_folder import RecordFolder, name_among
from vibenb.store.records import CaseInfo, CheckInfo, SuiteInfo, Target
from vibenb.store.root import Store
from vibenb.values import Json, digest, to_json

if TYPE_CHECKING:
    from vibenb.providers.pool import Pool
    from vibenb.providers.prices import Prices


@dataclass(slots=True, frozen=True)
class Ask:
    """A request and where it goes."""

    endpoint: Endpoint
    request: Request


def variables_read(resolved: Resolved) -> list[str] | None:
    """Those that can shape an answer. None for a function, which may read any."""
    return None if resolved.function else sorted(resolved.used - {"input", "expected"})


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
    ) -> None:
        self._judge = judge
        self.resolved, self.store = resolved, store
        self.definition = definition = resolved.definition
        self.limits = definition.spec.limits
        self.env = {**environment.current(), **resolved.env}
        self._chosen: dict[ModelChoice, tuple[Endpoint, str]] = {}
        self._origins: dict[Endpoint, str] = {}
        used = variables_read(resolved)
        self.references = References(store, definition.id, used)
        self.checks: list[Check] = []
        self.specs: list[CheckSpec] = []
        self._numbers: dict[int, int] = {}
        self._plain_golden = GoldenSpec.model_validate({})
        self._lost: set[str] = set()
        self.cases = cases = [self._held_to_golden(case) for case in cases]
        holders = [*self.specs, *{case.model for case in cases}]
        names, urls = ({getattr(each, key, None) for each in holders} for key in ("api_key_env", "base_url"))
        self.scrubber = Scrubber(self.env, names, urls)
        self.infos = [self._describe(case, tuple(map(self._number, case.checks))) for case in cases]
        self.info = SuiteInfo(
            part=0,
            id=definition.id,
            variant=self.scrubber.text(variant),
            file=store.relative(definition.file) if definition.file else "",
            cell=definition.cell,
            table=store.relative(split_sheet(definition.folder / table)[0])
            if (table := definition.spec.cases_file)
            else "",
            target=self._target(),
            variables=self._stored(resolved.variables, "a variable"),
            settings=self._settings(),
            used=used,
            runs=resolved.runs,
            max_runs=definition.spec.max_runs,
            threshold=resolved.threshold,
            regression_threshold=self.limits.regression_threshold,
            checks=list(map(self._describe_check, self.checks, self.specs)),
            filtered=filtered,
        )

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
    def prices(self) -> "Prices":
        from vibenb.providers.prices import Prices

        stated = self.definition.spec.prices or {}
        return Prices({model: (price.input, price.output) for model, price in stated.items()})

    def ask(self, case: Case) -> Ask | None:
        """The request that answers a case; None when a function does."""
        if self.resolved.function is not None or case.model is None:
            return None
        endpoint, model = self._choose(case.model)
        messages = messages_of(case.turns, None if case.turns else to_json(case.input))
        return Ask(endpoint, Request(model, messages, case.system, **self.resolved.parameters))

    def address(self, choice: ModelChoice, request: Request) -> Ask:
        """A judge's request, sent where its choice of model says."""
        endpoint, model = self._choose(choice)
        return Ask(endpoint, msgspec.structs.replace(request, model=model))

    def judged_case(self, index: int) -> Case:
        """The case as judges see it. One that names no model takes the case's, which an experiment must not swap."""
        return self.cases[index] if self._judge is None else replace(self.cases[index], model=self._judge)

    def judge_asks(self, index: int) -> list[Ask]:
        """The judges' calls that one sample of a case will need, less the output."""
        calling = (
            check
            for number in self.infos[index].checks
            if isinstance(check := self.checks[number], CallingCheck)
        )
        return [
            self.address(*planned) for check in calling if (planned := check.planned(self.judged_case(index)))
        ]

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

    def _choose(self, choice: ModelChoice) -> tuple[Endpoint, str]:
        if choice not in self._chosen:
            self._chosen[choice] = choose(choice)
        return self._chosen[choice]

    def _number(self, spec: CheckSpec) -> int:
        """The place of a check among the suite's. It is built when first met."""
        if id(spec) not in self._numbers:
            self._numbers[id(spec)] = len(self.checks)
            self.specs.append(spec)
            self.checks.append(self._build(spec))
        return self._numbers[id(spec)]

    def _held_to_golden(self, case: Case) -> Case:
        """A golden or `expected` that no check reads is compared all the same, unless the suite opts out."""
        built = [self.checks[self._number(spec)] for spec in case.checks]
        if any(check.needs_golden for check in built):
            return case
        is_read = any(check.reads_golden for check in built)
        if not (is_read or self.definition.spec.golden):
            return case
        blessed = bool(self._goldens and name_among(case.id, self._goldens))
        if case.made and not blessed and "expected" not in case.own and self._has_lost_golden:
            self._lost.add(case.id)
        reads_expected = "expected" in case.placeholders or any(check.reads_expected for check in built)
        if is_read or not (
            blessed or case.id in self._lost or ("expected" in case.own and not reads_expected)
        ):
            return case
        self._number(self._plain_golden)
        return replace(case, checks=(*case.checks, self._plain_golden))

    @cached_property
    def _goldens(self) -> set[str]:
        return set(self.references.goldens.names())

    @cached_property
    def _has_lost_golden(self) -> bool:
        """Whether some golden is of a made id that no case has any more."""
        made = {ids.hidden(name) for name in self._goldens if ids.may_be_made(name)}
        return bool(made and made.difference(ids.hidden(case.id) for case in self.resolved.cases))

    @cached_property
    def _listed(self) -> set[str]:
        return {case.id for case in self.resolved.cases}

    @cached_property
    def _promoted(self) -> list[Label]:
        return [label for label in RecordFolder(self.store, Label, self.definition.id) if label.example]

    def _examples(self, spec: CheckSpec) -> list[Label]:
        criterion = calibration.criterion_of(spec)
        return calibration.examples_for(criterion, self._promoted) if criterion else []

    def _build(self, spec: CheckSpec) -> Check:
        taught = calibration.calibrated(spec, self._examples(spec))
        try:
            return checks.build(taught, self.resolved.lookup, self.definition.spec.diff_schema)
        except SuiteError as error:
            raise SuiteError(f"{self.definition.where_check(spec)}: {error}") from None

    def _stored(self, value: object, what: str) -> Json:
        try:
            return self.scrubber.value(to_json(value))
        except ValueError as error:
            raise SuiteError(f"{self.definition.where()}: in {what}, {error}.") from None

    def _describe(self, case: Case, numbers: tuple[int, ...]) -> CaseInfo:
        own: Mapping[str, Json] = case.own
        sent = (("input", case.input), ("turns", case.turns))
        filled = {
            key: value for key, value in sent if isinstance(value, str | list) and value is not own.get(key)
        }
        filled = {
            key: value
            for key, value in self._stored(filled, f"case {case.id}").items()
            if value != own.get(key)
        }
        info = CaseInfo(
            part=0, id=case.id, own=self.scrubber.value(own), filled=filled, tags=case.tags, checks=numbers
        )
        info.made, info.lost_golden = case.made, case.id in self._lost
        if case.model and case.model != self.resolved.model and not self.resolved.function:
            endpoint, model = self._choose(case.model)
            info.model = f"{endpoint.provider}:{model}"
        info.listed = not own and case.id in self._listed
        if case.label != info.label:
            info.title = self.scrubber.text(to_json(case.label))
        if (judge := self._judge or case.model) and any(spec.type == "llm_judge" for spec in case.checks):
            info.judge = self._choose(judge)[1]
        return info

    def _describe_check(self, check: Check, spec: CheckSpec) -> CheckInfo:
        return CheckInfo(
            type=check.type,
            description=self.scrubber.text(check.describe()),
            options=self._stored(check.options(), f"the {check.type} check"),
            needs_golden=check.needs_golden,
            reads_golden=check.reads_golden,
            criterion=calibration.criterion_of(spec),
            examples=calibration.names_of(self._examples(spec)),
            diff_schema=check.diff_schema,
        )

    def _settings(self) -> dict[str, str]:
        """Of the suite as it is written, so that a run of some of its cases gives the same."""
        resolved, spec = self.resolved, self.definition.spec
        cases = spec.cases or ()
        written = {id(check): check for each in (spec, *cases) for check in each.expect or ()}.values()
        references = (getattr(check, key, None) for check in written for key in ("evaluator", "call"))
        functions = {id(function): function for function in map(resolved.lookup, filter(None, references))}
        addresses = {url for each in (*cases, *written) if (url := getattr(each, "base_url", None))}
        found = {
            "env": self.scrubber.value(spec.env),
            "timeout": self.limits.timeout_per_run,
            "inputs loader": resolved.inputs and code_digest(resolved.inputs),
            "code of checks": sorted(set(map(code_digest, functions.values()))),
            "base_url of a case or judge": sorted(addresses),
        }
        return {name: digest(value) for name, value in found.items() if value}

    def _target(self) -> Target:
        resolved, written = self.resolved, self.definition.spec.input
        template = "" if written is None else digest(remembered(written))
        if resolved.function is not None:
            code = code_digest(resolved.function)
            return Target(function=resolved.function_name or "function", code=code, template=template)
        choice = resolved.model or self.cases[0].model
        assert choice is not None
        endpoint, model = self._choose(choice)
        try:
            origin = self.written_origin(endpoint)
        except SuiteError as error:
            raise SuiteError(f"{self.definition.where('model')}: {self.scrubber.text(str(error))}") from None
        return Target(
            origin=origin,
            provider=endpoint.provider,
            model=model,
            prompt=self._stored(resolved.prompt or "", "the prompt"),
            template=template,
            parameters=self._stored(resolved.parameters, "a parameter"),
        )
