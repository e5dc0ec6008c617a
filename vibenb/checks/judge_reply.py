"""Reading a verdict. Whatever is not plainly one is no verdict, and never a pass."""

import json
import re

from vibenb.checks.extract import pieces
from vibenb.diffing.equality import preview
from vibenb.diffing.tolerance import exact, is_number
from vibenb.lazy_re import lazy
from vibenb.outcome import Outcome, Score
from vibenb.providers import thinking
from vibenb.values import ABSENT, Json, as_text, to_json, unique_keys
from vibenb.wording import one_line

DISOWNED = "its words do not stand by the verdict that it quotes"
_ESCAPE = lazy(r'(\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4}))|\\')
_VERDICT = lazy(r"""\b(?:pass["']?\s*:\s*["']?(?:true|false)|scores["']?\s*:\s*\{[^{}<]*\d)""", re.IGNORECASE)
_ANSWER = lazy(r"""\banswer["']?\s*:\s*["']?(?:yes|no)\b""", re.IGNORECASE)
_SUPPOSING = lazy(
    r"(?i)\b(if|unless)\b[^.!?\n]*\b(would|could)\b[^.!?\n]*\Z|\b(if|unless|otherwise|would|could)\b[^.!?\n:]*\Z"
)
_MID_SENTENCE = lazy(r"""[\w,] [`"']?\Z""")
_SAYS_FAIL = lazy(r"\bFAIL(S|ED)?\b|(?i:\b(verdict|result|answer|grade)(\W+is)?\W+(fail|false))")
_TAKES_BACK = lazy(r"(?i)\b(fail(s|ed)?|not pass|actually|wait|correction)\b")


def verdict_in(reply: str, wanted: str) -> tuple[dict[str, Json], bool] | str:
    """The reply's one JSON object with this key, and whether its prose disowns a pass; or why there is none."""
    said = thinking.split(reply)[1]
    values = {piece: _leniently(piece) for piece in pieces(said)}
    found = {piece: value for piece, value in values.items() if type(value) is dict and wanted in value}
    broken = _ANSWER if wanted == "answers" else _VERDICT
    if any(value is ABSENT and broken.search(piece) for piece, value in values.items()):
        return "it holds a verdict that is not valid JSON"
    if not found:
        return f'it holds no JSON object with "{wanted}"'
    piece, verdict = found.popitem()
    if any(other[wanted] != verdict[wanted] for other in found.values()):
        return "it holds verdicts that disagree"
    return verdict, _is_disowned(piece, said)


def read_reply(reply: str, weights: dict[str, float], threshold: float) -> Outcome:
    """With `weights`, the reply must score each of them; without, it must say `pass`."""
    found = verdict_in(reply, "scores" if weights else "pass")
    if isinstance(found, str):
        return Outcome(None, found, raw=reply)
    verdict, disowned = found
    reason = next((as_text(verdict[k]) for k in ("reason", "reasoning", "summary") if verdict.get(k)), "")
    if weights:
        outcome = _scored(verdict["scores"], weights, threshold, reason, reply)
    elif type(verdict["pass"]) is not bool:
        return Outcome(None, f'"pass" is {preview(verdict["pass"])}, not true or false', raw=reply)
    else:
        outcome = Outcome(verdict["pass"], one_line(reason), reason, raw=reply)
    return Outcome(None, DISOWNED, raw=reply) if outcome.passed and disowned else outcome


def _is_disowned(verdict: str, reply: str) -> bool:
    """Whether the prose around a passing verdict only supposes it, argues on from it, or says the opposite."""
    before, _, after = reply.rpartition(verdict)
    lead = before[-200:]
    argues_on = _MID_SENTENCE.search(lead) and re.search(r"\w", after)
    return bool(
        argues_on or _SUPPOSING.search(lead) or _TAKES_BACK.search(after) or _SAYS_FAIL.search(before + after)
    )


def _leniently(piece: str) -> Json:
    """JSON whose texts may hold a raw line break, or a backslash as in LaTeX. ABSENT for any other fault."""
    repaired = _ESCAPE.sub(lambda found: found[1] or "\\\\", piece)
    try:
        return to_json(json.loads(repaired, strict=False, object_pairs_hook=unique_keys))
    except (ValueError, KeyError, RecursionError):
        return ABSENT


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
    return Outcome(mean >= exact(threshold), detail, reason, tuple(scores), reply, score=float(mean))
