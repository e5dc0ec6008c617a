"""Images and PDFs as inputs: each way to give one, and what follows its content."""

import base64
import dataclasses
import io
import json
import os
import re
import shutil
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
import pytest
from IPython.display import Image as Displayed
from PIL import Image, ImageSequence

import vibenb
from tests.support.scans import drawn, files_in
from vibenb.actions.project import prune
from vibenb.actions.project.project import Project
from vibenb.errors import SuiteError
from vibenb.tracing import HttpRequest

PNG, OTHER, PDF = drawn(), drawn(9), drawn(kind="PDF", pages=2)
URL = f"data:image/png;base64,{base64.b64encode(PNG).decode()}"
JUDGE = {"type": "llm_judge", "criteria": "The total is the scan's.", "model": "claude-haiku-5-5"}
EXAMPLE = {"file": "scans/b.pdf"}
OK = [{"type": "contains", "value": "ok"}]


@pytest.fixture
def folder(project, model, monkeypatch):
    monkeypatch.chdir(project.folder)
    model.respond = lambda request: '{"pass": true}' if "grading" in (request.system or "") else "ok"
    Path("scans").mkdir()
    Path("scans/a.png").write_bytes(PNG)
    Path("scans/b.pdf").write_bytes(PDF)
    return project.folder


def run(cases, options=None, **keys):
    target = {} if "function" in keys else {"model": "gpt-6-luna"}
    return vibenb.Suite("scans", cases=cases, **({"expect": OK} | target | keys)).run(**(options or {}))


def says_ok(ctx):
    return "ok"


@pytest.mark.parametrize(
    "target",
    [
        {"model": "gpt-6-luna"},
        {"model": "gpt-5.5-pro"},
        {"model": "claude-haiku-5-5"},
        {"model": "gemini-3.8-flash"},
    ],
)
def test_a_folder_reaches_each_api_and_its_judge(folder, model, target):
    result = run("scans", input="Total?", concurrency=1, expect=[JUDGE | target], **target)
    assert result.passed
    assert [files_in(each) for each in model.requests] == [[PNG], [PNG], [PDF], [PDF]]
    assert model.requests[0].input == "Total?"
    assert "a.png" not in json.dumps([each.body for each in model.requests])
    file, text = result.trace("a")["calls"][0]["messages"][0]["parts"]
    assert (file["name"], file["media_type"], text["text"]) == ("scans/a.png", "image/png", "Total?")


@pytest.mark.parametrize(
    ("case", "keys"),
    [
        ({"input": [{"file": "scans/a.png"}, "Total?"]}, {}),
        ({"input": [Path("scans/a.png"), "Total?"]}, {}),
        ({"input": ["scans/a.png", "Total?"]}, {}),
        ({"input": [PNG, "Total?"]}, {}),
        ({"input": [io.BytesIO(PNG), "Total?"]}, {}),
        ({"input": [Displayed(PNG), "Total?"]}, {}),
        ({"input": [Image.open(io.BytesIO(PNG)), "Total?"]}, {}),
        ({"input": {"bytes": PNG, "path": None}}, {"input": "Total?"}),
        ({"input": URL}, {"input": "{{input}} Total?"}),
        ({"input": "a.png"}, {"input": [{"file": "scans/{{input}}"}, "Total?"]}),
        ({"scan": "scans/a.png"}, {"input": "{{scan}} Total?"}),
        ({"scan": " scans\\a.png "}, {"input": "{{scan}} Total?"}),
        ({"scan": "scans/a.png"}, {"input": [{"file": "{{scan}}"}, "Total?"]}),
        (
            {"scan": Path("scans/a.png")},
            {"input": "{% if scan %}{{ scan }}{% endif %}Total?", "template": "jinja"},
        ),
        ({"n": "a"}, {"input": [{"file": "scans/{{n}}.png"}, "Total?"]}),
        ({"q": "Total?"}, {"input": ["{{logo}}", "{{q}}"], "variables": {"logo": {"file": "scans/a.png"}}}),
        ({"input": "Total?"}, {"input": [{"file": "scans/a.png"}, "{{input}}"]}),
        ({"turns": [{"role": "user", "content": [{"file": "scans/a.png"}, "Total?"]}]}, {}),
        (
            {
                "input": [
                    {
                        "role": "user",
                        "content": [
                            {"type": "image_url", "image_url": {"url": URL}},
                            {"type": "text", "text": "Total?"},
                        ],
                    }
                ]
            },
            {},
        ),
    ],
)
def test_each_way_to_give_a_file(folder, project, model, case, keys):
    assert run([case], **keys).passed
    assert (files_in(model.requests[0]), model.requests[0].input) == ([PNG], "Total?")
    stored = project.files()
    assert [name.split("/")[1] for name, content in stored.items() if content == PNG] == ["blobs"]
    assert not any(
        base64.b64encode(PNG) in content or b"PNG" in content for content in stored.values() if content != PNG
    )


def test_a_column_is_read_from_beside_its_table_and_a_gap_in_it_is_refused(folder, project, model):
    project.write("scans/list.csv", 'id,scan\na,a.png\nb,"[{""file"": ""b.pdf""}]"\n')
    assert run("scans/list.csv", input="Read {{scan}}", concurrency=1).passed
    assert [files_in(each) for each in model.requests] == [[PNG], [PDF]]
    project.write("scans/pages.csv", 'id,pages\na,"[""a.png"", ""b.pdf""]"\n')
    assert run("scans/pages.csv", input="Read {{pages}}").passed
    assert files_in(model.requests[-1]) == [PNG, PDF]
    with pytest.raises(SuiteError, match=r"`scan` names files, but my c\.png does not exist"):
        run(pd.DataFrame({"scan": ["my c.png", "scans/a.png"]}), input="Read {{scan}}")
    assert run(
        [{"scan": "scans/b.pdf"}], {"variables": {"scan": "scans/a.png"}}, input="Read {{scan}}"
    ).passed
    assert files_in(model.requests[-1]) == [PNG]


@pytest.mark.parametrize(
    ("case", "keys", "sent"),
    [
        ({"input": "Summarize report.pdf"}, {}, "Summarize report.pdf"),
        ({"input": "report.pdf"}, {"input": "Name: {{input}}", "files": False}, "Name: report.pdf"),
        ({"kind": ".pdf"}, {"input": "Open a {{kind}}"}, "Open a .pdf"),
        ({"input": "scans/a.png"}, {"files": False}, "scans/a.png"),
        ({"input": {"file": "src/a.png", "line": 3}}, {}, '{"file": "src/a.png", "line": 3}'),
        ({"turns": [{"role": "user", "content": ["Hi", {"type": "text", "text": "Ann"}]}]}, {}, "Hi\n\nAnn"),
        (
            {"n": "a"},
            {"input": "Open scans/{{n}}.png now", "tools": [{"name": "open"}]},
            "Open scans/a.png now",
        ),
        ({"input": "Hi", "source": "scans/a.png"}, {}, "Hi"),
        ({"input": "Hi", "file": "scans/a.png"}, {"columns": {"file": "file"}}, "Hi"),
    ],
)
def test_what_stays_text(folder, model, case, keys, sent):
    assert run([case], **keys).passed
    assert (files_in(model.requests[0]), model.requests[0].input) == ([], sent)


@pytest.mark.parametrize(
    ("case", "template", "message"),
    [
        ({"scan": "gone/a.png"}, "Read {{scan}}", "gone/a.png does not exist"),
        ({"scan": "a.png"}, "Read {{scan}}", "a.png does not exist"),
        ({"input": "b.pdf"}, "{{input}} Total?", "b.pdf does not exist"),
        ({"front": "scans/a.png", "back": "b.pdf"}, "{{front}} {{back}}", "b.pdf does not exist"),
        ({"input": "gone/a.png"}, "{{input}} Total?", "gone/a.png does not exist"),
        ({"input": "scans/my scan.png"}, None, "my scan.png does not exist"),
        ({"input": "Total?", "image": "scans/a.png"}, None, "`image` would not be sent"),
        ({"input": "Total?", "document": "scans/b.pdf"}, None, "`document` would not be sent"),
        ({"image1": "scans/a.png", "image2": "scans/b.pdf"}, "{{image1}} {{image1}}", "`image2` would not"),
        ({"input": "Total?", "scan": "scans/a.png"}, [EXAMPLE, "{{input}}"], "`scan` would not be sent"),
        ({"n": "a"}, [EXAMPLE, "Now read scans/{{n}}.png"], "only the name scans/a.png would be sent"),
        ({"q": "Total?", "photo": PNG}, "{{q}}", "`photo` would not be sent"),
        ({"n": "a"}, "Read scans/{{n}}.png, please.", "only the name scans/a.png would be sent"),
        ({"input": "Read scans/a.png and give the total."}, None, "only the name scans/a.png"),
        ({"input": {"image": "scans/a.png", "question": "Total?"}}, None, "only the name scans/a.png"),
        ({"input": "Total?", "image_name": "scans/a.png"}, None, "`image_name` would not be sent"),
        ({"doc": {"front": "scans/a.png"}}, "Read {{doc.front}}", "only the name scans/a.png"),
        ({"turns": [{"role": "user", "content": "scans/a.png"}]}, None, "only the name scans/a.png"),
        ({"turns": [{"role": "user", "content": ["my a.png", "Total?"]}]}, None, "my a.png does not exist"),
        ({"pages": ["my a.png", "my b.png"]}, "Read {{pages}}", "png does not exist"),
        ({"image_url": "https://127.0.0.1/7"}, "Read {{image_url}}", "7 is not fetched"),
        ({"doc": URL.partition(",")[2]}, "Read {{doc}}", "bare base64"),
        ({"input": [{"inline_data": {"data": URL.partition(",")[2]}}, "Total?"]}, None, "bare base64"),
        ({"scan": "scans/a.png"}, "Total?", "a.png would not be sent.*{{scan}}"),
        ({"input": [{"image": "scans/a.png"}, "Total?"]}, None, "a.png would not be sent.*{file: PATH}"),
        ({"input": [{"file": "scans/a.png", "detail": "high"}, "Total?"]}, None, "a.png would not be sent"),
    ],
)
def test_a_model_is_not_left_to_answer_without_its_scan(folder, model, case, template, message):
    with pytest.raises(SuiteError, match=f"{message}.*`files: false`"):
        run([case], input=template)
    assert run([case], input=template, files=False).passed


@pytest.mark.parametrize(
    ("column", "template"),
    [
        ("scan", "Read {{scan}}"),
        ("input", "Read {{input}}"),
        ("input", "Total?"),
        ("scan", ["{{logo}}", "{{scan}}"]),
    ],
)
@pytest.mark.parametrize("rows", ["a,scans/a.png\nb,", "b, \na,scans/a.png"])
def test_a_blank_in_a_column_of_scans_is_refused(folder, project, model, column, template, rows):
    project.write("list.csv", f"id,{column}\n{rows}\n")
    with pytest.raises(SuiteError, match=f"list.csv.*`{column}` holds the other cases' files, but is empty"):
        run("list.csv", input=template, variables={"logo": "scans/b.pdf"})
    assert model.requests == []


@pytest.mark.parametrize(
    ("column", "values", "message"),
    [
        ("input", ["March invoice.pdf"], "March invoice.pdf does not exist"),
        ("input", ["Hello", "scans/a.png", "Scan 2.PNG"], "Scan 2.PNG does not exist"),
        ("doc", ["My Scans/a 1.png", "My Scans/a 2.png"], "a 1.png does not exist"),
        ("page_image", ["none", "a 1.jpeg"], "a 1.jpeg does not exist"),
        ("doc", ["https://127.0.0.1/a.png?sig=1", "s3://b/c.pdf"], "a.png is not fetched"),
        ("doc", ["scans/a.png", "https://127.0.0.1/a.png"], "a.png is not fetched"),
        ("input", [["https://127.0.0.1/a.png", "Total?"]], "a.png is not fetched"),
        ("doc", ["scans/a.png", "N/A"], "`N/A` is none"),
        ("doc", ["scans/b.pdf#page=2", "scans/a.png"], "page=2` is none"),
        ("doc", ["scans/b", "scans/a.png"], "`scans/b` is none"),
        ("scan", ["scans/a.png", "not sent yet"], "`not sent yet` is none"),
        ("doc", ["scans/a.png", "Invoice 7, for 12 euros"], None),
        ("input", ["scans/a.png", "Hello"], None),
        ("input", ["Summarize report.pdf", "Open my notes.pdf"], None),
        ("input", ["Hello", "The printer jams on report.pdf"], None),
        ("url", ["https://127.0.0.1/login", "https://127.0.0.1/prize.pdf"], None),
        ("doc", ["Saved as: a.png"], None),
    ],
)
def test_its_column_tells_a_lost_scan_from_text(folder, model, column, values, message):
    cases, template = (
        [{column: value} for value in values],
        None if column == "input" else f"Read {{{{{column}}}}}",
    )
    if message:
        with pytest.raises(SuiteError, match=f"{message}.*`files: false`"):
            run(cases, input=template)
        assert model.requests == []
    assert run(cases, input=template, **({"files": False} if message else {})).passed


@pytest.mark.parametrize(
    "case", [{"input": "my scan.png"}, {"input": "https://127.0.0.1/a.png"}, {"scan": "c.png"}]
)
def test_a_functions_judge_is_not_left_with_a_name(folder, case):
    with pytest.raises(SuiteError, match="give the judge `files: false`"):
        run([case], function=says_ok, expect=[JUDGE])
    assert run([case], function=says_ok, expect=[JUDGE | {"files": False}]).passed
    assert run([case], function=says_ok).passed


def test_nor_with_a_gap_in_a_column_of_files(folder):
    with pytest.raises(SuiteError, match=r"c\.png does not exist"):
        run([{"doc": "scans/a.png"}, {"doc": "scans/c.png"}], function=says_ok, expect=[JUDGE])
    assert run([{"save_as": "c.png"}], function=says_ok, expect=[JUDGE]).passed


def test_an_answer_to_a_scan_that_was_replaced_since_is_not_blessed(folder, model):
    answered = run([{"scan": "scans/a.png"}, {"scan": "scans/b.pdf"}], input="Read {{scan}}", expect=[])
    Path("scans/a.png").write_bytes(OTHER)
    blessed = answered.bless()
    assert len(blessed.written) == 1
    assert "scans/a.png was edited since" in blessed.skipped[0].reason


def test_a_scan_may_be_optional(folder, model):
    table = pd.DataFrame({"id": ["a", "b"], "front": [PNG, OTHER], "back": [Path("scans/b.pdf"), None]})
    with pytest.raises(SuiteError, match="`back` holds the other cases' files"):
        run(table, input="Read {{ back }}", template="jinja")
    assert run(table, input="Read {% if back %}{{ back }}{% endif %}", template="jinja").passed
    assert run(table, input="Read {{back}}", variables={"back": "scans/a.png"}).passed
    assert run(table, input="Read {{front}} {{back}}").passed


@pytest.mark.parametrize("key", ["criteria", "rubric"])
@pytest.mark.parametrize("in_case", [False, True])
def test_a_judge_is_shown_the_file_that_its_criteria_name(folder, model, key, in_case):
    def judged(name, **keys):
        expect = [JUDGE | {key: "It describes {{photo}}."} | keys]
        case = {"input": "Describe a cat.", "variables": {"photo": name}}
        return run([case | {"expect": expect}]) if in_case else run([case], expect=expect)

    assert judged("scans/a.png").passed
    assert [files_in(each) for each in model.requests] == [[], [PNG]]
    with pytest.raises(SuiteError, match=r"c\.png does not exist"):
        judged("scans/c.png")
    assert judged("scans/c.png", files=False).passed


def test_a_scan_that_only_the_judge_would_get_beside_a_fixed_input_is_refused(folder):
    with pytest.raises(SuiteError, match="would not be sent"):
        run([{"scan": "scans/a.png"}], input="Total?", expect=[JUDGE | {"criteria": "It fits {{scan}}."}])


@pytest.mark.parametrize(
    "loaded",
    [Path("scans/a.png"), "scans/b.pdf", PNG, URL, base64.b64encode(PDF).decode(), {"pages": [PNG]}],
    ids=lambda value: type(value).__name__,
)
def test_a_judge_does_not_grade_a_loaded_scan_unseen(folder, model, loaded):
    def judged(case, judge=JUDGE):
        return run(
            [{"id": "a"} | case], function=says_ok, inputs=lambda case_id, vars: loaded, expect=[judge]
        )

    refused = judged({})
    assert (refused.exit_code, model.requests) == (3, [])
    assert judged({}, JUDGE | {"files": False}).passed
    assert not any(each in model.requests[-1].input for each in ("PNG", "iVBOR", "JVBER"))
    assert judged({"scan": "scans/a.png"}).passed
    assert files_in(model.requests[-1]) == [PNG]


def test_a_judge_sees_what_the_loader_gave(folder, model, monkeypatch):
    def load(case_id, vars):
        return {
            "text": Path("letter.txt").read_text(),
            "source": Path.cwd() / "letter.txt",
            "client": object(),
        }

    def suite():
        cases = [{"id": "a", "input": "A-7"}, {"id": "b", "topic": "fees"}]
        return vibenb.Suite("s", cases=cases, function=says_ok, inputs=load, expect=[JUDGE], concurrency=1)

    Path("letter.txt").write_text("Pay 64.")
    assert suite().run(record=True).passed
    loaded = '{"text": "Pay 64.", "source": "letter.txt", "client": "<object>"}'
    keyed, bare = (each.input for each in model.requests)
    assert f"<input>\nA-7\n</input>\n<loaded_input>\n{loaded}\n" in keyed
    assert f"<input>\n{loaded}\n" in bare and "fees" in bare
    Path("letter.txt").write_text("Pay 65.")
    assert suite().run(replay=True).exit_code == 3
    Path("letter.txt").write_text("Pay 64.")
    monkeypatch.chdir(shutil.copytree(folder, folder.with_name("clone")))
    assert suite().run(replay=True).passed


def test_so_does_one_that_judges_a_labelled_answer_again(folder, project, model):
    project.write("job.py", "def load(case_id, vars): return 'Pay 64.'\ndef answer(ctx): return 'ok'")
    suite = {"id": "s", "function": "job.py:answer", "inputs": "job.py:load", "cases": [{"id": "a"}]}
    project.write("vibenb.yaml", json.dumps({"version": 2, "tests": [suite | {"expect": [JUDGE]}]}))
    vibenb.Suite.load("vibenb.yaml").run().label("a", agree=False)
    shutil.rmtree(".vibenb/cache")
    project.cli("labels", "rates", "--rejudge", code=0)
    assert ["Pay 64." in each.input for each in model.requests] == [True, True]


def encrypted():
    entry = b"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O (%b) /U (%b) >> /Root" % (b"o" * 32, b"u" * 32)
    return PDF.replace(b"/Root", entry)


@pytest.mark.parametrize(
    ("content", "keys", "message"),
    [
        (None, {}, "bad.png does not exist"),
        (b"", {}, "bad.png is empty"),
        (b"<html>404</html>", {}, "bad.png is no image or PDF"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:1\n", {}, "Git LFS pointer"),
        (PNG[:-20], {}, "damaged image"),
        (drawn(kind="JPEG", size=(900, 900))[:-2000], {}, "damaged image"),
        (PDF[:200], {}, "damaged PDF"),
        (encrypted(), {}, "encrypted PDF"),
        (drawn(kind="TIFF"), {}, "TIFF image, which no vendor takes"),
        (drawn(kind="GIF", pages=2), {}, "animated GIF, which OpenAI"),
        (drawn(kind="GIF"), {"model": "gemini-3.8-flash"}, "GIF image, which Google"),
        (drawn(size=(8001, 8)), {"model": "claude-haiku-5-5"}, "8001 by 8 pixels"),
        (drawn(size=(8001, 8)), {"expect": [JUDGE]}, "8000 a side.*`files: false`"),
        (OTHER, {"expect": [JUDGE | {"model": None, "call": str}]}, "`call` takes only text"),
        (OTHER, {"expect": [{"type": "grounded", "context": "{{input}}"}]}, "reads only text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_before_any_call(folder, model, content, keys, message):
    if content is not None:
        Path("bad.png").write_bytes(content)
    with pytest.raises(SuiteError, match=message):
        run(["scans/a.png", "bad.png"], **keys)
    assert model.requests == []


def test_a_file_goes_only_in_a_users_turn(folder):
    with pytest.raises(SuiteError, match="a system prompt holds only text"):
        run([{"input": "Total?", "scan": "scans/a.png"}], prompt="Read {{scan}}")
    with pytest.raises(SuiteError, match="is not fetched"):
        run([{"input": {"file": "https://127.0.0.1/a.png"}}])


def test_an_example_that_every_case_is_shown_does_not_stand_for_its_scan(folder, model):
    with pytest.raises(SuiteError, match="`N/A` is none"):
        run([{"scan": "scans/a.png"}, {"scan": "N/A"}], input=[EXAMPLE, "Now read {{scan}}"])
    sides = [{"front": "scans/a.png", "back": back} for back in ("scans/b.pdf", "none")]
    assert run(sides, input="{{front}} {{back}}").passed
    assert run([{"input": [{"file": "scans/a.png"}, "This is scans/a.png, as sent."]}]).passed


@pytest.mark.parametrize(
    "keys",
    [
        {"tools": [{"name": "shoot"}], "tool_results": {"shoot": {"file": "scans/a.png"}}},
        {"expect": [JUDGE | {"context": "scans/a.png"}]},
        {
            "expect": [
                JUDGE | {"examples": [{"input": [{"file": "scans/a.png"}, "?"], "output": 1, "pass": True}]}
            ]
        },
    ],
)
def test_a_file_is_refused_where_only_text_can_go(folder, keys):
    with pytest.raises(SuiteError, match=r"only text.*scans/a\.png"):
        run(["Hi"], **keys)
    assert run(["Hi"], files=False, **keys).passed


@pytest.mark.parametrize("api", ["chat", "responses"])
@pytest.mark.parametrize("source", ["scans/a.png", URL, "{{scan}}"])
def test_an_images_detail_is_sent_or_refused(folder, project, model, api, source):
    part = {"type": "image_url", "image_url": {"url": source, "detail": "low"}}
    cases = [{"variables": {"scan": "scans/a.png"} if "{" in source else {}, "id": "a"}]
    assert run(cases, input=[part, "Total?"], api=api, expect=[JUDGE]).passed
    assert '"detail": "low"' in json.dumps(model.requests[0].body)
    for other in ("claude-haiku-5-5", "gemini-3.8-flash"):
        with pytest.raises(SuiteError, match="takes no `detail`"):
            run(cases, input=[part, "Total?"], model=other)


def test_an_image_is_not_sent_as_numbers_or_as_its_first_page(folder, model):
    pages = Image.open(io.BytesIO(drawn(kind="TIFF", pages=2)))
    for image, message in ((np.zeros((48, 64, 3), "uint8"), "as numbers"), (pages, "TIFF's 2 pages")):
        with pytest.raises(SuiteError, match=message):
            run([{"input": [image, "Total?"]}])
    assert run([{"input": [page.copy() for page in ImageSequence.Iterator(pages)]}]).passed
    assert len(set(files_in(model.requests[0]))) == 2


def test_a_files_name_can_be_a_jinja_expression(folder, model):
    assert run([{"n": "A"}], template="jinja", input=[{"file": "scans/{{ n | lower }}.png"}, "Total?"]).passed
    assert files_in(model.requests[0]) == [PNG]


def test_the_suites_input_follows_a_folders_text_as_it_does_a_scan(folder, project, model):
    project.write("scans/mail.md", "Pay {{soon}}.")
    assert run("scans", input="Extract the total.", concurrency=1).passed
    assert all("Extract the total." in json.dumps(request.body) for request in model.requests)
    assert model.requests[2].input == "Pay {{soon}}.\n\nExtract the total."


def test_a_label_that_is_added_after_a_bless_decides(folder, project, model):
    Path("scans/b.pdf").unlink()
    run("scans", expect=None).bless()
    project.write("scans/a.txt", "118.50")
    assert run("scans", expect=None).to_pandas()["status"].tolist() == ["failed"]
    model.respond = lambda request: "118.50"
    assert run("scans", expect=None).passed
    model.respond = lambda request: "118.5"
    run("scans", expect=None).bless("a")
    assert run("scans", expect=None).passed


def test_the_cap_that_a_stopped_run_suggests_lets_it_go_on(folder, project, model):
    Path("scans/b.pdf").write_bytes(drawn(kind="PDF", pages=40))
    suite = {"id": "s", "model": "own", "prices": {"own": {"input": 1, "output": 1}}, "expect": OK}
    project.write("vibenb.yaml", json.dumps({"tests": [suite | {"cases": [{"input": "scans/b.pdf"}]}]}))
    advice = re.search(r"--resume --max-cost ([\d.]+)", project.cli("run", "--max-cost", 0.5, code=3).text)
    project.cli("run", "--resume", "--max-cost", advice[1], code=0)


def test_labels_lie_beside_their_scans(folder, project, model):
    model.respond = lambda request: '{"total": 1}' if files_in(request) == [PNG] else "B-7"
    project.write("scans/a.json", '{"total": 2}')
    project.write("scans/b.txt", "B-7\n")
    assert run("scans", expect=None).to_pandas().set_index("case")["status"].to_dict() == {
        "a": "failed",
        "b": "passed",
    }
    for name, text, message in (
        ("a.txt", "1", "a.png has two labels"),
        ("c.json", "1", "c.json is a label with no document"),
        ("b.txt", "\n", "b.txt is empty"),
        ("a.json", "{", "a.json, line 1: this is not valid JSON"),
    ):
        path = project.write(f"scans/{name}", text)
        with pytest.raises(SuiteError, match=message):
            run("scans")
        path.unlink()


@pytest.mark.parametrize(
    "name",
    [
        "a.gt.txt",
        "a.expected.json",
        "a_label.json",
        "A.json",
        "a.yaml",
        "labels/a.json",
        "labels.csv",
        "metadata.jsonl",
    ],
)
def test_a_label_under_another_name_is_never_taken_for_a_case(folder, project, model, name):
    project.write("scans/letter.txt", "Dear Ann")
    assert run("scans").counts["passed"] == 3
    project.write(f"scans/{name}", "1")
    with pytest.raises(SuiteError, match=f"{name} looks like the .*label"):
        run("scans")


@pytest.mark.parametrize(("target", "said"), [("nowhere", "a file that is missing"), ("..", "a folder")])
def test_a_link_that_is_not_followed_is_refused(folder, target, said):
    Path("scans/a.json").symlink_to(target)
    with pytest.raises(SuiteError, match=f"a.json is a link to {said}"):
        run("scans")


def test_reuse_replay_and_goldens_follow_the_content(folder, project, model):
    def again(name, **options):
        return run(
            [{"id": "a", "scan": name}], options, input="Read {{scan}}", expect=[{"type": "golden"}, JUDGE]
        )

    again("scans/a.png", record=True).bless()
    assert again("scans/a.png", record=True).passed
    moved, calls = Path("scans/a.png").rename("moved.png"), len(model.requests)
    assert again("moved.png", fresh=False).passed
    assert again("moved.png", replay=True).passed
    assert len(model.requests) == calls
    project.git("init")
    project.git("add", ".vibenb")
    for name in project.git("ls-files").split():
        assert not any(each in Path(name).read_bytes() for each in (b"PNG", b"iVBOR", b".png")), name

    times = moved.stat()
    moved.write_bytes(OTHER)
    os.utime(moved, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert again("moved.png", replay=True).exit_code == 3
    assert again("moved.png", fresh=False).counts["unreviewed"] == 1
    assert files_in(model.requests[calls]) == [OTHER]


@pytest.mark.parametrize(
    "case",
    [
        {"input": "scans/a.png"},
        {"input": Path("scans/a.png")},
        {"input": {"file": "scans/a.png"}},
        {"input": "Total?", "scan": "scans/a.png"},
        {"input": PNG},
        {"input": URL},
        {"scan": Image.open(io.BytesIO(PNG))},
    ],
)
def test_a_function_gets_what_was_written_and_its_judge_the_file(folder, project, model, case):
    given = []
    result = run(
        [case], function=lambda ctx: given.append((ctx.input, ctx.vars.get("scan"))) or "ok", expect=[JUDGE]
    )
    assert result.passed
    assert given == [(case.get("input"), case.get("scan"))]
    assert files_in(model.requests[0]) == [PNG]
    texts = [json.dumps(model.requests[0].messages).encode(), *project.files(".vibenb/runs").values()]
    assert not any(b"PNG" in text or b"iVBOR" in text for text in texts)


@pytest.mark.parametrize(
    ("keys", "first", "why"),
    [({"id": "a"}, [{"type": "golden"}], "The case was edited"), ({}, [], "A golden has lost its case")],
)
def test_the_report_says_once_why_a_case_lost_its_golden(folder, keys, first, why):
    expect = [*first, JUDGE, JUDGE | {"criteria": "It is short."}]
    run([keys | {"input": "scans/a.png"}], expect=None).bless()
    Path("scans/a.png").write_bytes(OTHER)
    report = str(run([keys | {"input": "scans/a.png"}], expect=expect))
    assert report.count(why) == report.count(". Keep this output with:") == 1


def test_a_functions_golden_follows_its_file_and_its_judge_never_grades_unseen(folder, model):
    run(["scans/a.png"], function=says_ok, expect=None).bless()
    assert run(["scans/a.png"], function=says_ok, expect=None).passed
    Path("scans/a.png").write_bytes(b"damaged")
    assert run(["scans/a.png"], function=says_ok, expect=None).counts["unreviewed"] == 1
    for name, message in (("scans/a.png", "no image or PDF"), ("scans/c.png", "does not exist")):
        with pytest.raises(SuiteError, match=f"{message}.*`files: false`"):
            run([name], function=says_ok, expect=[JUDGE])
        assert run([{"id": "x", "input": name}], function=says_ok, expect=[JUDGE | {"files": False}]).passed
        assert f"<input>\n{name}\n</input>" in model.requests[-1].input


def test_a_turns_judge_is_shown_no_later_file(folder, model):
    first, second = ({"role": "user", "content": [{"file": name}]} for name in ("scans/a.png", "scans/b.pdf"))
    assert run([{"turns": [first, {"role": "assistant", "expect": [JUDGE]}, second]}], expect=[JUDGE]).passed
    judged = [files_in(each) for each in model.requests if each.api == "anthropic"]
    assert sorted(judged) == [[PNG], [PNG, PDF]]


@vibenb.step
def encoded(path):
    return base64.b64encode(path.read_bytes()).decode()


@vibenb.step(record=True)
def read(given):
    return "ok" if Path("scans/a.png").read_bytes() == PNG else "other"


@pytest.mark.parametrize(
    "given",
    [
        Path,
        str,
        Path.read_bytes,
        encoded,
        lambda path: [f"data:image/png;base64,{encoded(path)}"],
        Path.exists,
    ],
)
def test_a_recorded_step_follows_the_cases_file_and_holds_none_of_it(folder, project, monkeypatch, given):
    def again(**options):
        return run("scans", options, function=lambda ctx: read(given(ctx.input)))

    assert again(record=True).passed
    for recording in project.files(".vibenb/recordings").values():
        assert not any(each in recording for each in (b"PNG", b"iVBOR", b"%PDF", b"JVBER", bytes(folder)))
    monkeypatch.chdir(shutil.copytree(folder, folder.with_name("clone")))
    assert again(replay=True).passed
    Path("scans/a.png").write_bytes(OTHER)
    assert again(replay=True).counts["error"] == 1
    assert again(fresh=False).counts["failed"] == 1


@dataclasses.dataclass
class Page:
    number: int
    image: bytes


RETURNED = {
    "bytes": lambda data: data,
    "base64": lambda data: base64.b64encode(data).decode(),
    "lines": lambda data: base64.encodebytes(data).decode(),
    "url-safe": lambda data: {"pages": [base64.urlsafe_b64encode(data).decode()]},
    "in a text": lambda data: f"# Page 1\n![](data:image/png;base64,{base64.b64encode(data).decode()}) End.",
}


@pytest.mark.parametrize("form", [*RETURNED, "typed", "path"])
@pytest.mark.parametrize("own", [True, False], ids=["the case's", "another"])
def test_a_file_that_a_recorded_step_returns_stays_out_of_git(folder, project, monkeypatch, form, own):
    made, given = Path(folder.parent, "made"), []

    def fetch(path):
        with made.open("a") as log:
            log.write("x")
        data = path.read_bytes() if own else OTHER
        return Page(1, data) if form == "typed" else path if form == "path" else RETURNED[form](data)

    fetch.__annotations__ = {"typed": {"return": Page}, "path": {"return": Path}}.get(form, {})
    step = vibenb.step(record=True)(fetch)

    def again(**options):
        return run(
            "scans", options, function=lambda ctx: given.append(step(ctx.input)) or "ok", concurrency=1
        )

    assert again(record=True).passed and again(fresh=False).passed and again(replay=True).passed
    assert (made.read_text(), given[2:4], given[4:]) == ("xx", given[:2], given[:2])
    for recording in project.files(".vibenb/recordings").values():
        assert not any(each in recording for each in (b"PNG", b"iVBOR", b"%PDF", b"JVBER", bytes(folder)))
    local = shutil.ignore_patterns("blobs", "cache", "runs")
    monkeypatch.chdir(clone := shutil.copytree(folder, folder.with_name("clone"), ignore=local))
    assert again(replay=True).passed
    assert given[6:] == ([clone / "scans/a.png", clone / "scans/b.pdf"] if form == "path" else given[:2])
    assert made.read_text() == ("xx" if own or form == "path" else "xxx")


def test_nor_does_a_file_within_the_text_of_a_request(folder, project, model):
    def agent(ctx):
        turn = {"role": "tool", "tool_call_id": "1", "content": json.dumps({"page": URL})}
        body = {"model": "gpt-6-luna", "messages": [turn]}
        return httpx.post(f"{model.url}/v1/chat/completions", json=body, verify=False).text

    assert run(["a"], {"record": True}, function=agent).passed
    assert [b"iVBOR" in each for each in project.files(".vibenb/recordings").values()] == [False]
    assert run(["a"], {"replay": True}, function=agent).passed
    assert len(model.requests) == 1


def test_a_replay_does_not_download_what_a_step_returned(folder, model, monkeypatch):
    @vibenb.step(record=True)
    def download():
        httpx.get(f"{model.url}/a.png", verify=False)
        return OTHER

    def again(**options):
        return run(["a"], options, function=lambda ctx: download() and "ok")

    assert again(record=True).passed
    shutil.rmtree(".vibenb/blobs")
    monkeypatch.setattr(HttpRequest, "on_this_machine", False)
    assert "returns an image or PDF that no recording holds" in str(again(replay=True))


def test_prune_frees_the_copies_that_no_remaining_run_names(folder, project, model):
    def copies():
        return {*project.files(".vibenb/blobs").values()} - {b"*\n"}

    for content in (PNG, drawn(5), OTHER):
        Path("scans/a.png").write_bytes(content)
        run("scans")
    assert not prune.preview(Project(folder), 1).prunings[0].blobs
    (previewed,) = prune.preview(Project(folder), 0).prunings
    assert len(previewed.blobs) == 2
    Path("scans/a.png").write_bytes(PNG)
    run("scans")
    prune.prune(previewed)
    assert copies() == {PNG, OTHER, PDF}

    damaged = project.write(".vibenb/runs/20200101-000000-00000000.vibenb-run", "{}\nnot JSON\n")
    assert not prune.preview(Project(folder), 0).prunings[0].blobs
    damaged.unlink()
    assert "the copies of 1 scan" in project.cli("prune", "--older-than", "0", "--yes", code=0).text
    assert copies() == {PNG, PDF}
