import pytest

import vibenb
from tests.support.model_server import Answer


class Desk:
    """A suite of three tickets that runs in this process. The model fails or errors on those it is told to."""

    def __init__(self, project, model):
        self.project, self.model = project, model

    def suite(self, name="desk", **keys):
        cases = [{"id": case, "input": f"About {case}"} for case in ("refund", "late", "lost")]
        given = {"model": "gpt-4o-mini", "prompt": "Be kind.", "cases": cases}
        given["expect"] = [{"type": "contains", "value": "Sorry"}]
        return vibenb.Suite(name, folder=self.project.folder, **given | keys)

    def run(self, fail=(), error=(), options=None, **keys):
        def respond(request):
            case = request.input.split()[-1]
            return Answer("Bad", status=400) if case in error else "No." if case in fail else "Sorry."

        self.model.respond = respond
        return self.suite(**keys).run(**options or {})

    def history(self, *arguments, **keys):
        return vibenb.history(*arguments, folder=self.project.folder, **keys)


@pytest.fixture
def desk(project, model):
    return Desk(project, model)
