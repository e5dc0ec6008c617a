"""The Python file that is written beside the suite file, for what promptfoo had as Python."""

import ast
import json
import os
import pprint
import re
import textwrap
from dataclasses import dataclass, field
from pathlib import Path

from vibenb.importers.promptfoo.config import Config, Gap
from vibenb.lazy_re import lazy
from vibenb.spec.files import read_text

FILE = "vibenb_code.py"

_UNKNOWN = lazy(r"""context\s*(?:\[|\.get\(|\.)\s*["']?(?!(?:vars|prompt|config|get)\b)(\w+)""")
_IMPORTS = {
    "importlib.": "import importlib",
    "json.": "import json",
    "sys.": "import sys",
    "Path(": "from pathlib import Path",
}
_HELPERS = {
    "_context": '''
class _Context(dict):
    def get(self, key, default=None):
        """A part of promptfoo's context that is not here is an error, or a check could pass for the lack of it."""
        return self[key]


def _context(case, config=None):
    """What promptfoo gives an assertion."""
    turns = case.turns or [{"role": "user", "content": case.input}]
    system = [{"role": "system", "content": case.system}] if case.system else []
    prompt = json.dumps(system + turns) if system or case.turns else case.input
    return _Context(vars=case.variables, prompt=prompt, config=config or {})
''',
    "_verdict": '''
def _verdict(result, threshold=None, negated=False):
    """Read an assertion's result as promptfoo does."""
    if isinstance(result, str):
        result = json.loads(result if result.startswith("{") else result.lower())
    if isinstance(result, bool):
        return result != negated
    if isinstance(result, int | float):
        passed = result > 0 if threshold is None else result >= threshold
        return {"passed": passed != negated, "score": result, "detail": f"scored {result}"}
    if result is None:
        raise TypeError("the assertion returned nothing. End it with `return`")
    fields = result if isinstance(result, dict) else vars(result)
    passed = fields["pass_" if "pass_" in fields else "pass"]
    if not isinstance(passed, bool):
        raise TypeError(f"`pass` should be True or False, not {passed!r}")
    passed = passed and (threshold is None or fields["score"] >= threshold)
    return {"passed": passed != negated, "score": fields.get("score"), "detail": fields.get("reason", "")}
''',
    "_prompt": '''
def _prompt(ctx):
    """promptfoo gives a provider a conversation as JSON."""
    return ctx.input if isinstance(ctx.input, str) else json.dumps(ctx.input)
''',
    "_output": """
def _output(ctx, response):
    if response.get("cost") is not None:
        ctx.report_cost(response["cost"])
    if response.get("error"):
        raise RuntimeError(response["error"])
    return response["output"]
""",
}


@dataclass
class Code:
    config: Config
    modules: dict[Path, tuple[str, str]] = field(default_factory=dict)
    """The name of each of the user's files, and the lines that import it."""
    functions: dict[tuple[str, str], str] = field(default_factory=dict)
    """The name of each function, by its parameters and body."""

    def assertion(self, value: str, options: dict[str, float], given: object) -> str:
        """`options` are for `_verdict`, and `given` is the assertion's `config`."""
        context = f"_context(case, {_literal(given)})" if given else "_context(case)"
        rest = "".join(f", {key}={each!r}" for key, each in options.items())
        if found := re.fullmatch(r"file://(.+\.py)(?::([\w.]+))?", value):
            source = read_text(self.config.path.parent / found[1])
            call, start = f"{self._module(found[1])}.{found[2] or 'get_assert'}(output, {context})", ""
        else:
            source = value if "\n" in value else f"return {value}"
            start = f"def check(output, context):\n{_indented(source.strip(chr(10)))}\n\n"
            call = f"check(output, {context})"
        if unknown := _UNKNOWN.search(source):
            raise Gap(
                f"The Python assertion reads `{unknown[1]}` from promptfoo's context. "
                "Write it as a `custom` check, which can take `case`, `trace` and `meta`."
            )
        try:
            ast.parse(start)
        except (SyntaxError, ValueError) as error:
            raise Gap(
                f"The Python assertion cannot be read: {error}. Write it as a `custom` check."
            ) from None
        return self._add("assertion", "output, case", f"{start}return _verdict({call}{rest})")

    def provider(self, file: str, name: str, settings: dict[str, object]) -> str:
        text = _literal({"config": settings})
        if "{{" in text or self.config.secrets.text(text) != text:
            raise Gap(f"The `config` of {file} holds a key or a template. Write a `function` that calls it.")
        waits = re.search(rf"^async def {name}\b", read_text(self.config.path.parent / file), re.MULTILINE)
        call = f'{"await " if waits else ""}{self._module(file)}.{name}(_prompt(ctx), options, {{"vars": ctx.vars}})'
        return self._add("provider", "ctx", f"options = {text}\nreturn _output(ctx, {call})")

    def echo(self) -> str:
        return self._add("echo", "ctx", "return _prompt(ctx)")

    def stub(self, message: str) -> str:
        return self._add(
            "todo", "ctx", f"raise NotImplementedError({json.dumps(message, ensure_ascii=False)})"
        )

    def text(self, used: str) -> str:
        """The file, with the functions that `used` names; empty if it names none."""
        parts = [
            f"{'async ' if '_output(ctx, await ' in body else ''}def {name}({parameters}):\n{_indented(body)}"
            for (parameters, body), name in self.functions.items()
            if re.search(rf"{FILE}:{name}\b", used)
        ]
        if not (own := "\n".join(parts)):
            return ""
        parts += [text.strip() for name, text in _HELPERS.items() if f"{name}(" in own]
        if modules := [lines for name, lines in self.modules.values() if f"{name}." in own]:
            parts.insert(0, "\n".join(modules))
        imports = [line for word, line in _IMPORTS.items() if word in "".join(parts)]
        about = f'"""The Python that vibenb.yaml names. It was made from {self.config.path.name}."""'
        return "\n\n\n".join([f"{about}\n\n{chr(10).join(imports)}".strip(), *parts]) + "\n"

    def _module(self, file: str) -> str:
        """The name here of one of the user's files. As in promptfoo, it can import the files beside it."""
        path = Path(os.path.normpath(file))
        if "." in path.stem:
            raise Gap(f"{file} cannot be imported, for the dot in its name. Rename it, and import again.")
        is_below = all(part.isidentifier() for part in path.parent.parts)
        module = ".".join([*path.parent.parts, path.stem]) if is_below else path.stem
        name = re.sub(r"\W|^(?=\d)", "_", path.stem) + f"_{len(self.modules) + 1}"
        lines = f"{name} = importlib.import_module({json.dumps(module)})"
        if path.parent.parts:
            lines = (
                f"sys.path.append(str(Path(__file__).parent / {json.dumps(path.parent.as_posix())}))\n{lines}"
            )
        return self.modules.setdefault(path, (name, lines))[0]

    def _add(self, kind: str, parameters: str, body: str) -> str:
        number = sum(name.startswith(kind) for name in self.functions.values()) + 1
        return f"{FILE}:{self.functions.setdefault((parameters, body), f'{kind}_{number}')}"


def _literal(value: object) -> str:
    return pprint.pformat(value, width=100, sort_dicts=False)


def _indented(text: str) -> str:
    return textwrap.indent(text, "    ")
