"""promptfoo's `prompts`: each is a user's message, or a whole conversation."""

import csv
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from vibenb.errors import SuiteError
from vibenb.importers.promptfoo.config import CODE, Config, Gap, as_list, mapping
from vibenb.lazy_re import lazy
from vibenb.options import as_argument
from vibenb.spec.jinja import Jinja
from vibenb.spec.yaml.source import Source

_FILE = lazy(r"file://.*|\S+\.(txt|md|j2|jsonl?|ya?ml|csv)")
_ELSEWHERE = ("exec:", "portkey://", "langfuse://", "helicone://")
_SEPARATOR = lazy(r"^[ \t]*---[ \t]*$", re.MULTILINE)
_WRITE = "Write it as the suite's `prompt` and `input`, or test a `function` that builds it."


@dataclass(frozen=True)
class Prompt:
    body: str | list[dict[str, Any]] = ""
    """A template of the user's message, or of each message."""
    name: str = ""
    """For the suite's id."""
    references: tuple[str, ...] = ()
    """What a test or a provider may call it."""
    config: dict[str, Any] = field(default_factory=dict)
    file: str = ""
    """The file whose whole text it is, relative to the config."""
    missing: str = ""
    """Why it did not convert."""

    @property
    def builds_messages(self) -> bool:
        """Whether it is a list of messages only once it is filled."""
        return isinstance(self.body, str) and bool(
            re.match(r"""\s*(- role:|\[\s*(\{\s*"|\{[%{]))""", self.body)
        )

    def messages(self, config: Config, variables: dict[str, Any]) -> list[dict[str, Any]]:
        """Those of one test, for a prompt that `builds_messages`."""
        # To Nunjucks, `for key, value in mapping` goes through its items.
        source = re.sub(
            r"(\{%-?\s*for\s+\w+\s*,\s*\w+\s+in\s+[\w.]+)(?=\s*-?%\})", r"\1.items()", str(self.body)
        )
        messages = _body(config, Jinja([config.path.parent]).fill(source, variables, {}), reads_files=False)
        if isinstance(messages, str) or re.search(
            r"\{[{%#]", str([each.get("content") for each in messages])
        ):
            raise Gap(
                "Once filled, the prompt is no plain list of messages. Write them as the case's `turns`."
            )
        return messages


def read_prompts(config: Config) -> list[Prompt]:
    written = config.data.get("prompts") or "{{prompt}}"
    if isinstance(written, dict):
        written = [{"raw": raw, "label": label} for raw, label in written.items()]
    prompts = []
    for entry in as_list(written):
        entry = {"raw": entry} if isinstance(entry, str) else mapping(entry, "each of `prompts`")
        raw, label = entry.get("raw") or entry.get("id") or "", str(entry.get("label") or "")
        raw = raw if isinstance(raw, str) else json.dumps(raw)
        references = (label, str(entry.get("id") or ""), raw, raw.removeprefix("file://"))
        base = Prompt("", label, references, mapping(entry.get("config"), "a prompt's `config`"))
        try:
            prompts += list(_prompts(config, raw, base))
        except SuiteError as error:
            prompts.append(replace(base, missing=str(error)))
    return prompts


def _prompts(config: Config, raw: str, base: Prompt) -> Iterator[Prompt]:
    is_code = CODE.fullmatch(raw) and (raw.startswith("file://") or " " not in raw)
    if is_code or raw.startswith(_ELSEWHERE):
        raise Gap(f"The prompt comes from `{raw}`, which the import does not run or fetch. {_WRITE}")
    if not _FILE.fullmatch(raw):
        yield replace(base, body=_body(config, raw))
        return
    for path in config.files(raw):
        for text in _texts(config, path):
            prompt = replace(base, body=_body(config, text), name=base.name or path.stem)
            name = Path(os.path.relpath(path, config.path.parent)).as_posix()
            is_whole = (
                config.text_in(path) in (prompt.body, f"{prompt.body}\n") and not prompt.builds_messages
            )
            yield replace(prompt, file=name) if is_whole and not name.startswith("..") else prompt


def _texts(config: Config, path: Path) -> list[str]:
    text, kind = config.text_in(path), path.suffix.lower()
    if kind == ".txt":
        texts = [each.strip() for each in _SEPARATOR.split(text)]
    elif kind == ".jsonl":
        texts = text.split("\n")
    elif kind == ".csv":
        rows = list(csv.DictReader(text.splitlines(keepends=True)))
        texts = [row["prompt"] or "" for row in rows] if rows and "prompt" in rows[0] else text.split("\n")
    elif kind in (".yaml", ".yml"):
        texts = [text]
        with suppress(SuiteError):  # It may be YAML only once it is filled.
            texts = [json.dumps(config.data_in(path), ensure_ascii=False)]
    else:
        texts = [text]
    if texts := [each for each in texts if each.strip()]:
        return texts
    raise Gap(f"{path.name} holds no prompt. {_WRITE}")


def _body(config: Config, text: str, *, reads_files: bool = True) -> str | list[dict[str, Any]]:
    try:
        is_yaml = text.strip().startswith("- role:")
        messages = as_argument(Source("the prompt", text).load()) if is_yaml else json.loads(text)
    except (ValueError, SuiteError):
        return text
    if not isinstance(messages, list | dict):
        return text
    if not messages or not all(isinstance(each, dict) and "role" in each for each in messages):
        raise Gap(f"The prompt is JSON, but no list of messages with a `role`. {_WRITE}")
    return [_message(each) for each in (config.contents(messages) if reads_files else messages)]


def _message(message: dict[str, Any]) -> dict[str, Any]:
    content = message.get("content")
    if isinstance(content, list):
        parts = list(map(_part, content))
        is_text = all(isinstance(part, str) for part in parts)
        message = message | {"content": "\n".join(map(str, parts)) if is_text else parts}
    return message | {"role": "system"} if message["role"] == "developer" else message


def _part(part: Any) -> str | dict[str, str]:
    """A text, or an image that a variable gives, in OpenAI's shape or Anthropic's."""
    part = mapping(part, "a part of a message")
    if isinstance(part.get("text"), str):
        return str(part["text"])
    image = part.get("image_url") or part.get("source")
    image = image.get("url") or image.get("data") if isinstance(image, dict) else image
    if found := re.fullmatch(r"(?:data:image/\w+;base64,)?(\{\{\s*\w+\s*\}\})", str(image)):
        return {"file": found[1]}
    raise Gap(
        "The prompt has a part that is neither text nor an image from a variable. Save it as a file, and write "
        '`input: [{file: a.png}, "The question"]`.'
    )
