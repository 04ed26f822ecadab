"""The settings, and where they and the state live by default. `conf/spamlens.yaml` explains each one."""

import grp
import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, IPvAnyNetwork, field_validator, model_validator

from spamlens.verdict import THRESHOLD

from . import places
from .settings_file import Strict, checked, read_settings
from .sockets import parse_socket
from .state import active_model


def _as_list(value: Any) -> Any:
    return [] if value is None else [value] if isinstance(value, str) else value


def _off_is_none(value: Any) -> Any:
    if value is True:
        raise ValueError("give a number, or leave it empty")
    return None if value is False or value == "" else value


Score = Annotated[Annotated[float, Field(ge=THRESHOLD)] | None, BeforeValidator(_off_is_none)]


class Config(Strict):
    socket: str | None = None
    socket_group: str | None = None
    state_dir: Path = Field(default_factory=places.default_state_dir)
    model: Path | None = None
    workers: int = Field(default_factory=lambda: len(os.sched_getaffinity(0)), ge=1, le=256)
    reject_score: Score = None
    quarantine_score: Score = None
    copy_margin: Annotated[Annotated[float, Field(gt=0)] | None, BeforeValidator(_off_is_none)] = None
    quarantine_days: float = Field(30, gt=0)
    quarantine_max_mib: int = Field(2048, ge=1)
    labels_days: float = Field(730, gt=0)
    labels_max_mib: int = Field(2048, ge=1)
    release_via: str = "127.0.0.1:25"
    hand_in_dir: Path | None = None
    trusted_networks: Annotated[list[IPvAnyNetwork], BeforeValidator(_as_list)] = []
    authserv_ids: Annotated[list[str], BeforeValidator(_as_list)] = []
    deadline_seconds: float = Field(1.5, gt=0, le=60)
    on_failure: Literal["accept", "tempfail"] = "accept"
    max_waiting: int = Field(200, ge=0)
    max_buffered_mib: int = Field(512, ge=64)

    @property
    def keeps_mail(self) -> bool:
        return self.quarantine_score is not None or self.copy_margin is not None

    @property
    def hand_in_folder(self) -> Path | None:
        """The default folder is the service's alone: another store must not take its labels."""
        return self.hand_in_dir or (places.HAND_IN if self.state_dir == places.SERVICE_STATE else None)

    def model_in_use(self) -> Path | None:
        return self.model or active_model(self.state_dir)

    @model_validator(mode="after")
    def _quarantine_comes_first(self) -> "Config":
        if self.reject_score and self.quarantine_score and self.reject_score <= self.quarantine_score:
            raise ValueError("reject_score must be above quarantine_score, or nothing would be quarantined")
        return self

    @field_validator("release_via")
    @classmethod
    def _has_port(cls, value: str) -> str:
        if not re.fullmatch(r"[\w.:\[\]-]+:\d{1,5}", value):
            raise ValueError("write HOST:PORT, such as 127.0.0.1:25")
        return value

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
    for key in ("state_dir", "model", "hand_in_dir"):
        if path and values.get(key):  # Relative to the file, wherever the command is run.
            values[key] = path.parent / values[key].expanduser()
    return checked(values | {key: value for key, value in options.items() if value is not None}, Config, "command line")
