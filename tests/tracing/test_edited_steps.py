"""A recorded step is reused and replayed until the code behind it is edited."""

import vibenb

CODE = """
import functools, os, vibenb, words
from words import START
LIMIT = 1
loaded = None
HOST = os.environ.get("SEARCH_HOST", "here")
PROMPT = "Be brief."
@functools.cache
def clean(query): return words.tidy(query)[START:LIMIT]
class Index:
    def load(self): pass
    def rank(self, text): return text + "a"
    @vibenb.step(record=True)
    def search(self, query):
        global loaded
        loaded = loaded or Index()
        loaded.load()
        with open(os.path.join(os.path.dirname(__file__), "ran"), "a") as file:
            file.write(HOST[0])
        return self.rank(clean(query))
def answer(ctx): return "ok " + Index().search(ctx.input) + PROMPT
"""


def test_edits_to_helpers_and_constants_count_and_others_do_not(project, monkeypatch):
    def run(code, tidy="text", start=0, **options):
        project.write("rag.py", code)
        project.write("words.py", f"START = {start}\ndef tidy(text): return {tidy}")
        cases, expect = [{"id": "a", "input": "hi"}], [{"type": "contains", "value": "ok"}]
        suite = vibenb.Suite("s", folder=project.folder, function="rag.py:answer", cases=cases, expect=expect)
        return suite.run(**options).exit_code, len((project.folder / "ran").read_text())

    assert run(CODE, record=True) == (0, 1)
    monkeypatch.setenv("SEARCH_HOST", "elsewhere")
    prompt = CODE.replace("Be brief.", "Be very brief.")
    assert run(prompt, fresh=False) == run(prompt, replay=True) == (0, 1)
    edits = [
        (CODE.replace("LIMIT = 1", "LIMIT = 20"),),
        (CODE.replace('"a"\n', '"abc"\n'),),
        (CODE, "text[1:]"),
        (CODE, "text", 10),
    ]
    for ran, edit in enumerate(edits, 1):
        assert run(*edit, replay=True) == (3, ran)
        assert run(*edit, fresh=False) == (0, ran + 1)
