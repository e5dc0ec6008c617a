"""What one call does to its data, no other call sees."""

import vibenb


def test_each_call_has_its_own_variables_and_loaded_input(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    kept, seen = {"notes": []}, []

    def load(case_id, variables):
        variables["log"]["lines"].append("loaded")
        return kept

    def answer(ctx):
        ctx.vars["log"]["lines"].append("answered")
        ctx.input["notes"].append("answered")
        seen.append((len(ctx.vars["log"]["lines"]), len(ctx.input["notes"])))
        return "ok"

    cases = [{"id": name, "expected": "ok"} for name in "ab"]
    variables = {"log": {"lines": []}}
    vibenb.Suite(id="own", function=answer, inputs=load, variables=variables, cases=cases, runs=2).run()
    assert seen == [(2, 1)] * 4
