"""Structured output: a tagged answer in what the agent says, checked against a JSON Schema."""

import json
import re
from collections.abc import Iterator
from typing import Any

import msgspec

from codework_protocol.errors import InvalidParams
from codework_protocol.runs import OutputSpec

_FENCE = re.compile(r"```\w*\s*\n(.*)\n\s*```", re.DOTALL)
_MOST_FAULTS = 5
_MATCH_SECONDS = 2


class InvalidOutput(Exception):
    """The message is for the agent as much as for the caller."""


def check_schema(spec: OutputSpec) -> None:
    """Blocks: jsonschema is slow to import."""
    if spec.schema is not None:
        import jsonschema

        if not isinstance(spec.schema.get("$schema", ""), str):
            raise InvalidParams("output.schema is not a JSON Schema: `$schema` must be text.")
        try:
            jsonschema.validators.validator_for(spec.schema).check_schema(spec.schema)
        except jsonschema.SchemaError as error:
            raise InvalidParams(f"output.schema is not a JSON Schema: {error.message}") from None


def request(spec: OutputSpec) -> str:
    """What the agent is told, if the prompt does not name the tag or the answer was wrong."""
    ask = f"End your reply with your answer inside the XML tag named {spec.tag}"
    if spec.schema is None:
        return f"{ask}."
    return f"{ask}, as JSON that matches this JSON Schema:\n{json.dumps(spec.schema)}"


def extract(spec: OutputSpec, said: str) -> Any:
    """Blocks."""
    opening, closing = f"<{spec.tag}>", f"</{spec.tag}>"
    end = said.rfind(closing)
    start = said.rfind(opening, 0, max(end, 0))
    if start < 0:
        raise InvalidOutput(f"The reply has no complete tag named {spec.tag}.")
    answer = said[start + len(opening) : end].strip()
    if spec.schema is None:
        return answer
    try:
        value = msgspec.json.decode(fenced[1] if (fenced := _FENCE.fullmatch(answer)) else answer)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InvalidOutput(f"The answer is not JSON: {error}.") from None
    _validate(value, spec.schema)
    return value


def _validate(value: Any, schema: dict[str, Any]) -> None:
    import jsonschema
    import referencing.exceptions

    # With an empty registry, a `$ref` to an address is never fetched.
    draft = jsonschema.validators.validator_for(schema)
    checks = jsonschema.validators.extend(draft, {"pattern": _match})  # type: ignore[no-untyped-call]
    validator = checks(schema, registry=referencing.Registry())
    try:
        faults = [f"{fault.json_path}: {fault.message[:500]}" for fault in validator.iter_errors(value)]
    except referencing.exceptions.Unresolvable as error:
        raise InvalidParams(f"output.schema refers to something outside itself: {error}") from None
    except RecursionError:
        raise InvalidOutput("The answer is nested too deeply, or the schema refers only to itself.") from None
    if faults:
        raise InvalidOutput(f"The answer does not match the schema: {'; '.join(faults[:_MOST_FAULTS])}.")


def _match(_: object, pattern: str, value: object, __: object) -> Iterator[Exception]:
    """`re` holds the GIL, so an answer that made it backtrack would stop the whole daemon."""
    import jsonschema
    import regex

    try:
        if isinstance(value, str) and not regex.search(
            pattern, value, timeout=_MATCH_SECONDS, concurrent=True
        ):
            yield jsonschema.ValidationError(f"{value[:200]!r} does not match {pattern!r}")
    except TimeoutError:
        raise InvalidOutput(f"The answer takes too long to match with the pattern {pattern!r}.") from None
