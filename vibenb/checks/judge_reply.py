"""Reading a verdict. Whatever is not plainly one is no verdict, and never a pass."""

from vibenb.checks.extract import embedded_json
from vibenb.diffing.equality import preview
from vibenb.diffing.tolerance import exact, is_number
from vibenb.outcome import Outcome, Score
from vibenb.values import Json, as_text
from vibenb.wording import clip


def one_line(text: str) -> str:
    return clip(" ".join(text[:1000].split()), 200)


def read_reply(reply: str, weights: dict[str, float], threshold: float) -> Outcome:
    """With `weights`, the reply must score each of them; without, it must say `pass`."""
    wanted = "scores" if weights else "pass"
    answer = reply.rpartition("</think>")[2] if reply.lstrip().startswith("<think>") else reply
    found = [value for value in embedded_json(answer) if type(value) is dict and wanted in value]
    if not found:
        return Outcome(None, f'it holds no JSON object with "{wanted}"', raw=reply)
    verdict = found[-1]
    if any(other[wanted] != verdict[wanted] for other in found):
        return Outcome(None, "it holds verdicts that disagree", raw=reply)
    reason = next((as_text(verdict[k]) for k in ("reason", "reasoning", "summary") if verdict.get(k)), "")
    if weights:
        return _scored(verdict["scores"], weights, threshold, reason, reply)
    if type(verdict["pass"]) is not bool:
        return Outcome(None, f'"pass" is {preview(verdict["pass"])}, not true or false', raw=reply)
    return Outcome(verdict["pass"], one_line(reason), reason, raw=reply)


def _scored(given: Json, weights: dict[str, float], threshold: float, reason: str, reply: str) -> Outcome:
    given = given if type(given) is dict else {}
    folded = {name.strip().casefold(): score for name, score in given.items()}
    scores = []
    for name, weight in weights.items():
        score = given.get(name, folded.get(name.strip().casefold()))
        if not (is_number(score) and 1 <= score <= 10):
            problem = f"the score for {preview(name)} is {preview(score)}, not a number from 1 to 10"
            return Outcome(None, problem, raw=reply)
        scores.append(Score(name, score, weight))
    mean = sum(exact(s.score) * exact(s.weight) for s in scores) / sum(exact(s.weight) for s in scores)
    detail = f"scored {int(mean * 100) / 100:g}, needs {threshold:g}"
    return Outcome(mean >= exact(threshold), detail, reason, tuple(scores), reply)
