"""A sample's trace is on disk once it has ended, and nothing keeps it in memory."""

import gc

import vibenb
from vibenb.store.records import StepCall


@vibenb.step
def look_up_once(number):
    return {"record": number}


def test_the_traces_of_ended_samples_are_freed(tmp_path):
    def agent(ctx):
        look_up_once(ctx.input)
        steps = (each for each in gc.get_objects() if type(each) is StepCall) if ctx.input == 19 else ()
        return sum(each.name.endswith("look_up_once") for each in steps)

    cases = [{"id": f"c{n}", "input": n, "expected": int(n == 19)} for n in range(20)]
    assert vibenb.Suite("s", folder=tmp_path, function=agent, cases=cases, concurrency=1).run().passed
