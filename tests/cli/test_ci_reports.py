import json
import signal
import time
from html.parser import HTMLParser

import junitparser
import mistune
from hypothesis import given
from hypothesis import strategies as st

from tests.support.model_server import Answer
from vibenb.reports import md
from vibenb.reports.text import safe

HOSTILE = (
    "=1+1 bad \x00\x1b[31m\ufffe ]]> </details><img src=x> ``` | @octocat #1 [a](https://example.com) **b**"
)


def write(project, inputs, **keys):
    suite = {
        "id": "echo",
        "model": "gpt-6-luna",
        "prompt": "Echo.",
        "cases": [{"input": text} for text in inputs],
    }
    suite["expect"] = [{"type": "not_contains", "value": "bad"}]
    project.write("vibenb.yaml", json.dumps({"tests": [suite | keys]}))


def results(xml):
    """The kinds of result of each testcase, by name."""
    parsed = junitparser.JUnitXml.fromstring(xml.encode())
    found = {case.name: [type(each).__name__ for each in case.result] for suite in parsed for case in suite}
    kinds = [kind for each in found.values() for kind in each]
    assert (parsed.tests, parsed.failures, parsed.errors) == (
        len(found),
        kinds.count("Failure"),
        kinds.count("Error"),
    )
    return found


class Page(HTMLParser):
    def __init__(self, markdown):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(mistune.create_markdown(escape=False, plugins=["table", "strikethrough", "url"])(markdown))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, data):
        self.text += data


def test_failures_and_errors_are_told_apart_and_model_text_stays_text(project, model):
    write(project, ["fine", "rude", "down"])
    answers = {"fine": Answer("ok", delay=0.01), "rude": HOSTILE, "down": Answer("Gone", status=400)}
    model.respond = lambda request: answers[request.input]

    result = project.cli("run", "-o", "junit", "-o", "markdown=report.md", code=1)

    assert results(result.out) == {
        "fine [not_contains]": [],
        "rude [not_contains]": ["Failure"],
        "down [not_contains]": ["Error"],
    }
    assert junitparser.JUnitXml.fromstring(result.out.encode()).time > 0
    page = Page((project.folder / "report.md").read_text())
    assert "1 passed, 1 failed, 1 errored of 3" in page.text
    assert page.text.index("</details><img src=x>") < page.text.index("Gone")
    assert not {"img", "a"} & set(page.tags) and "=1+1 bad" in page.text


def test_the_json_report_is_evenly_indented_and_pairs_each_output_with_its_case(invoices):
    answers = {"a": {"lines": [{"n": 1}, []]}, "b": "two\nlines", "c": None}
    invoices.blessed(**answers)
    printed = invoices.cli("run", "-o", "json", code=0)
    assert {case["caseId"]: case["output"] for case in printed.json["results"][0]["caseResults"]} == answers
    assert printed.out == json.dumps(printed.json, indent=2) + "\n"


def test_a_regression_that_passes_its_threshold_is_red(project, model):
    write(project, ["a"], runs=4, threshold=0.5)
    assert results(project.cli("run", "--write-baseline", "-o", "junit", code=0).out) == {
        "a [not_contains]": []
    }
    model.respond = lambda request: "bad" if request.number == 4 else "ok"

    xml = project.cli("run", "-o", "junit", code=1).out

    assert results(xml) == {"a [not_contains]": ["Failure"]}
    assert "regression vs baseline" in xml


def test_a_drop_across_the_suite_is_red_though_every_check_passes(project, model):
    write(project, [f"c{number}" for number in range(30)], runs="auto")
    project.cli("baseline", "approve", code=0)
    seen = set()
    model.respond = lambda request: "ok" if request.input in seen else seen.add(request.input) or "bad"

    found = results(project.cli("run", "-o", "junit", code=1).out)

    assert {name for name, kinds in found.items() if kinds} == {"(whole suite)"}


def test_goldens_show_their_diff_and_a_long_report_fits_a_comment(project, model):
    cases = [
        {"id": f"c{n}", "input": json.dumps({"total": n + 0.5}), "expected": {"total": n}} for n in range(600)
    ]
    write(project, [], expect=[], cases=[*cases, {"id": "new", "input": "new"}])

    result = project.cli("run", "-o", "markdown", "-o", "junit=out.xml", code=1)

    assert "```diff\n- total: 0\n+ total: 0.5\n```" in result.out
    assert len(result.out) < 65_536
    assert "does not fit" in result.out
    assert result.out.count("<details>") == result.out.count("</details>")
    assert results((project.folder / "out.xml").read_text())["new [golden]"] == ["Failure"]


def test_a_run_that_never_starts_leaves_no_green_report(project, model):
    write(project, ["a"], modle="typo")
    for arguments in ([], ["--no-such-option"], ["--shard", "9"]):
        report = project.write("out.xml", "<testsuites/>")
        project.cli("run", *arguments, "-o", "junit=out.xml", code=2)
        assert results(report.read_text()) == {"(setup)": ["Error"]}
    others = {form: project.write(f"out.{form}", "Passed") for form in ("json", "markdown", "html")}
    options = [f"--output={form}={path}" for form, path in others.items()]
    assert "modle" in project.cli("run", "-o", "junit", *options, code=2).out
    assert all("modle" in path.read_text() for path in others.values())
    assert json.loads(others["json"].read_text())["hasFailures"]
    write(project, ["a"])
    project.write(".vibenb/store.json", '{"format": 99}')
    report = project.write("out.xml", "<testsuites/>")
    project.cli("run", "-o", "junit=out.xml", code=2)
    assert "Upgrade vibenb" in report.read_text()


def test_a_report_replaces_nothing_that_the_run_reads(project, model):
    project.write("suite/prompt.md", "Echo.")
    project.write("suite/cases.json", '["a"]')
    project.write(
        "suite/own.yaml", "tests: [{id: s, model: m, prompt_file: prompt.md, cases_file: cases.json}]"
    )
    for name in ("base.json", "short.txt", "shards/1.vibenb-run"):
        project.write(name, "{}")
    project.cli("run", "suite/own.yaml", code=1)
    project.cli("bless", "-c", "suite/own.yaml", "--all", code=0)
    before, calls = project.files("."), len(model.requests)
    (golden,) = (name for name in before if "/goldens/" in name)
    for command, file in (
        ("run", "suite/prompt.md"),
        ("run --no-such-option", "suite/cases.json"),
        ("run --baseline base.json", "base.json"),
        ("report", golden),
        ("run", "suite/.vibenb/store.json"),
        ("compare --prompts short.txt,suite/prompt.md", "short.txt"),
        ("join shards", "shards/1.vibenb-run"),
    ):
        refused = project.cli(*command.split(), "-c", "suite/own.yaml", "-o", f"json={file}", code=2)
        assert f"must not replace {file}" in refused.err
    assert (project.files("."), len(model.requests)) == (before, calls)


def test_a_run_that_is_stopped_leaves_no_green_report(project, model):
    write(project, ["a"])
    model.respond = lambda request: Answer(hang=True)
    for number, stop in enumerate([signal.SIGINT, signal.SIGKILL]):
        report = project.write("out.xml", "<testsuites/>")
        with project.start("run", "-o", "junit=out.xml") as process:
            while len(model.requests) == number and process.poll() is None:
                time.sleep(0.02)
            process.send_signal(stop)
            process.communicate()
        assert ["Error"] in results(report.read_text()).values()
        assert "did not finish" in report.read_text()


@given(
    st.text("ab1 _*`~[]()<>&#!|\\@:/.-+=$;w", min_size=1).filter(
        lambda text: text.strip() and safe(text) == text
    )
)
def test_any_text_reads_as_it_is_written(text):
    plain, fenced = Page(md.text(text)), Page(md.fence(text))
    cell = Page(md.table(["h"], [[md.text(text)]]))

    assert plain.tags == ["p"]
    assert plain.text.replace("\u200b", "").strip() == text.strip()
    assert cell.tags == ["table", "thead", "tr", "th", "tbody", "tr", "td"]
    assert (fenced.tags, fenced.text.strip()) == (["pre", "code"], text.strip())
    assert Page(md.code(text)).tags == ["p", "code"]


def test_nobody_is_mentioned_and_nothing_is_linked():
    shown = Page(md.text("@octocat #12 https://example.com www.example.com :smile:")).text
    assert not any(live in shown for live in ("@o", "#1", "://", "www.", ":smile:"))
