"""A run as JUnit XML: a testcase for each check, and a red one for whatever else makes the exit code non-zero."""

from collections import Counter
from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from vibenb.actions.goldens.answers import Answers
from vibenb.engine.results import CaseResult, RunResult, SuiteResult
from vibenb.engine.traces import shown_for
from vibenb.reports import phrases
from vibenb.reports.blocks import Block, Differences, Quote, Text, plain
from vibenb.reports.metric_words import finding
from vibenb.reports.runs import metrics
from vibenb.reports.text import safe, safe_lines

_LONGEST_LABEL, _LINES, _WIDTH = 120, 40, 1000
_MESSAGES = {
    "failed": "check failed",
    "regressed": "check dropped",
    "unreviewed": "check has no golden",
    "error": "check is incomplete",
}


def render(run: RunResult) -> str:
    suites = [_suite(suite) for suite in run.suites]
    troubles = [
        _red(_testcase("(setup)", problem.suite or problem.notebook or "vibenb"), "error", problem.message)
        for problem in run.problems
    ]
    if run.unfinished:
        troubles.append(_red(_testcase("(run)", "vibenb"), "error", phrases.unfinished(run)))
    suites += [_group("testsuite", "vibenb", troubles)] if troubles else []
    for suite in suites:
        suite.set("timestamp", f"{run.header.started:%Y-%m-%dT%H:%M:%S}")
        properties = Element("properties")
        for name, value in (("run", run.id), ("replay", phrases.replay_note(run))):
            if value:
                SubElement(properties, "property", name=name, value=value)
        suite.insert(0, properties)
    return _document(suites, run.end.seconds if run.end else 0)


def refusal(message: str) -> str:
    """The report of a run that did not happen."""
    return _document(
        [_group("testsuite", "vibenb", [_red(_testcase("(setup)", "vibenb"), "error", message)])], 0
    )


def _document(suites: list[Element], seconds: float) -> str:
    root = _group("testsuites", "vibenb", suites)
    root.set("time", f"{seconds:.3f}")
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}'


def _group(tag: str, name: str, children: list[Element]) -> Element:
    group = Element(tag, name=safe(name))
    group.extend(children)
    seen: Counter[tuple[str, ...]] = Counter()
    for child in children:  # A test view shows only one of the cases that share a name.
        seen[key := (child.get("classname", ""), child.attrib["name"])] += 1
        if seen[key] > 1:
            child.attrib["name"] += f" #{seen[key]}"
    for attribute, counted in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
        group.set(attribute, str(sum(1 for _ in group.iter(counted))))
    if skipped := sum(1 for _ in group.iter("skipped")):
        group.set("skipped", str(skipped))
    group.set("time", f"{sum(float(child.get('time', 0)) for child in children):.3f}")
    return group


def _testcase(name: str, suite: str, seconds: float = 0) -> Element:
    return Element("testcase", name=safe(name), classname=safe(suite), time=f"{seconds:.3f}")


def _red(testcase: Element, tag: str, text: str, message: str = "") -> Element:
    SubElement(testcase, tag, message=safe(message or text.partition("\n")[0], _WIDTH)).text = safe_lines(
        text
    )
    return testcase


def _suite(suite: SuiteResult) -> Element:
    labels, answers = Counter(case.info.label for case in suite.cases), Answers(suite)
    testcases = []
    for case in suite.cases:
        label = case.info.label.strip()
        name = label if 0 < len(label) <= _LONGEST_LABEL and labels[case.info.label] == 1 else case.id
        seconds = case.seconds / len(case.checks)
        for position, check in enumerate(case.checks):
            testcase = _testcase(f"{name} [{check.key}]", suite.name, seconds)
            if check.status != "passed":
                message = f"{check.info.type} {_MESSAGES[check.status]}"
                if check.regressed:
                    message += " (regression vs baseline)"
                tag = "error" if check.status == "error" else "failure"
                if suite.excuses(case, check):
                    excuse = f"known to fail: {case.info.xfail}" if case.info.xfail else "the gate decides"
                    tag, message = "skipped", excuse if check.measured else f"{message}; {excuse}"
                _red(testcase, tag, plain(_why(suite, answers, case, position)), message)
            elif case.info.xfail and case.status == "passed":
                SubElement(testcase, "system-out").text = "Marked xfail, but passed."
            elif check.judged < check.total:
                SubElement(testcase, "system-out").text = phrases.rate(check)
            testcases.append(testcase)
    testcases += _gate(suite) if suite.gated else ()
    if suite.regressed:
        whole = _testcase("(whole suite)", suite.name)
        testcases.append(
            _red(whole, "failure", "\n".join(suite.notes), "the suite dropped (regression vs baseline)")
        )
    return _group("testsuite", suite.name, testcases)


def _gate(suite: SuiteResult) -> Iterator[Element]:
    if suite.info.share:
        yield _red(_testcase("(gate)", suite.name), "error", metrics.gate_sentence(suite))
        return
    for metric in (each for each in suite.metrics(fields=False).all.values() if each.status):
        testcase = _testcase(f"(gate) {metric.key}", suite.name)
        if metric.status == "passed":
            SubElement(testcase, "system-out").text = safe(finding(metric))
        else:
            _red(testcase, "error" if metric.status == "error" else "failure", finding(metric))
        yield testcase


def _why(suite: SuiteResult, answers: Answers, case: CaseResult, position: int) -> Iterator[Block]:
    """From a sample that did not pass this check."""
    check = case.checks[position]
    for said in (phrases.reason(case, position), phrases.pass_counts(check)):
        yield from map(Text, said.splitlines())
    yield Text(f"Case {case.id}, {check.info.description}")
    wanted = None if check.status in ("error", "unreviewed") else False
    telling = (s for s in case.samples if (s.outcomes[position].passed if s.outcomes else None) is wanted)
    if sample := next(telling, case.telling):
        if check.info.needs_golden and (diff := answers.diff(case, sample)):
            yield Differences(diff.differences, _LINES)
        body = suite.body(sample)
        texts = body.traceback, shown_for(check.info, body)
        yield from (Quote(text, _LINES, _WIDTH) for text in texts if text)
