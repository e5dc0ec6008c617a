"""YAML 1.2 values from the events of PyYAML's C parser, whose own loader turns `NO` into False."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import yaml
from yaml import AliasEvent, MappingEndEvent, MappingStartEvent, ScalarEvent, SequenceEndEvent

from vibenb.lazy_re import lazy
from vibenb.options import Plain

MAX_NESTING = 64
MAX_ALIASED = 5_000_000
"""How many values all aliases together may stand for; a hundred characters of text count as one."""

_WORDS: dict[str, bool | None] = {
    **dict.fromkeys(("True", "TRUE", "true"), True),
    **dict.fromkeys(("False", "FALSE", "false"), False),
    **dict.fromkeys(("Null", "NULL", "null", "~"), None),
}
_NUMBER = lazy(
    r"(?P<whole>[-+]?[0-9]+)|(?P<based>0o[0-7]+|0x[0-9a-fA-F]+)|[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)"
    r"|(?P<real>[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?)"
)
_HASH = lazy(r" (#[^\s#]\S{0,30})")
_PROSE = ("prompt", "input", "content", "expected", "value", "criteria", "rubric")
_TEXT_TAGS = ("!", "tag:yaml.org,2002:str")
_CORE_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("int", "float", "bool", "null", "map", "seq")}


def load(text: str) -> Any:
    """The one document in `text`. Raises yaml.YAMLError."""
    parser = yaml.CBaseLoader(text)
    parser.get_event()
    if isinstance(parser.get_event(), yaml.StreamEndEvent):
        return None
    reader = _Reader(parser, text)
    value = reader.node(parser.get_event(), 0)
    parser.get_event()
    while not isinstance(event := parser.get_event(), yaml.StreamEndEvent):
        if reader.node(parser.get_event(), 0) is not None:
            raise _refusal(event, "a second document starts here. Remove the `---`.")
        parser.get_event()
    return value


def _refusal(event: Any, message: str) -> yaml.YAMLError:
    return yaml.constructor.ConstructorError(problem=message, problem_mark=event.start_mark)


def _scalar(text: str) -> Any:
    value: bool | int | float | None
    if text in _WORDS:
        value = _WORDS[text]
        if text in ("true", "false"):
            return value
    elif len(text) < 400 and (match := _NUMBER.fullmatch(text)):
        if match["whole"] or match["based"]:
            value = int(text, 10 if match["whole"] else 0)
        else:
            value = float(text if match["real"] else text.replace(".", ""))
        if "e" not in text and repr(value) == text:
            return value
    else:
        return text or None
    plain = Plain(text)
    plain.value = value
    return plain


class _Reader:
    def __init__(self, parser: yaml.CBaseLoader, text: str) -> None:
        self.next = parser.get_event
        self.hashes = {found.start(): found[1] for found in _HASH.finditer(text)}
        """Where a value would end that a `#` has cut, and the word that starts there."""
        self.anchors: dict[str, tuple[Any, int, int]] = {}
        self.aliased = 0

    def node(self, event: Any, depth: int, key: str = "") -> Any:
        kind = type(event)
        if kind is AliasEvent:
            return self._alias(event, depth)
        tag = event.tag
        if tag and tag not in _CORE_TAGS and tag not in _TEXT_TAGS:
            raise _refusal(event, f"the tag `{tag}` is not supported. Put text that starts with ! in quotes.")
        if kind is ScalarEvent:
            is_text = tag in _TEXT_TAGS if tag else event.style
            value = event.value if is_text else _scalar(event.value)
            if self.hashes and not event.style and not isinstance(value, int | float):
                self._refuse_cut(event, key)
        elif depth >= MAX_NESTING:
            raise _refusal(event, f"this is nested more than {MAX_NESTING} levels deep. Flatten it.")
        elif kind is MappingStartEvent:
            value = self._mapping(depth + 1)
        else:
            value = []
            while type(item := self.next()) is not SequenceEndEvent:
                value.append(self.node(item, depth + 1, key))
        if event.anchor:
            self.anchors[event.anchor] = (value, *_measure(value))
        return value

    def _mapping(self, depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        inherited: dict[str, Any] = {}
        event: Any
        while type(event := self.next()) is not MappingEndEvent:
            if type(event) is not ScalarEvent:
                raise _refusal(event, 'a key must be text. Put a template in quotes: "{{name}}".')
            key = event.value
            if key in mapping:
                raise _refusal(event, f"the key `{key}` is given twice. Remove one.")
            value = self.node(self.next(), depth, key)
            if key != "<<" or event.style:
                mapping[key] = value
                continue
            for parent in value if isinstance(value, list) else [value]:
                if not isinstance(parent, dict):
                    raise _refusal(event, "`<<` takes the alias of a mapping, such as `<<: *defaults`.")
                inherited = parent | inherited
        return inherited | mapping if inherited else mapping

    def _refuse_cut(self, event: Any, key: str) -> None:
        word = self.hashes.get(event.end_mark.index)
        if word and (key in _PROSE or " " in event.value or word[1].isdigit()):
            advice = "Put the text in quotes or, for a comment, a space after the #."
            raise _refusal(event, f"YAML would drop `{word}` and what follows it as a comment. {advice}")

    def _alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self.anchors:
            raise _refusal(
                event, f"no `&{event.anchor}` comes before. Put text that starts with * in quotes."
            )
        value, size, height = self.anchors[event.anchor]
        self.aliased += size
        if self.aliased > MAX_ALIASED:
            raise _refusal(event, f"aliases expand to more than {MAX_ALIASED:,} values. Use fewer.")
        if depth + height > MAX_NESTING:
            raise _refusal(event, f"this is nested more than {MAX_NESTING} levels deep. Flatten it.")
        return value


def _measure(value: Any) -> tuple[int, int]:
    """The size and the height of a value with its aliases expanded."""
    size, height, level = 0, -1, [value]
    while level:
        size += len(level) + sum(len(item) for item in level if type(item) is str) // 100
        height += 1
        nested = [item for item in level if type(item) in (dict, list)]
        level = [child for item in nested for child in (item.values() if type(item) is dict else item)]
    return size, height


class _Position(NamedTuple):
    key: Any
    """The event of its key, if it is in a mapping."""
    start: Any
    children: "dict[str | int, _Position]"


class Places:
    """Where each value of a document is. This parses it again, so it is made only for an error."""

    def __init__(self, text: str) -> None:
        self._next: Callable[[], Any] = yaml.CBaseLoader(text).get_event
        self._next(), self._next()
        self._root = self._place(None, self._next())

    def _place(self, key: Any, start: Any) -> _Position:
        children: dict[str | int, _Position] = {}
        if isinstance(start, yaml.CollectionStartEvent):
            while not isinstance(event := self._next(), yaml.CollectionEndEvent):
                if type(start) is MappingStartEvent:
                    children[event.value] = self._place(event, self._next())
                else:
                    children[len(children)] = self._place(None, event)
        return _Position(key, start, children)

    def of(self, keys: Sequence[str | int], on_key: bool = False) -> tuple[int, int]:
        """The line and column, from 1, of as much of the path `keys` as the document has."""
        place = self._root
        for key in keys:
            place = place.children.get(key, place)
        event = place.key if place.key and (on_key or place.children) else place.start
        return (event.start_mark.line + 1, event.start_mark.column + 1) if event else (1, 1)
