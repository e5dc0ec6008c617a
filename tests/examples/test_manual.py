"""The manual's examples run, in a project that has the files, suites and runs that they speak of."""

import contextlib
import json
import re
import shutil
import tomllib

import click
import pytest
import yaml
from click.testing import CliRunner

from scripts import cli_reference
from tests.examples import manual
from tests.support.kernel import Kernel
from tests.support.model_server import ModelServer
from tests.support.project import Scratch
from tests.support.scans import drawn
from vibenb.cli import nbvibe

INVOICE = {
    "title": "March",
    "currency": "$",
    "total": 100,
    "tags": ["paid"],
    "lines": [{"sku": "A1", "qty": 1, "note": ""}],
    "items": [{"id": 1}],
}
CHANGED = INVOICE | {"currency": "USD", "total": 101, "tags": ["new"], "lines": [{"sku": "A1", "qty": 2}]}
JOB = """
import json, pathlib
def extract(ctx): return json.loads(pathlib.Path(__file__).with_name("answer.json").read_text())
def load(case_id, variables): return case_id
"""
FILES = {
    "vibenb.yaml": """
        tests:
          - id: invoices
            function: extract.py:extract
            cases: [{id: march, input: March}, {id: april, input: April}]
          - id: support
            model: claude-haiku-5-5
            prompt: Be {{tone}}, in {{language}}.
            variables: {tone: brief, language: English}
            runs: 2
            expect: [{type: contains, value: paid}, {type: llm_judge, criteria: Is it polite?}]
            cases:
              - {id: refund, input: I want a refund.}
              - {id: greeting, input: Hello.}
              - {id: late-order, input: "Where is my order?"}
    """,
    "extract.py": JOB,
    "pipeline.py": JOB,
    "answer.json": json.dumps(INVOICE),
    "data/invoices.csv": "id,input\nmarch,March\n",
    "questions.csv": "question,language,answer\nWhy?,French,Because\n",
    "prompts/short.txt": "Be short.",
    "prompts/long.txt": "Be long.",
    ".vibenb/goldens/default/march.json": json.dumps(
        {"format": 1, "suite": "default", "case": "march", "output": INVOICE}
    ),
}
NAMES = """
%reset -f
__spec__ = None  # The reset took it, and multiprocessing needs it.
from extract import extract
from vibenb import Suite, open_run
tickets, run = ["Where is my order?"], open_run(suite="support")
"""
BARE_SUITE = {
    "id": "part",
    "model": "claude-haiku-5-5",
    "prompt": "Be brief.",
    "cases": [
        {"input": "Hello.", "variables": {"ssn": "078-05-1120", "language": "French"}, "expected": "Hi."}
    ],
}

NEVER_ENDS = ("watch", "review")
NEEDS_OTHER_FILES = ("import", "join")
PLACEHOLDER = re.compile(r"[A-Z]+|\d{8}-\d+|[0-9a-f]{6}")
"""Such as RUN, or the id of a run or label that only the writer had."""

SUITES = [
    block for block in manual.blocks() if block.language == "yaml" and not re.match("%|name:", block.text)
]
SESSIONS = [block for block in manual.blocks() if manual.commands(block.text)]
CELLS = [block for block in manual.blocks() if block.language == "python" or block.text.startswith("%")]


def respond(request):
    asked = json.dumps(request.body)
    if claims := re.findall(r"<claim_(\d+)>", asked):
        return json.dumps({"answers": [{"question": number, "answer": "yes"} for number in claims]})
    if "accuracy" in asked:
        return json.dumps({"scores": {"tone": 8, "accuracy": 9}, "reason": "Fine."})
    return json.dumps({"pass": True, "reason": "Fine."} if "polite" in asked else INVOICE)


def invoke(folder, *arguments):
    """In this process, since there are dozens of them. A refusal raises."""
    with contextlib.chdir(folder):
        result = CliRunner().invoke(nbvibe, arguments, standalone_mode=False, catch_exceptions=False)
    assert result.return_value in (None, 0, 1), f"nbvibe {' '.join(arguments)}\n{result.output}"
    return result


def parse(arguments):
    """Raises at an unknown command or option, and at a missing value."""
    context = click.Context(nbvibe, help_option_names=["-h", "--help"])
    while True:
        command = context.command
        _, rest, _ = command.make_parser(context).parse_args(list(arguments))
        if not isinstance(command, click.Group) or not rest:
            assert not rest, f"{rest} is left over"
            return
        _, command, arguments = command.resolve_command(context, rest)
        context = click.Context(command, context, allow_interspersed_args=command.allow_interspersed_args)


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    """Every provider is on loopback. So is the proxy, in case an example names an address of its own."""
    project = Scratch(tmp_path_factory.mktemp("manual"))
    with ModelServer(respond) as server, pytest.MonkeyPatch.context() as patch:
        others = [f"{name}_BASE_URL" for name in ("OPENROUTER", "OLLAMA", "VLLM", "LLAMACPP")]
        for name, value in (server.env | dict.fromkeys([*others, "HTTPS_PROXY"], server.url)).items():
            patch.setenv(name, value)
        for name, text in FILES.items():
            project.write(name, text)
        project.write("scans/a.json", json.dumps(INVOICE)).with_suffix(".png").write_bytes(drawn())
        invoke(project.folder, "run")
        invoke(project.folder, "bless", "--all", "-t", "invoices")
        project.write("answer.json", json.dumps(CHANGED))
        invoke(project.folder, "run")
        yield project.folder


@pytest.fixture
def folder(prepared, tmp_path):
    return shutil.copytree(prepared, tmp_path / "project")


@pytest.fixture(scope="module")
def kernel(prepared, tmp_path_factory):
    folder = shutil.copytree(prepared, tmp_path_factory.mktemp("kernel") / "project")
    with Kernel(folder, {}) as started:
        started.run("%load_ext vibenb")
        yield started, folder


@pytest.mark.parametrize("page", dict.fromkeys(block.page for block in CELLS))
def test_python_and_cells_run_in_a_kernel(page, kernel, prepared):
    kernel, folder = kernel
    shutil.rmtree(folder / ".vibenb")
    shutil.copytree(prepared / ".vibenb", folder / ".vibenb")
    kernel.run(NAMES)
    for block in (block for block in CELLS if block.page == page):
        executed = kernel.finish(kernel.start(block.text))
        assert executed.status == "ok", f"{block}\n{executed.error}"
        assert "errored" not in executed.html, block


@pytest.mark.parametrize("block", SUITES, ids=str)
def test_suites_and_parts_of_suites_run(block, folder):
    keys = yaml.safe_load(block.text)
    bare = {key: value for key, value in BARE_SUITE.items() if key != "cases" or "cases_file" not in keys}
    text = block.text if "tests" in keys else json.dumps({"tests": [bare | keys]})
    (folder / "vibenb.yaml").write_text(text, encoding="utf-8")
    shutil.rmtree(folder / ".vibenb/goldens/invoices")  # They were blessed for other cases than a page's.
    golden = {"format": 1, "suite": "invoices", "case": "march", "output": INVOICE}
    Scratch(folder).write(".vibenb/goldens/invoices/march.json", json.dumps(golden))
    if "base_url" in keys or "litellm" in block.text:  # Calling these would leave loopback.
        assert invoke(folder, "status").return_value in (None, 0)
    else:
        suite = yaml.safe_load(text)["tests"][0][
            "id"
        ]  # The folder has goldens of suites that this file lacks.
        report = json.loads(invoke(folder, "run", "-t", suite, "-o", "json").stdout)
        assert report["results"][0]["caseResults"]
        assert not report["errors"]


@pytest.mark.parametrize("block", SESSIONS, ids=str)
def test_commands_run(block, folder):
    for arguments in manual.commands(block.text):
        parse(arguments)
        if arguments[0] == "init":
            shutil.rmtree(folder)
            folder.mkdir()
        if arguments[0] not in NEVER_ENDS + NEEDS_OTHER_FILES and not any(
            map(PLACEHOLDER.fullmatch, arguments)
        ):
            invoke(folder, *arguments)


@pytest.mark.parametrize("page", [page for page in manual.PAGES if page != "docs/cli.md"])
def test_commands_in_prose_exist(page):
    for span in manual.nodes(manual.read(page), "codespan"):
        for arguments in manual.commands(span["raw"]):
            parse(arguments)


@pytest.mark.parametrize("line", ["blss march", "run --shards 1/2", "baseline approve --from", "run --case"])
def test_a_wrong_command_would_be_noticed(line):
    with pytest.raises(click.UsageError):
        parse(line.split())


def test_data_examples_parse():
    readers = {"json": json.loads, "toml": tomllib.loads, "yaml": yaml.safe_load}
    for block in manual.blocks():
        if block.language in readers and block not in CELLS:
            assert readers[block.language](block.text), block


@pytest.mark.parametrize("page", manual.PAGES)
def test_links_images_and_scripts_resolve(page):
    assert manual.broken_links(manual.read(page), manual.ROOT / page) == []
    names = re.findall(r"python (?:-m )?(scripts|benchmarks)[/.](\w+)", manual.read(page))
    scripts = [f"{folder}/{name}.py" for folder, name in names]
    assert [script for script in scripts if not (manual.ROOT / script).exists()] == []


def test_the_command_reference_is_current():
    assert manual.read("docs/cli.md") == cli_reference.reference(), "Run: python scripts/cli_reference.py"
