"""The settings, and where they and the state live by default. `conf/spamlens.yaml` explains each one."""

import grp
import os
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, IPvAnyNetwork, field_validator

from spamlens.verdict import THRESHOLD

from . import places
from .settings_file import Strict, checked, read_settings
from .sockets import parse_socket


def _as_list(value: Any) -> Any:
    return [] if value is None else [value] if isinstance(value, str) else value


def _off_is_none(value: Any) -> Any:
    if value is True:
        raise ValueError("give a score, or leave it empty")
    return None if value is False or value == "" else value


Score = Annotated[Annotated[float, Field(ge=THRESHOLD)] | None, BeforeValidator(_off_is_none)]


class Config(Strict):
    socket: str | None = None
    socket_group: str | None = None
    state_dir: Path = Field(default_factory=places.default_state_dir)
    model: Path | None = None
    workers: int = Field(default_factory=lambda: len(os.sched_getaffinity(0)), ge=1, le=256)
    reject_score: Score = None
    trusted_networks: Annotated[list[IPvAnyNetwork], BeforeValidator(_as_list)] = []
    authserv_ids: Annotated[list[str], BeforeValidator(_as_list)] = []
    deadline_seconds: float = Field(3, gt=0, le=120)
    on_failure: Literal["accept", "tempfail"] = "accept"
    max_waiting: int = Field(200, ge=0)
    max_buffered_mib: int = Field(512, ge=64)

    @field_validator("socket")
    @classmethod
    def _socket_parses(cls, value: str | None) -> str | None:
        return value and str(parse_socket(value))

    @field_validator("socket_group")
    @classmethod
    def _group_exists(cls, value: str | None) -> str | None:
        try:
            return value and grp.getgrnam(value).gr_name
        except KeyError:
            raise ValueError("there is no such group; name one that the mail server's user is in") from None


def load_config(path: Path | None, **options: Any) -> Config:
    """The file, or else the default one if it exists, with the command line's options on top."""
    if path is None and places.default_config().exists():
        path = places.default_config()
    values = read_settings(path, Config).model_dump(exclude_unset=True) if path else {}
    for key in ("state_dir", "model"):
        if path and values.get(key):  # Relative to the file, wherever the command is run.
            values[key] = path.parent / values[key].expanduser()
    return checked(values | {key: value for key, value in options.items() if value is not None}, Config, "command line")
