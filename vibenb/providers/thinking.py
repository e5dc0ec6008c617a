"""Tells the thinking that a model wrote into its reply from its answer."""

import re
from collections.abc import Iterator

from vibenb.lazy_re import lazy

_NAMES = r"(?:\w{1,12}:)?(?:think|thinking|thought|reasoning)"
_OPENS = (
    rf"<{_NAMES}>|\[THINK\]|◁think▷|<\|(?:think|begin_of_thought|START_THINKING|inner_prefix)\|>"
    r"|(?:<\|start\|>assistant)?<\|channel\|>analysis<\|message\|>|<\|channel>thought"
)
_CLOSES = (
    rf"</{_NAMES}>|\[/THINK\]|◁/think▷|<\|(?:/think|end_of_thought|END_THINKING|inner_suffix)\|>"
    r"|(?:<\|end\|>)?(?:<\|start\|>assistant)?<\|channel\|>final ?(?:<\|constrain\|>\w+)?<\|message\|>"
    r"|<channel\|>|\[BEGIN FINAL RESPONSE\]"
)
_TAG = lazy(rf"(?=[<\[◁])(?:(?P<opens>{_OPENS})|(?P<closes>{_CLOSES}))", re.IGNORECASE)
_QUOTED = (
    r"```(?:(?!```).)*+```(?!\w)"  # A block of code.
    r"|`[^`\n]++`(?![`\w])"
    r'|[{\[:,]\s*+"(?:[^"\\\n]|\\.)*+"(?=\s*+[,:}\]])'  # A string in JSON.
    rf"|(?P<quote>[\"'])(?:{_OPENS}|{_CLOSES})(?P=quote)(?![\w{{])"
)
_QUOTED_OR_TAG = f"(?is){_QUOTED}|{_TAG.pattern}"  # Compiled only once a reply has a tag.
_AROUND_ANSWER = (
    r"\A<\|(?:begin_of_solution|START_RESPONSE)\|>"
    r"|(?:<\|(?:end_of_solution|END_RESPONSE|return|end)\|>|\[END FINAL RESPONSE\])\Z"
)
_ALSO_ELEMENTS = ("<thought>", "<reasoning>")
"""Answers in XML have these too, so they open thinking only at the very start."""


_NAMES_NEXT = (
    r"(?i)(\(|\b(the|an?|with|between|in|inside|within|into|at|of|by|to|from|as|like|and|or|after|before"
    r"|us(e|es|ing)|(emit|write|print|output|add)s?) )\Z"
)
_NAMES_LAST = r"[,.;:)…]| (tags?|tokens?|blocks?|and|or|\.\.\.|…)(?!\w)"
"""The words on either side of a tag that a sentence speaks of."""


def has_tag(text: str) -> bool:
    return _TAG.search(text) is not None


def split(text: str, written: object = None) -> tuple[str, str]:
    """The thinking and the answer. A text with no thinking is its own answer, unchanged.

    Servers send both tags, or only the closing one where the chat template wrote the other, or only the
    opening one where the model never got to its answer. A tag that is quoted in code or JSON is text.
    So is one that `written` names, which holds a suite's prompt and checks.
    """
    if not has_tag(text):
        return "", text
    thoughts: list[str] = []
    answer: list[str] = []
    start, inside, mentioned = 0, False, False
    asked_for = set(map(_name, _TAG.finditer(str(written))))
    for tag in (each for each in _unquoted_tags(text) if _name(each) not in asked_for):
        before = text[start : tag.start()]
        if tag["opens"]:
            if inside:
                continue
            if mentioned := _is_mention(tag, first=not before.strip()):
                continue
            answer.append(before)
        elif inside:
            thoughts.append(before)
        elif _is_closing_mention(tag, opened=mentioned):
            mentioned = False
            continue
        else:
            thoughts += [*answer, before]
            answer = []
        start, inside = tag.end(), bool(tag["opens"])
    if not start:
        return "", text
    (thoughts if inside else answer).append(text[start:])
    thinking = "\n\n".join(filter(None, map(str.strip, thoughts)))
    return thinking, re.sub(_AROUND_ANSWER, "", "".join(answer).strip()).strip()


def _name(tag: re.Match[str]) -> str:
    """The same for an opening tag and its closing one."""
    return tag[0].lower().replace("/", "")


def _unquoted_tags(text: str) -> Iterator[re.Match[str]]:
    """A stray quote in the thinking can hide its end. That shows as a tag or a code block that never closes."""
    tags = [found for found in re.finditer(_QUOTED_OR_TAG, text) if found["opens"] or found["closes"]]
    yield from tags
    never_closed = len(tags) == 1 and tags[0]["opens"] and not text[: tags[0].start()].strip()
    if never_closed or (not tags and text.count("```") % 2):
        closing = [found for found in _TAG.finditer(text) if found["closes"]]
        yield from (tag for tag in closing[-1:] if text[tag.start() - 1] not in "`\"'")


def _is_mention(tag: re.Match[str], *, first: bool) -> bool:
    """Whether an opening tag stands in a sentence or a document, as in "the <think> tag"."""
    if first:
        return False
    before, after = _around(tag)
    named = re.search(_NAMES_NEXT, before) or (re.search(r"\w \Z", before) and re.match(_NAMES_LAST, after))
    return _name(tag) in _ALSO_ELEMENTS or bool(named and after[:1] in " ,.;:)…")


def _is_closing_mention(tag: re.Match[str], *, opened: bool) -> bool:
    """`opened` is whether an opening tag was mentioned before it.

    A server's lone closing tag starts or ends a line, or touches the text. It never stands between spaces.
    """
    before, after = _around(tag)
    if opened:
        return not before.endswith("\n") or _name(tag) in _ALSO_ELEMENTS
    return bool(re.search(r"\S \Z", before) and re.match(r" \S|[,.;:)]", after)) or bool(
        re.search(_NAMES_NEXT, before)
    )


def _around(tag: re.Match[str]) -> tuple[str, str]:
    return tag.string[max(tag.start() - 12, 0) : tag.start()], tag.string[tag.end() : tag.end() + 12]
