"""The tools that a suite's cases offer to a model. To rule out the call of any other would check nothing."""

from vibenb.spec.checks import Check
from vibenb.values import Json
from vibenb.wording import closest, did_you_mean, listed, suggest

_SCHEMAS = ("parameters", "input_schema", "inputSchema", "parametersJsonSchema", "parameters_json_schema")
_IF_MEANT = "If that is meant, give the check `path: $trace.tool_calls`."


class OfferedTools(dict[str, set[str]]):
    """By each tool's name, its arguments as far as they are declared."""

    def read(self, settings: Json, *, is_tool: bool = False) -> None:
        """Each API nests a request's tools in its own way, under a key such as `tools` or `toolConfig`."""
        if isinstance(settings, list):
            for each in settings:
                self.read(each, is_tool=is_tool)
        elif isinstance(settings, dict) and is_tool and isinstance(settings.get("name"), str):
            arguments = self.setdefault(settings["name"], set())
            for schema in (settings[key] for key in _SCHEMAS if isinstance(settings.get(key), dict)):
                arguments.update(schema.get("json", schema).get("properties") or ())
        elif isinstance(settings, dict):
            for key, each in settings.items():
                self.read(each, is_tool=is_tool or key in ("tools", "toolConfig", "functions"))

    def unknown_tool(self, check: Check) -> str:
        """For a function. A check that wants a call of a tool which was not offered fails by itself."""
        for tool in (each for each in check.tools() if each not in self):
            longer = (name for name in self if f"_{tool}_" in f"_{name}_")
            meant = closest(tool, sorted(self), cutoff=0.8) or min(longer, default=None)
            if meant or any(tool == name for name, _ in check.ruled_out()):
                advice = did_you_mean(meant) if meant else f"It offered {listed(sorted(self)) or 'none'}."
                return f"in no case did the function offer a tool `{tool}`. {advice} {_IF_MEANT}"
        return ""

    def unknown_argument(self, check: Check) -> str:
        for tool, argument in check.ruled_out():
            if argument and (known := self.get(tool)) and argument not in known:
                return (
                    f"`{tool}` has no argument `{argument}`. {suggest(argument, sorted(known))} {_IF_MEANT}"
                )
        return ""
