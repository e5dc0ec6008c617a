"""Tools, their calls and their results, as they are written: in our short form or in OpenAI's."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, model_validator

from vibenb.options import Data, Options, Text, problem, typed
from vibenb.values import Json, as_text, to_json


def unwrapped(data: Any) -> Any:
    """OpenAI's `{type: function, function: {...}}` as one flat mapping."""
    if not isinstance(data, Mapping):
        return data
    if data.get("type", "function") != "function":
        raise problem(f"only tools of `type: function` can be sent, not `{data['type']}`.", "type")
    inner = data["function"] if isinstance(data.get("function"), Mapping) else {}
    return {key: value for key, value in data.items() if key != "type" and value is not inner} | dict(inner)


class _Function(Options):
    name: Text = Field(min_length=1, description="The tool's name.")

    @model_validator(mode="before")
    @classmethod
    def _flat(cls, data: Any) -> Any:
        return unwrapped(data)

    @classmethod
    def __get_pydantic_json_schema__(cls, core: Any, handler: Any) -> Any:
        written = handler(core)
        schema = handler.resolve_ref_schema(written)
        if schema.pop("required", None):
            schema["properties"] |= {
                "type": {"const": "function", "description": "As OpenAI writes it."},
                "function": {"type": "object", "description": "The other keys, as OpenAI nests them."},
            }
        return written


class Tool(_Function):
    """A tool that the model may call."""

    description: Text | None = Field(None, description="What the tool does.")
    parameters: dict[Text, Data] | None = Field(None, description="A JSON Schema of its arguments.")
    strict: bool | None = Field(None, description="Have the vendor hold the arguments to that schema.")


class WrittenCall(_Function):
    """A call of a tool in an assistant's turn."""

    id: Text = Field("", description="What the `tool_call_id` of its result names.")
    arguments: Data = Field({}, description="A mapping, or JSON text.")

    def as_openai(self, default_id: str) -> dict[str, Json]:
        function = {"name": self.name, "arguments": as_text(self.arguments)}
        return {"id": self.id or default_id, "type": "function", "function": function}


def function_of(result: Any) -> Any:
    """The function, or its name, that gives a tool's result. None where the result is a value."""
    return result["function"] if isinstance(result, dict) and result.keys() == {"function"} else None


def functions_in(results: Mapping[str, Any] | None) -> Iterator[Any]:
    return filter(None, map(function_of, (results or {}).values()))


def _result(value: Any) -> Any:
    function = value if callable(value) else function_of(value)
    if function is None:
        return to_json(typed(value))
    if not (callable(function) or (isinstance(function, str) and function.strip())):
        raise problem("should be a name in the notebook, package.module:name or path.py:name.", "function")
    return {"function": function}


def _choice(value: Any) -> Any:
    return unwrapped(value).get("name", value) if isinstance(value, Mapping) else value


ToolResults = dict[Text, Annotated[Any, BeforeValidator(_result)]]
ToolChoice = Annotated[
    Text, Field(min_length=1), BeforeValidator(_choice, json_schema_input_type=str | dict[str, Any])
]
