"""A group of settings, checked by pydantic, whose mistakes are told in plain words."""

from __future__ import annotations

import difflib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Self, Union, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from cbexp.errors import ConfigError

Schema = Mapping[str, Any]
_MOST_LISTED = 25
# The words of JSON Schema, in which pydantic describes a setting.
_KINDS = {
    "boolean": "true or false", "integer": "a whole number", "number": "a number",
    "string": "one word", "array": "a list", "object": "a group of settings",
}  # fmt: skip
_LIMITS = {
    "minimum": "of at least {:,}", "exclusiveMinimum": "above {:,}", "maximum": "at most {:,}",
    "exclusiveMaximum": "below {:,}", "minItems": "of {} or more", "maxItems": "of {} or fewer",
    "minLength": "of {} or more letters", "pattern": "that matches {}",
}  # fmt: skip


class Settings(BaseModel):
    """The base class for a checked group of settings. Each annotated attribute is a setting.

    pydantic's `Field` adds limits and a description. One word is taken as a list of one, a number
    as text, and null as an empty default. Nothing else is converted, so true is no number. To check
    several settings together, raise `ConfigError` in `model_post_init`.

    Example:
        >>> class Window(cbexp.Settings):
        ...     days: int = 30
        >>> Window.of({"days": "long"}, "window")
        Traceback (most recent call last):
        cbexp.errors.ConfigError: window.days must be a whole number, got 'long'.
    """

    model_config = ConfigDict(
        extra="forbid", strict=True, frozen=True, allow_inf_nan=False, defer_build=True
    )

    @classmethod
    def of(cls, values: Any, key: str = "") -> Self:
        """Check the values, and return them as this class. An error calls the group `key`."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            # A mistyped name also leaves a setting missing, and says more.
            first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
            raise ConfigError(_message(first, cls.model_json_schema(), key)) from None

    @classmethod
    def for_values(cls, values: Mapping[str, Any]) -> type[Settings]:
        """The class that checks these values, where a group comes in several forms."""
        return cls

    @classmethod
    def takes(cls, name: str) -> bool:
        return name in cls.model_fields or cls.model_config["extra"] == "allow"

    def replace(self, **changes: Any) -> Self:
        """A copy with other values, which are not checked."""
        return self.model_copy(update=changes)

    @model_validator(mode="before")
    @classmethod
    def _as_meant(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        meant = dict(values)
        for name, field in cls.model_fields.items():
            if values.get(name) is not None:
                meant[name] = _converted(values[name], field.annotation)
            elif name in values and field.default in ("", [], {}):
                meant[name] = field.default
        return meant


def suggest(word: object, options: Sequence[str]) -> str:
    close = difflib.get_close_matches(str(word).lower(), options, n=1)
    if close:
        return f"Did you mean {close[0]}?"
    if len(options) <= _MOST_LISTED:
        return f"The settings are {', '.join(options)}."
    return "Leave it out. To list the settings, add `--cfg job`."


def _converted(value: Any, hint: Any) -> Any:
    kinds = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
    for kind in kinds:
        origin, members = get_origin(kind), get_args(kind)
        if origin is Annotated:
            return _converted(value, members[0])
        if origin is list:
            items = value if isinstance(value, list) else [value]
            return [_converted(item, members[0]) for item in items]
        if origin is dict and isinstance(value, dict):
            return {str(name): _converted(item, members[1]) for name, item in value.items()}
    if type(value) in (int, float) and str in kinds and not {int, float} & set(kinds):
        return str(value)
    return Path(value) if Path in kinds and isinstance(value, str) else value


def _message(error: Mapping[str, Any], whole: Schema, key: str) -> str:
    def forms(schema: Schema) -> Iterator[Schema]:
        for form in schema.get("anyOf", [schema]):
            if form.get("type") != "null":
                yield whole["$defs"][form["$ref"].rpartition("/")[2]] if "$ref" in form else form

    allowed, subject, inner = list(forms(whole)), key, whole
    for place, step in enumerate(error["loc"], 1):
        if len(allowed) > 1:  # The step names a form that was tried. Only a group's goes on.
            if place < len(error["loc"]):
                allowed = [form for form in allowed if "properties" in form] or allowed
            continue
        (schema,) = allowed
        if schema["type"] == "array":
            subject, inner = f"Each entry of {key}", schema["items"]
        else:
            subject = key = f"{key}.{step}".lstrip(".")
            inner = schema.get("properties", {}).get(step, schema.get("additionalProperties"))
        if not isinstance(inner, dict):
            return f"{key} is not a setting. {suggest(step, list(schema.get('properties', ())))}"
        allowed = list(forms(inner))
    if error["type"] == "missing":
        return f"{key} is missing. Give it a value, or inherit one under `defaults` in your YAML."
    if error["type"] in ("value_error", "assertion_error"):  # From a validator of the user's.
        return f"{subject}: {error['ctx']['error']}"
    rule = " or ".join(map(_rule, allowed))
    meaning = "" if inner is whole else inner.get("description", "")
    return f"{subject} must be {rule}, got {error['input']!r}. {meaning}".strip()


def _rule(schema: Schema) -> str:
    if "const" in schema:
        return "false" if schema["const"] is False else str(schema["const"])
    if "enum" in schema:
        return f"one of {', '.join(map(str, schema['enum']))}"
    limits = [words.format(schema[name]) for name, words in _LIMITS.items() if name in schema]
    if "minimum" in schema and "maximum" in schema:
        limits = [f"from {schema['minimum']:,} to {schema['maximum']:,}"]
    return f"{_KINDS.get(schema.get('type', ''), 'another value')} {' and '.join(limits)}".strip()
