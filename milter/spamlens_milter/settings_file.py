"""Read a YAML file into typed settings, with errors that name the file, the key and the remedy."""

import difflib
import typing
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from spamlens.errors import SpamlensError


class Strict(BaseModel):
    """Settings that refuse unknown keys."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


T = TypeVar("T", bound=Strict)


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:  # YAML would let the second silently win.
                raise yaml.MarkedYAMLError(problem=f"{key.value} is set twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def read_settings(path: Path, kind: type[T]) -> T:
    try:
        values = yaml.load(path.read_bytes(), _Loader)
    except OSError as error:
        raise SpamlensError(f"Cannot read {path}: {error.strerror}.") from error
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        remedy = "Write one `key: value` to a line, indented with spaces."
        raise SpamlensError(f"{path}, line {line}: {error.problem}. {remedy}") from error
    except ValueError as error:
        raise SpamlensError(f"{path}: a value looks like a date and is none ({error}). Put it in quotes.") from error
    except yaml.YAMLError as error:
        raise SpamlensError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    if not isinstance(values, dict | None):
        raise SpamlensError(
            f"{path} holds no settings. Write one `key: value` to a line, with a space after the colon."
        )
    return checked(values or {}, kind, str(path))


def checked(values: Mapping[str, Any], kind: type[T], origin: str) -> T:
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        raise SpamlensError("\n".join(f"{origin}: {_explain(fault, kind)}" for fault in error.errors())) from error


def _explain(fault: Mapping[str, Any], kind: type[Strict]) -> str:
    key = ".".join(map(str, fault["loc"]))
    if fault["type"] == "extra_forbidden":
        known = _keys_at(kind, fault["loc"][:-1])
        close = difflib.get_close_matches(str(fault["loc"][-1]), known, 1)
        return f"{key} is not a setting. " + (f"Did you mean {close[0]}?" if close else f"Use: {', '.join(known)}.")
    remedy = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    return f"{key} cannot be {fault['input']!r}: {remedy}." if key else f"{remedy}."


def _keys_at(kind: Any, location: tuple[str, ...]) -> list[str]:
    for step in location:
        kind = typing.get_args(kind)[-1] if typing.get_origin(kind) else kind.model_fields[step].annotation
    return list(kind.model_fields)
