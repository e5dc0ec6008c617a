"""A suite for each prompt on each provider. Each is tried, with no call, before it is written."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vibenb.errors import SuiteError
from vibenb.importers.promptfoo import providers, trial
from vibenb.importers.promptfoo.assertions import Assertions, Check, todo
from vibenb.importers.promptfoo.cases import NO_TEXT, Test, read_tests
from vibenb.importers.promptfoo.code import Code
from vibenb.importers.promptfoo.config import Config, as_list, mapping
from vibenb.importers.promptfoo.prompts import Prompt, read_prompts
from vibenb.lazy_re import lazy
from vibenb.providers.choose import choose
from vibenb.providers.secrets import MASK
from vibenb.spec import templates
from vibenb.spec.resolved import ModelChoice
from vibenb.spec.tables import unread

Suite = dict[str, Any]
WrittenCase = dict[str, Any]

_DEFAULT_JUDGE = "openai:gpt-5.5"
_VENDORS = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}
_NOT_FOR_THE_REQUEST = {
    "provider", "rubricPrompt", "factuality", "transform", "postprocess", "transformVars", "storeOutputAs",
    "disableVarExpansion", "disableDefaultAsserts", "disableConversationVar", "runSerially",
}  # fmt: skip
_CHANGES_TESTS = lazy(
    r"\w+_(TEMPERATURE|TOP_P|PENALTY|STOP|MAX_\w*TOKENS|API_HOST)|PROMPTFOO_(DISABLE_(TEMPL|VAR|JSON)|PROMPT)\w+"
    r"|prompt(s|Prefix|Suffix)|providers|tests|vars?|assertions|modelOutputs"
)
_OF_JSON = lazy(r'":|",')
_OF_TOOL_CALLS = lazy(r'"|function|tool_use|call_')
_ALL_TESTS = {
    "extensions": "promptfoo's `extensions` can change any test, and are not run. Write what they do in a `function`.",
    "redteam": "promptfoo's `redteam` makes tests of its own. Write those that you want under `cases`.",
}


def _for_all_tests(data: dict[str, Any]) -> Iterator[str]:
    """What the config says of every test, and does not convert."""
    yield from (note for key, note in _ALL_TESTS.items() if data.get(key))
    for key in ("env", "commandLineOptions"):
        for name in filter(_CHANGES_TESTS.fullmatch, mapping(data.get(key), f"`{key}`")):
            yield f"`{name}` under promptfoo's `{key}` does not convert. Write what it sets in each suite."


def slug(text: str, most: int = 40) -> str:
    words = re.sub(r"[^\w.]+", "-", unicodedata.normalize("NFC", text).lower()).strip("-.")
    return words if len(words) <= most else words[: most + 1].rpartition("-")[0] or words[:most]


def _numbered(names: list[str]) -> list[str]:
    """The names, with a number after each that is not the only one of its kind."""
    total, seen, found = Counter(names), Counter[str](), []
    for name in names:
        seen[name] += 1
        while total[name] > 1 and f"{name}-{seen[name]}" in total:
            seen[name] += 1
        found.append(f"{name}-{seen[name]}" if total[name] > 1 else name)
    return found


def _allows(references: Any, names: tuple[Any, ...]) -> bool:
    """Whether a list of `prompts` or `providers` takes in the one with these names."""
    return references is None or any(
        name == each or name.startswith(each[:-1] if each.endswith("*") else f"{each}:")
        for each in map(str, as_list(references))
        for name in map(str, filter(None, names))
    )


@dataclass
class Builder:
    config: Config
    code: Code

    @property
    def folder(self) -> Path:
        return self.config.path.parent

    def suites(self) -> list[Suite]:
        data = self.config.data
        prompts, tests = read_prompts(self.config), read_tests(self.config)
        entries = list(providers.entries(self.config, data.get("providers") or data.get("targets")))
        if not entries:
            raise SuiteError(
                f"{self.config.path.name} has no `providers`, as promptfoo's config has. Name that file."
            )
        cases = self._cases(tests)
        base = (
            slug(self._masked(str(data.get("description") or "")), 30)
            or slug(self.folder.name)
            or "promptfoo"
        )
        names = _numbered([slug(each.name, 24) or "prompt" for each in prompts])
        suites: list[Suite] = []
        taken: set[int] = set()
        for prompt, name in zip(prompts, names, strict=True):
            for entry, more, numbers in self._groups(prompt, entries, tests):
                taken.update(numbers)
                affixes = [str(more.pop(key, None) or "") for key in ("prefix", "suffix")]
                provider = providers.convert(self.config, self.code, entry, prompt.config | more)
                parts = [base, name * (len(prompts) > 1), slug(provider.name) * (entries != [entry])]
                chosen = [(tests[each], cases[each]) for each in numbers]
                suites += self._pair("-".join(filter(None, parts)), prompt, affixes, provider, chosen)
        if left := [case for number, case in enumerate(cases) if number not in taken]:
            reason = "The test's `prompts` or `providers` fit none. Move it to the suite that should run it."
            suites.append(self._stub({"id": base}, [(case, [reason]) for case in left]))
        for suite, name in zip(suites, _numbered([suite["id"] for suite in suites]), strict=True):
            suite["id"] = name
        return suites

    def todos(self, suite: Suite) -> list[list[str]]:
        """For each case of the suite, the notes of its `todo` checks."""
        cases = suite.get("cases") or [{} for _ in trial.resolved(self.folder, suite)]
        checks = ([*suite.get("expect", ()), *case.get("expect", ())] for case in cases)
        return [[check["note"] for check in each if check["type"] == "todo"] for each in checks]

    def _groups(
        self, prompt: Prompt, entries: list[dict[str, Any]], tests: list[Test]
    ) -> Iterator[tuple[dict[str, Any], dict[str, Any], list[int]]]:
        """The tests that go to each provider. One with a provider or settings of its own goes to another suite."""
        groups: dict[str, dict[int, None]] = {}
        for place, entry in enumerate(entries):
            for number, test in enumerate(tests):
                if (
                    _allows(entry.get("prompts"), prompt.references)
                    and _allows(test.written.get("prompts"), prompt.references)
                    and _allows(test.written.get("providers"), (entry["id"], entry.get("label")))
                ):
                    own = next(providers.entries(self.config, test.written.get("provider")), None)
                    more = {
                        key: each for key, each in test.options.items() if key not in _NOT_FOR_THE_REQUEST
                    }
                    groups.setdefault(json.dumps([own or entry, more, own or place]), {})[number] = None
        for key, numbers in groups.items():
            entry, more, _ = json.loads(key)
            yield entry, more, list(numbers)

    def _cases(self, tests: list[Test]) -> list[WrittenCase]:
        """A case is named by its description. Without one it needs an id only if another has its variables."""
        data = [json.dumps(test.variables, sort_keys=True).lower().replace('"', "") for test in tests]
        repeated = Counter(data)
        descriptions = (self._masked(str(test.written.get("description") or "")) for test in tests)
        names = [
            slug(text) or "test" * (repeated[each] > 1) for text, each in zip(descriptions, data, strict=True)
        ]
        cases = []
        for test, given, name in zip(tests, names, _numbered(names), strict=True):
            assertions = Assertions(self.config, self.code, test)
            found = assertions.all()
            found += map(todo, _for_all_tests(self.config.data))
            case: WrittenCase = {"id": given and name, "variables": test.variables, "tags": test.tags}
            case = {key: each for key, each in case.items() if each} | assertions.case | {"expect": found}
            if not found and not test.missing:
                self.config.note(
                    "A test with no assertion is compared with its golden, so it is unreviewed until you bless it."
                )
            cases.append(case)
        return cases

    def _pair(
        self,
        name: str,
        prompt: Prompt,
        affixes: list[str],
        provider: providers.Provider,
        chosen: list[tuple[Test, WrittenCase]],
    ) -> Iterator[Suite]:
        """The suite of the cases that can be sent, and one of those that cannot."""
        missing = [each for each in (prompt.missing, provider.missing) if each]
        if any(affixes) and (prompt.builds_messages or not isinstance(prompt.body, str)):
            missing.append("A `prefix` or `suffix` around a conversation does not convert. Put it in a turn.")
        body = prompt.body.join(affixes) if isinstance(prompt.body, str) else prompt.body
        head = {"id": name} | provider.keys | _sending(body, is_function="function" in provider.keys)
        if prompt.builds_messages:
            head = {"id": name} | provider.keys
        elif prompt.file and not any(affixes) and all(_prints_alike(test.variables) for test, _ in chosen):
            head |= {"template": "jinja", "input": f"{{% include {json.dumps(prompt.file)} %}}"}
            self.config.in_use.add(self.folder / prompt.file)
        turns = head.pop("turns", None)
        gaps = list(map(todo, provider.gaps))
        has_python = any(check["type"] == "custom" for _, case in chosen for check in case["expect"])
        if has_python and head.keys() & {"tools", "response_schema"}:
            note = "With tools or a schema, promptfoo gives Python assertions another `output`. Adapt them to ours."
            gaps.append(todo(note))
        ready, blocked = [], []
        for test, case in chosen:
            reasons = missing + test.missing
            if test.has_image and (prompt.builds_messages or "function" in head):
                reasons.append(
                    "An image is a path here, not base64. Put it in the `input`, as `{file: a.png}`."
                )
            try:
                if prompt.builds_messages and not reasons:
                    turns = prompt.messages(self.config, test.variables)
            except SuiteError as error:
                reasons = [f"In the prompt, {error}"]
            if reasons:
                blocked.append((case, reasons))
            else:
                sent = {"input" if "function" in head else "turns": turns} if turns else {}
                ready.append(case | sent | {"expect": gaps + case["expect"] + _layout_gap(head, case)})
        if head.get("template") == "jinja" and not all(_prints_alike(test.variables) for test, _ in chosen):
            self.config.note(
                "Jinja prints a list, a mapping, true and false in Python's way. Where a prompt prints one whole, "
                "add `| dump` or `| join`."
            )
        if ready and (blank := self._blanks(body, ready)):
            head["variables"] = blank
        if ready and trial.problem(self.folder, self._whole(head, ready)):
            tried = [(case, trial.problem(self.folder, self._whole(head, [case]))) for case in ready]
            ready = [case for case, problem in tried if not problem]
            blocked += [(case, [problem]) for case, problem in tried if problem]
        if ready:
            suite = self._whole(head, ready)
            yield self._with_table(head, suite, [test for test, _ in chosen]) or suite
        if blocked:
            kept = {"id": f"{name}-todo" if ready else name} | (
                _sending(body, is_function=True) if body else {}
            )
            yield self._stub(
                kept, blocked, {key: each for key, each in provider.keys.items() if key != "function"}
            )

    def _blanks(self, body: Any, cases: list[WrittenCase]) -> dict[str, str]:
        """promptfoo leaves a name with no value empty. One that no test gives is more likely filled by its code."""
        given = [case.get("variables", {}) for case in cases]
        code = " ".join(re.findall(r"\{[{%](.*?)[%}]\}", str(body)))
        used = set() if re.search(r"\b(default|defined|undefined)\b", code) else set(re.findall(r"\w+", code))
        blank = sorted(name for name in used if 0 < sum(name in each for each in given) < len(given))
        for name in blank:
            self.config.note(f"Some tests have no `{name}`. As in promptfoo, it is then empty.")
        return dict.fromkeys(blank, "")

    def _whole(self, head: Suite, cases: list[WrittenCase]) -> Suite:
        """What all its cases share stands once, on the suite."""
        cases = [case | {"expect": [_apart(head, check) for check in case["expect"]]} for case in cases]
        cases = [self._without_keys(head, case) for case in cases]
        suite: Suite = json.loads(self._masked(json.dumps(head)))
        shared = [check for check in cases[0]["expect"] if all(check in case["expect"] for case in cases)]
        shared = shared if len(cases) > 1 else []
        given = [case.get("variables", {}) for case in cases]
        common = {
            name: value
            for name, value in given[0].items()
            if len(cases) > 1 and all(name in each and repr(each[name]) == repr(value) for each in given)
        }
        if common:
            suite["variables"] = suite.get("variables", {}) | common
        if plain := {name: name for each in given for name, _ in unread.suspects(each)}:
            suite["columns"] = plain  # In promptfoo these are variables, whatever their names suggest.
        ends = (str(text).partition("?")[0][-9:] for each in given for text in each.values())
        if any(NO_TEXT.fullmatch(Path(end).suffix) for end in ends):
            suite["files"] = False  # Without `file://`, a file's name is text.
        judges = (check for case in cases for check in case["expect"] if check["type"] == "llm_judge")
        if "function" in suite and any("model" not in check for check in judges):
            suite["model"] = _DEFAULT_JUDGE
        for case, variables in zip(cases, given, strict=True):
            case["variables"] = {name: value for name, value in variables.items() if name not in common}
            case["expect"] = [check for check in case["expect"] if check not in shared]
        written = [{key: each for key, each in case.items() if each or key == "expected"} for case in cases]
        return suite | ({"expect": shared} if shared else {}) | {"cases": written}

    def _stub(self, head: Suite, blocked: list[tuple[WrittenCase, list[str]]], keys: Any = None) -> Suite:
        """A suite that calls nothing, and whose every case is an error that says what to write.

        It keeps as much of the prompt and the checks as can stand there. The rest goes into the first `todo`.
        """
        reasons = list(dict.fromkeys(reason for _, each in blocked for reason in each))
        head = head | {"function": self.code.stub(self._masked(" ".join(reasons[:3])))}
        for dropped in ((), ("input", "template"), ("input", "template", "variables", "expect")):
            kept = {key: each for key, each in head.items() if key not in dropped}
            lost = (keys or {}) | {key: each for key, each in head.items() if key in dropped}
            cases = []
            for number, (case, own) in enumerate(blocked, 1):
                was = lost | {key: each for key, each in case.items() if key in dropped and each}
                todos = [todo(own[0], was or None), *map(todo, own[1:])]
                case = {key: each for key, each in case.items() if key not in (*dropped, "turns", "input")}
                # A judge would need a key for a case that is never judged.
                checks = [
                    todo("A judge is set aside while its case cannot run. Put back what `was` holds.", each)
                    if each["type"] == "llm_judge"
                    else each
                    for each in case.get("expect", [])
                ]
                named = {"id": f"case-{number}"} if "variables" in dropped else {}
                cases.append(named | case | {"expect": todos + checks})
            if not trial.problem(self.folder, suite := self._whole(kept, cases)):
                break
        return suite

    def _with_table(self, head: Suite, suite: Suite, tests: list[Test]) -> Suite | None:
        """The suite with the user's own CSV file as its cases, if that is read to the same effect."""
        names = as_list(self.config.data.get("tests"))
        if (
            len(names) != 1
            or not str(names[0]).endswith(".csv")
            or len(paths := self.config.files(names[0])) > 1
        ):
            return None
        if any("expect" in map(str.lower, test.variables) for test in tests):  # It could name code.
            return None
        if not all(str(case.get("expected", "text"))[:1].isalpha() for case in suite["cases"]):
            return None  # A table's would be compared as a number or as JSON, not letter by letter.
        default = mapping(self.config.contents(self.config.data.get("defaultTest")), "`defaultTest`")
        table = {key: each for key, each in suite.items() if key not in ("cases", "expect")}
        table["variables"] = head.get("variables", {}) | mapping(default.get("vars"), "`vars`")
        table["expect"] = Assertions(self.config, self.code, tests[0]).group(tests[0].default_assertions)
        table = {key: each for key, each in table.items() if each not in ({}, [])}
        table["cases_file"] = names[0].removeprefix("file://").removeprefix("./")
        try:
            if self._masked(text := json.dumps(table)) == text and trial.effect(
                self.folder, table
            ) == trial.effect(self.folder, suite):
                self.config.in_use.add(paths[0])
                return table
        except SuiteError:
            pass
        return None

    def _masked(self, text: str) -> str:
        return self.config.secrets.text(text)

    def _without_keys(self, head: Suite, case: WrittenCase) -> WrittenCase:
        masked = self._masked(text := json.dumps(case))
        if masked == text and self._masked(text := json.dumps(head)) == text:
            return case
        case = dict(json.loads(masked))
        note = f"A key was not copied, and {MASK} stands in its place. Put a harmless value there."
        return case | {"expect": [*case["expect"], todo(note)]}


def _layout_gap(head: Suite, case: WrittenCase) -> list[Check]:
    """promptfoo shows text assertions an output that is data as compact JSON, and tool calls in its vendor's shape."""
    marks, variables = _OF_TOOL_CALLS if "tools" in head else _OF_JSON, case.get("variables", {})
    for check in _text_checks(case["expect"]):
        is_data = head.keys() & {"tools", "response_schema"} or (
            "function" in head and check["type"] == "regex"
        )
        values = map(variables.get, templates.names(check["value"]))
        if is_data and any(marks.search(str(text)) for text in (check["value"], *values)):
            return [
                todo(
                    "An assertion looks for the way that promptfoo spells out data or tool calls, which is not ours. "
                    "Write it as a `tool_called` check, or as a check with a `path`."
                )
            ]
    return []


def _text_checks(checks: list[Check]) -> Iterator[Check]:
    for check in checks:
        if check["type"] in ("contains", "not_contains", "starts_with", "regex"):
            yield check
        for part in check.get("of", ()):
            yield from _text_checks(part["expect"])


def _prints_alike(variables: dict[str, Any]) -> bool:
    """Jinja prints `True` and `{'a': 1}`, where a plain template gives JSON."""
    return all(type(value) in (str, int, float) for value in variables.values())


def _apart(head: Suite, check: Check) -> Check:
    """A grader at a vendor needs its address where it would take that of the suite's own server."""
    if "base_url" not in head or "base_url" in check or "model" not in check:
        return check
    theirs, _ = choose(ModelChoice(head["model"], head.get("provider"), head["base_url"]))
    ours, _ = choose(ModelChoice(check["model"], check.get("provider")))
    if ours.provider != theirs.provider or ours.provider not in _VENDORS:
        return check
    return check | {"base_url": _VENDORS[ours.provider]}


def _sending(body: Any, *, is_function: bool) -> dict[str, Any]:
    """The keys that send this prompt. `turns` is for each case."""
    is_plain = all(re.fullmatch(r"[\w.]+", name) for name in templates.names(body))
    try:
        templates.refuse_foreign(body, "")
    except SuiteError:
        is_plain = False
    keys: dict[str, Any] = {} if is_plain else {"template": "jinja"}
    if is_function or isinstance(body, str):
        return keys | {"input": body}
    turns = list(body)
    roles = [turn["role"] for turn in turns]
    if roles[0] == "system" and roles[1:] and "system" not in roles[1:] and "content" in turns[0]:
        keys["prompt"] = turns.pop(0)["content"]
    if len(turns) == 1 and turns[0] == {"role": "user", "content": turns[0].get("content", "")}:
        return keys | {"input": turns[0]["content"]}
    return keys | {"turns": turns}
