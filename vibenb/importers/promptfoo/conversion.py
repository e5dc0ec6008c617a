"""From promptfoo's config to the files that replace it, and a list of what did not come over."""

import json
import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from vibenb.errors import UsageError
from vibenb.importers.promptfoo import code, providers
from vibenb.importers.promptfoo.config import Config, mapping
from vibenb.importers.promptfoo.suites import Builder
from vibenb.spec.discovery.candidates import SUITE_FILES
from vibenb.spec.files import shown
from vibenb.store import files
from vibenb.wording import listed

_NOT_NEEDED = {
    "outputPath": "For a report, use `nbvibe run --json`, `--junit` or `--html`.",
    "derivedMetrics": "Compute them from `run.metrics()`.",
    "sharing": "To share a run, send its HTML report.",
    "tracing": "A function's model calls are traced without it.",
}
_SHARED = ("cases", "turns", "expect", "tools", "response_schema", "schema")
"""The keys whose value is written once, and then by an alias."""


@dataclass
class Converted:
    source: Path
    written: list[Path]
    suites: int
    cases: int
    red: int
    """How many cases have a `todo`."""
    gaps: dict[str, int]
    """The note of each `todo`, and how many cases have it."""
    notes: list[str]


def convert(path: Path, *, force: bool = False, dry_run: bool = False) -> Converted:
    """Write vibenb.yaml beside promptfoo's config. A file that is there, and differs, is replaced only by `force`."""
    config = Config.read(path)
    python = code.Code(config)
    builder = Builder(config, python)
    suites = builder.suites()
    text = _as_yaml(path, _top(config) | {"tests": suites})
    texts = {path.with_name(SUITE_FILES[0]): text, path.with_name(code.FILE): python.text(text)}
    texts = {file: each for file, each in texts.items() if each}
    for file, each in texts.items():
        if not (force or dry_run) and file.exists() and files.read_bytes(file) != each.encode():
            raise UsageError(
                f"{shown(file)} is there already, so nothing was written. To replace it, add --force."
            )
    if not dry_run:
        for file, each in texts.items():
            files.replace(file, each.encode())
    for key, advice in _NOT_NEEDED.items():
        if config.data.get(key):
            config.note(f"`{key}` is left out. {advice}")
    if copied := [shown(each) for each in config.copied if each.exists() and each not in config.in_use]:
        config.note(f"These were copied in, so edit vibenb.yaml from now on: {listed(copied)}")
    notes = [each for suite in suites for each in builder.todos(suite)]
    gaps = Counter(note for each in notes for note in dict.fromkeys(each))
    return Converted(
        path, list(texts), len(suites), len(notes), sum(map(bool, notes)), dict(gaps), list(config.notes)
    )


def _top(config: Config) -> dict[str, Any]:
    """The keys for every suite."""
    options = mapping(config.data.get("evaluateOptions"), "`evaluateOptions`")
    options = options | mapping(config.data.get("commandLineOptions"), "`commandLineOptions`")
    top: dict[str, Any] = {}
    for theirs, ours in (("repeat", "runs"), ("maxConcurrency", "concurrency")):
        if type(number := options.pop(theirs, None)) is int and number > 0:
            top[ours] = number
    if type(number := options.pop("timeoutMs", None)) is int and number > 0:
        top["limits"] = {"timeout_per_run": number}
    if left := options.keys() - {"grader", "showProgressBar", "cache"}:
        config.note(f"These options of a run are left out: {listed(sorted(left))}")
    return top | ({"env": env} if (env := providers.environment(config, config.data.get("env"))) else {})


class _Dumper(yaml.SafeDumper):
    """Writes YAML as people do: indented lists, texts of several lines as blocks, and short checks on one line."""

    @cached_property
    def _named(self) -> Counter[str]:
        return Counter()

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def represent_data(self, data: Any) -> yaml.Node:
        if isinstance(data, str):
            # YAML 1.2 has numbers that PyYAML does not know.
            is_number = re.fullmatch(r"[-+.\d][\w.+-]*", data)
            style = "|" if "\n" in data.strip() else '"' if is_number or "\n" in data else None
            return self.represent_scalar("tag:yaml.org,2002:str", data, style)
        node = super().represent_data(data)
        if isinstance(node, yaml.CollectionNode):
            inner = data.values() if isinstance(data, dict) else data
            is_flat = not any((isinstance(each, dict | list) and each) or "\n" in str(each) for each in inner)
            node.flow_style = is_flat and len(json.dumps(data)) <= 80
        return node

    def anchor_node(self, node: yaml.Node) -> None:
        """An anchor is named after its key."""
        super().anchor_node(node)
        for key, value in node.value if isinstance(node, yaml.MappingNode) else ():
            if re.fullmatch(r"id\d+", self.anchors[value] or ""):
                self._named[key.value] += 1
                self.anchors[value] = f"{key.value}{self._named[key.value]}"


def _as_yaml(source: Path, data: dict[str, Any]) -> str:
    seen: dict[str, Any] = {}

    def share(mapping: dict[str, Any]) -> dict[str, Any]:
        for key in mapping.keys() & _SHARED:
            if len(text := json.dumps(mapping[key])) > 120:
                mapping[key] = seen.setdefault(text, mapping[key])
        return mapping

    data = json.loads(json.dumps(data), object_hook=share)
    text = yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=110)
    about = f"# Imported from {source.name}."
    about += (
        " A case with a `todo` check cannot pass: do what its note says.\n" if "type: todo" in text else "\n"
    )
    return about + re.sub(r"(?<!^tests:)\n(?=  - id: )", "\n\n", text, flags=re.MULTILINE)
