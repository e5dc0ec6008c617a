import subprocess
import sys

import pytest

from vibenb.errors import SuiteError
from vibenb.providers.base import Endpoint, Reply, Request, ToolCall, Usage
from vibenb.providers.choose import choose, parse_target

MINE = Endpoint("./my.py")


@pytest.fixture
def write(tmp_path):
    imports = "from vibenb.errors import *; from vibenb.providers.base import *; import asyncio, threading\n"
    return lambda source: (tmp_path / "my.py").write_text(imports + source)


@pytest.mark.parametrize("kind", ["def", "async def"])
@pytest.mark.parametrize(
    ("returned", "reply"),
    [
        ("request.messages[-1].content", Reply("Hi")),
        ("Reply('A', cost=0.5)", Reply("A", cost=0.5)),
        ("{'content': 'A', 'usage': {'inputTokens': 3, 'output_tokens': 4}}", Reply("A", Usage(3, 4))),
        ("{'content': 'A', 'usage': {'total': 3}}", Reply("A")),
        (
            "{'content': '', 'tool_calls': [{'name': 'f', 'arguments': {}}]}",
            Reply("", tool_calls=(ToolCall("f", {}),)),
        ),
    ],
)
def test_what_a_plugin_may_return(kind, returned, reply, write, call):
    write(f"{kind} run(request): return {returned}")
    assert call(endpoint=MINE) == reply


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("return None", "it returned NoneType"),
        ("return {'text': 'A'}", "'text' is not one of content"),
        ("return Reply(7)", "Expected `str`"),
        ("return Reply('A', cost=float('nan'))", "`cost`"),
        ("raise TimeoutError('slow')", "raised TimeoutError at line 2: slow"),
        ("raise SystemExit(0)", "raised SystemExit"),
        ("await asyncio.sleep(600)", "within 0.1 s"),
    ],
)
def test_a_plugin_that_fails_is_one_errored_call(statement, message, write, call, make_pool):
    write(f"async def run(request): {statement}")
    assert message in str(call(endpoint=MINE, pool=make_pool(timeout=0.1)))


def test_sync_plugins_run_side_by_side(write, call_all):
    write("all_in = threading.Barrier(8, timeout=10)\ndef run(request): return str(all_in.wait())")
    assert len({reply.content for reply in call_all("abcdefgh", endpoint=MINE)}) == 8


def test_a_plugin_can_ask_for_a_retry(write, call):
    write("left = [TransientError('busy')]\ndef run(request):\n if left: raise left.pop()\n return 'Fine'")
    assert call(endpoint=MINE).content == "Fine"


def test_editing_a_plugin_changes_its_address(write, make_pool):
    write("def run(request): return 'A'")
    before = make_pool().address(MINE)
    assert make_pool().address(MINE) == before
    write("def run(request): return 'B'")
    assert make_pool().address(MINE) != before


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("./my.js", r"(?s)provider: ./my.py.*def run\(request\)"),
        ("./gone.py", "no provider file"),
        ("./my.py", "no function `run`"),
    ],
)
def test_an_unusable_plugin_is_refused_before_any_call(name, message, write, make_pool):
    write("")
    with pytest.raises(SuiteError, match=message):
        make_pool().check(Endpoint(name), Request("m", ()))


def test_an_installed_provider_is_found_by_its_entry_point(tmp_path, monkeypatch, call, make_pool):
    (tmp_path / "acme_models.py").write_text(
        "class Acme:\n"
        "    def __init__(self, endpoint, env): self.address = env['ACME_URL']\n"
        "    def run(self, request): return f'{request.model} at {self.address}'\n"
    )
    metadata = tmp_path / "acme-1.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Name: acme\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text("[vibenb.providers]\nacme = acme_models:Acme\n")
    monkeypatch.syspath_prepend(tmp_path)
    endpoint, model = choose(parse_target("acme:big"))
    pool = make_pool({"ACME_URL": "home"})
    assert (pool.address(endpoint), call(model, endpoint, pool).content) == ("home", "big at home")


@pytest.mark.parametrize("name", ["./my.py", "acme"])
def test_a_plugins_code_includes_its_helpers_and_not_its_place(name, project):
    def code(folder, reply):
        project.write(f"{folder}/helper.py", f"REPLY = {reply!r}")
        project.write(
            f"{folder}/my.py",
            """
            def run(request):
                import helper
                return helper.REPLY

            class Acme:
                address = "fixed"
                def __init__(self, endpoint, env): env["ACME_KEY"]
                def run(self, request): return run(request)
            """,
        )
        project.write(f"{folder}/acme-1.dist-info/METADATA", "Name: acme\nVersion: 1\n")
        project.write(f"{folder}/acme-1.dist-info/entry_points.txt", "[vibenb.providers]\nacme = my:Acme\n")
        script = (
            "from pathlib import Path; from vibenb.providers import registry;"
            "from vibenb.spec.user_code.lookup import Lookup;"
            f"print(registry.code_of({name!r}, Path.cwd(), Lookup(Path.cwd(), None, [])))"
        )
        return subprocess.check_output([sys.executable, "-c", script], cwd=project.folder / folder)

    assert code("here", "A") == code("there", "A") != code("edited", "B")
