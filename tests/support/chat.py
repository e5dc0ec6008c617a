"""A suite file for a prompt, in one line."""

import json


def write(project, count=1, expect=({"type": "contains", "value": "q"},), **keys):
    """The cases are `c0`, `c1`… with the inputs `q0`, `q1`…, and a key that is None is left out."""
    cases = [{"id": f"c{n}", "input": f"q{n}"} for n in range(count)]
    suite = {"id": "chat", "model": "gpt-6-luna", "prompt": "Echo.", "cases": cases, "expect": list(expect)}
    stated = {key: value for key, value in (suite | keys).items() if value is not None}
    project.write("vibenb.yaml", json.dumps({"tests": [stated]}))


def write_function(project, source, count=1, **keys):
    """The same for the function `answer` of `source`."""
    project.write("job.py", source)
    write(project, count, **{"model": None, "prompt": None, "function": "job.py:answer"} | keys)
