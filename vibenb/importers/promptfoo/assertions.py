"""promptfoo's assertions as checks. One that does not convert becomes a `todo`, which never passes."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError

from vibenb import checks
from vibenb.checks.model_check import ADDRESS
from vibenb.errors import SuiteError
from vibenb.importers.promptfoo import providers
from vibenb.importers.promptfoo.cases import Test
from vibenb.importers.promptfoo.code import Code
from vibenb.importers.promptfoo.config import Config, Gap, as_list, is_file, mapping, number
from vibenb.options import as_argument, explain
from vibenb.spec import templates
from vibenb.spec.checks import read_check
from vibenb.spec.tables import promptfoo
from vibenb.spec.yaml.source import Source
from vibenb.values import as_text

Check = dict[str, Any]

_KEYS = {"type", "value", "threshold", "weight", "metric", "provider", "config", "description"}
_FACTS = (
    "The output does not disagree with this reference answer on any fact. It may say more, or less.\n"
    "Reference answer: {}"
)
_CRITERIA = {
    "llm-rubric": "{}",
    "model-graded-closedqa": "{}",
    "g-eval": "{}",
    "factuality": _FACTS,
    "model-graded-factuality": _FACTS,
    "answer-relevance": "The output answers the question that was asked, and keeps to it.",
    "context-faithfulness": "The context supports every statement in the output.",
}
_ADVICE = {
    "similar": "Make the text the case's `expected`, with `{type: golden, rules: {$: {same_meaning: true}}}`.",
    "tool|function|trajectory": "Write a `tool_called` check, or a `golden` check on `$trace.tool_calls`.",
    "select-best|max-score": "To choose among models or prompts, use `nbvibe compare`.",
    "context|refusal|moderation|classifier|relevance": "Write an `llm_judge` check that says what passes.",
    "": "Write it in Python, as a `custom` check.",
}
_LOCAL = (
    "contains",
    "not_contains",
    "starts_with",
    "regex",
    "json_schema",
    "number",
    "max_length",
    "weighted",
)
_LEAST_GRADE = 0.7
"""Below this, a judge's score is taken to say that the output fails."""


def todo(note: str, was: Any = None) -> Check:
    return {"type": "todo", "note": note} | ({} if was is None else {"was": was})


@dataclass
class Assertions:
    """Converts the assertions of one test."""

    config: Config
    code: Code
    test: Test
    case: dict[str, Any] = field(default_factory=dict)
    """Gains `expected`."""

    def all(self) -> list[Check]:
        written, options = self.test.written, self.test.options
        assertions = [*self.test.default_assertions, *written["assert"]]
        found = self.group(assertions, written.get("threshold")) if assertions else []
        for key in ("transform", "postprocess", "assertScoringFunction"):
            if was := (options | written).get(key):
                advice = "Give each check a `path` to the part that it judges, or write a `custom` check."
                found.append(todo(f"promptfoo's `{key}` is code, and is not applied. {advice}", was))
        names: list[str] = []
        for check in found:
            if name := check.get("name"):
                names.append(name)
                check["name"] = f"{name} {names.count(name)}" if names.count(name) > 1 else name
        return found

    def group(self, written: list[Any], threshold: Any = None, floor: float = 0) -> list[Check]:
        """With a `threshold`, the weighted mean of their scores must reach it. Without, each must pass.

        `floor` is a score that each must reach as well.
        """
        counted = [each for each in written if not _only_measures(each)]
        if len(counted) < len(written):
            self.config.note("An assertion with `weight: 0` decides nothing, and is left out.")
        weights = [each.get("weight", 1) if isinstance(each, dict) else 1 for each in counted]
        if (threshold or floor) and not any(weights):
            note = "Nothing under the `threshold` has a weight, so promptfoo scores 0. Write the checks that count."
            return [todo(note, written)]
        if threshold is None or not counted:
            return [check for each in counted for check in self.one(each, floor)]
        if (
            not all(type(each) in (int, float) and each >= 0 for each in (threshold, *weights))
            or threshold > 1
        ):
            advice = "Write a `weighted` check, with a `min` from 0 to 1."
            return [*self.group(counted), todo(f"The `threshold` {threshold} does not convert. {advice}")]
        threshold = max(threshold, floor)
        if threshold > 1 - min(weights) / (sum(weights) or 1):  # No assertion can be spared.
            return self.group(counted, None, threshold)
        apart = Assertions(self.config, self.code, self.test, {"expected": None})
        parts = [[_unnamed(check) for check in apart.one(each)] for each in counted]
        nested = any(each.get("type") == "assert-set" for each in counted if isinstance(each, dict))
        if threshold and not nested and all(check["type"] in _LOCAL for part in parts for check in part):
            of = [
                ({} if weight == 1 else {"weight": weight}) | {"expect": part}
                for weight, part in zip(weights, parts, strict=True)
            ]
            return [{"type": "weighted", "min": threshold, "of": of}]
        self.config.note(
            "Under a `threshold` of 0, or one over a judge, code or an `assert-set`, every assertion must now pass. "
            "That is stricter than promptfoo."
        )
        return self.group(counted, None, threshold)

    def one(self, written: Any, floor: float = 0) -> list[Check]:
        try:
            assertion = mapping(written, "An assertion")
            if assertion.get("type") == "assert-set":
                return self.group(as_list(assertion.get("assert")), assertion.get("threshold"), floor)
            found = [_valid(check) for check in self._checks(assertion, floor)]
        except SuiteError as error:
            return [todo(str(error), written)]
        name = assertion.get("metric")
        return [check | {"name": str(name)} for check in found] if name and "{{" not in str(name) else found

    def _checks(self, assertion: dict[str, Any], floor: float) -> list[Check]:
        kind = str(assertion.get("type")).removeprefix("not-")
        negated, value = kind != assertion.get("type"), assertion.get("value")
        threshold = number(assertion.get("threshold"), f"The `threshold` of `{kind}`")
        if "type" not in assertion:
            raise Gap(
                "An assertion has no `type`, or its `$ref` leads nowhere. Write its check under `expect`."
            )
        for key in sorted(assertion.keys() - _KEYS):
            if assertion[key] is not None:
                raise Gap(
                    f"`{key}` in the assertion `{kind}` does not convert. Write a check with a `path`, "
                    "an `llm_judge` with its own `criteria`, or a `custom` check."
                )
        if kind == "python":
            return [self._python(assertion, threshold, floor, negated)]
        if kind in ("cost", "latency") and threshold is not None and not negated:
            path, most = ("cost", threshold) if kind == "cost" else ("seconds", threshold / 1000)
            return [{"type": "number", "path": f"$trace.{path}", "max": most}]
        if kind in _CRITERIA:
            return [self._judge(kind, assertion, threshold, floor, negated)]
        if kind in promptfoo.FIND and not negated:
            return self._json(kind, value)
        if re.fullmatch(r"equals|i?contains(-all|-any)?|starts-with|regex|levenshtein|word-count", kind):
            is_plain = re.fullmatch("i?contains", kind) or (kind == "starts-with" and not negated)
            value = self._filled(value, keep=bool(is_plain))
            if value is not None and (found := self._on_text(kind, negated, value, threshold)):
                return found
        advice = next(text for pattern, text in _ADVICE.items() if re.search(pattern, kind))
        raise Gap(f"The assertion `{assertion['type']}` has no equivalent here. {advice}")

    def _filled(self, value: Any, *, keep: bool = False) -> Any:
        """With `keep`, a `{{name}}` stays where a check would fill in the same text."""
        if is_file(value):
            value = self.config.contents(value)
        elif isinstance(value, list):
            return [self._filled(each, keep=keep) for each in value]
        elif isinstance(value, str):
            templates.refuse_foreign(value, "The assertion")
            texts = {name: self.test.variables.get(name) for name in templates.names(value)}
            is_same = all(isinstance(text, str) and text and text == text.strip() for text in texts.values())
            if keep and is_same and "expected" not in texts:
                return value
            value = templates.fill(value, self.test.text_of)
        if any(templates.names(value)):
            raise Gap("The assertion looks for text in doubled braces. Put that text in a variable.")
        return value

    def _json(self, kind: str, value: Any) -> list[Check]:
        schema = self._filled(value)
        schema = as_argument(Source("The schema", schema).load()) if isinstance(schema, str) else schema
        return [
            {"type": "json_schema", "schema": mapping(schema, "The schema"), "find": promptfoo.FIND[kind]}
        ]

    def _on_text(self, kind: str, negated: bool, value: Any, threshold: float | None) -> list[Check] | None:
        if kind == "word-count":
            return None if negated else _word_count(value)
        if kind in ("equals", "levenshtein"):
            return self._equals(kind, negated, value, threshold)
        if isinstance(value, dict) or (isinstance(value, list) and not kind.endswith(("-all", "-any"))):
            return None
        value = value if isinstance(value, list) else as_text(value)
        if negated and isinstance(value, list) and "" in value:
            raise Gap(f"One text of `not-{kind}` is empty, which every output contains. Write the others.")
        if negated and kind == "regex":
            return [_regex(rf"^(?![\s\S]*?(?:{value}))")]
        if negated and kind == "starts-with":
            return [_regex(f"^(?!{promptfoo.escaped(value)})")]
        if negated and kind.endswith("-all"):
            each = "".join(rf"(?=[\s\S]*{promptfoo.escaped(text)})" for text in promptfoo.several(value))
            return [_regex(f"^(?!{each})") | ({"case_sensitive": False} if kind[0] == "i" else {})]
        found = promptfoo.translate(kind, negated, value, {}) or []
        for check in found:
            if check.pop(promptfoo.DIALECT, None):
                check |= _regex(check["value"])
            if check.get("case_sensitive"):
                del check["case_sensitive"]
        return found

    def _equals(self, kind: str, negated: bool, value: Any, threshold: float | None) -> list[Check] | None:
        """A case has one `expected`. Any other text that it must equal, or not equal, is a pattern."""
        is_data = isinstance(value, dict | list)
        value = value if is_data else as_text(value)
        if negated or not value or self.case.setdefault("expected", value) != value:
            if is_data or kind != "equals":
                return None
            return [
                _regex(f"^(?!{promptfoo.escaped(value)}$)" if negated else f"^{promptfoo.escaped(value)}$")
            ]
        if is_data:
            return [*self._json("is-json", None), {"type": "exact_match"}]
        if kind == "equals":
            return [{"type": "exact_match", "parse": "text"}]
        distance = 5 if threshold is None else int(threshold)
        exactly = {"ignore_case": False, "ignore_whitespace": False, "parse": "text"}
        return [{"type": "fuzzy_match", "max_edit_distance": distance, **exactly}]

    def _python(
        self, assertion: dict[str, Any], threshold: float | None, floor: float, negated: bool
    ) -> Check:
        value = str(assertion.get("value") or "")
        if negated and floor:
            raise Gap("`not-python` under a `threshold` does not convert. Write it as a `custom` check.")
        least = max(threshold or 0, floor) if floor else threshold
        options = ({} if least is None else {"threshold": least}) | ({"negated": True} if negated else {})
        source = value if is_file(value) else self._filled(value)
        if self.config.secrets.text(text := source + json.dumps(assertion.get("config"))) != text:
            raise Gap(
                "The Python assertion holds a key. Write it as a `custom` check that reads its variable."
            )
        return {"type": "custom", "evaluator": self.code.assertion(source, options, assertion.get("config"))}

    def _judge(
        self, kind: str, assertion: dict[str, Any], threshold: float | None, floor: float, negated: bool
    ) -> Check:
        options = self.test.options
        for key in ("rubricPrompt", "factuality"):
            if options.get(key) and (key == "rubricPrompt" or key in kind):
                raise Gap(
                    f"`{kind}` has its own `{key}`. Write an `llm_judge` check with that as its `criteria`."
                )
        value = "\n".join(map(as_text, as_list(self._filled(assertion.get("value"), keep=True))))
        if "{}" in _CRITERIA[kind] and not value.strip():
            raise Gap(f"`{kind}` has no `value`. Write an `llm_judge` check that says what passes.")
        check: Check = {"type": "llm_judge", "criteria": _CRITERIA[kind].format(value.strip())}
        if kind == "context-faithfulness":
            check["context"] = self._filled("{{context}}", keep=True)
            if str(check["context"]).startswith("$"):
                raise Gap("The context starts with `$`, as a path does. Put a word before it.")
        least = max(threshold or 0, floor)
        if negated:
            if least:
                raise Gap(f"`not-{kind}` with a `threshold` does not convert. Write an `llm_judge` check.")
            check["criteria"] = f"The output must NOT meet this description: {check['criteria']}"
        elif kind == "g-eval" or (least and "closedqa" not in kind and "factuality" not in kind):
            least = max(least, _LEAST_GRADE) if kind == "llm-rubric" or threshold is None else least
            check |= {"rubric": [{"dimension": "meets the criteria"}], "threshold": round(1 + 9 * least, 2)}
        self.config.note("A judge is asked in vibenb's words, not promptfoo's, so its verdicts may differ.")
        return check | self._grader(assertion.get("provider") or options.get("provider"))

    def _grader(self, written: Any) -> dict[str, Any]:
        written = mapping(self.config.data.get("commandLineOptions"), "").get("grader") or written
        if isinstance(written, dict) and "id" not in written and written.keys() & {"text", "embedding"}:
            written = written.get("text")
        if not written:
            self.config.note(
                "Where promptfoo chose the grader, the suite's model judges, unless you give `llm_judge` a `model`."
            )
            return {}
        entry = next(providers.entries(self.config, written))
        grader = providers.convert(self.config, self.code, entry, {})
        lost = grader.keys.keys() - {*ADDRESS, "temperature", "max_tokens"}
        if grader.missing or grader.gaps or lost:
            raise Gap(
                f"The grader `{entry['id']}`, or a setting of it, does not convert. "
                "Write an `llm_judge` check with a `model`, or with a `call` of your own."
            )
        return {key: grader.keys[key] for key in ADDRESS if key in grader.keys}


def _only_measures(assertion: Any) -> bool:
    """With no weight an assertion always passes, but a set of them does not."""
    return isinstance(assertion, dict) and assertion.get("weight") == 0 and "assert" not in assertion


def _regex(pattern: str) -> Check:
    """`javascript` is left out where Python plainly reads the pattern alike."""
    is_alike = re.fullmatch(r"(?:[\w |()?*+^,:'-]|\\[.?*+()$])*", pattern)
    return {"type": "regex", "value": pattern} | ({} if is_alike else {"javascript": True})


def _word_count(value: Any) -> list[Check] | None:
    bounds = value if isinstance(value, dict) else {"min": value, "max": value}
    if not all(str(each).isdecimal() for each in bounds.values()):
        return None
    found = [{"type": "max_length", "value": int(bounds["max"]), "unit": "words"}] if "max" in bounds else []
    if least := int(bounds.get("min", 0)):
        found.append(_regex(rf"^\s*(?:\S+\s+){{{least - 1}}}\S"))
    return found


def _unnamed(check: Check) -> Check:
    return {key: value for key, value in check.items() if key != "name"}


def _valid(check: Check) -> Check:
    """Raises Gap for a check that would stop the whole run. One that names code is not loaded."""
    try:
        if check["type"] != "custom":
            checks.build(read_check(check), lambda name: name)
    except ValidationError as error:
        keys, text = explain(error.errors()[0])
        raise Gap(f"As a `{check['type']}` check, its `{keys[-1]}` {text} Write it under `expect`.") from None
    return check
