"""The settings, and where they and the state live by default. `conf/spamlens.yaml` explains each one."""

import grp
import os
import re
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator, Field, IPvAnyNetwork, field_validator, model_validator

from spamlens.errors import SpamlensError
from spamlens.verdict import CERTAIN, THRESHOLD

from . import places
from .lists import SenderList, ascii_domain
from .settings_file import Strict, checked, read_settings
from .sockets import InetSocket, UnixSocket, parse_socket
from .state import active_model

_DATABASE_URL = re.compile(r"postgres(ql)?(\+psycopg2?)?://([^@/]*@)?([\w.-]*|\[[\da-f:]+\])(:\d+)?/[^@]*")


def _as_list(value: Any) -> Any:
    return [] if value is None else [value] if isinstance(value, str) else value


def _off_is_none(value: Any) -> Any:
    if value is True:
        raise ValueError("give a number, or leave it empty")
    return None if value is False or value == "" else value


def _as_tag(value: Any) -> Any:
    if isinstance(value, list) and len(value) == 1:  # [SPAM] without quotes, which YAML takes for a list.
        value = f"[{value[0]}]"
    if isinstance(value, str) and not re.fullmatch(r"[ -~]{0,40}", value):
        raise ValueError("use at most 40 ASCII characters")
    return value.strip() if isinstance(value, str) else value or ""


Score = Annotated[Annotated[float, Field(ge=THRESHOLD)] | None, BeforeValidator(_off_is_none)]


Names = Annotated[list[str], BeforeValidator(_as_list)]


class Scores(Strict):
    """The thresholds, for the whole site or for one recipient domain."""

    SCORES: ClassVar = ("spam_score", "quarantine_score", "reject_score")

    spam_score: float = Field(THRESHOLD, gt=0, lt=CERTAIN)
    quarantine_score: Score = None
    reject_score: Score = None

    @model_validator(mode="after")
    def _quarantine_comes_first(self) -> "Scores":
        if self.reject_score and self.quarantine_score and self.reject_score <= self.quarantine_score:
            raise ValueError("reject_score must be above quarantine_score, or nothing would be quarantined")
        return self


class Config(Scores):
    socket: str | None = None
    socket_group: str | None = None
    spamd_socket: str | None = None
    spamd_tell: bool = False
    metrics_socket: str | None = None
    state_dir: Path = Field(default_factory=places.default_state_dir)
    database_url: str | None = Field(None, repr=False)
    model: Path | None = None
    workers: int = Field(default_factory=lambda: len(os.sched_getaffinity(0)), ge=1, le=256)
    domains: Annotated[dict[str, Scores], BeforeValidator(lambda value: value or {})] = {}
    subject_tag: Annotated[str, BeforeValidator(_as_tag)] = ""
    allow: Names = []
    allow_unverified: bool = False
    block: Names = []
    copy_margin: Annotated[Annotated[float, Field(gt=0)] | None, BeforeValidator(_off_is_none)] = None
    quarantine_days: float = Field(30, gt=0)
    quarantine_max_mib: int = Field(2048, ge=1)
    labels_days: float = Field(730, gt=0)
    labels_max_mib: int = Field(2048, ge=1)
    release_via: str = "127.0.0.1:25"
    hand_in_dir: Path | None = None
    trusted_networks: Annotated[list[IPvAnyNetwork], BeforeValidator(_as_list)] = []
    authserv_ids: Names = []
    deadline_seconds: float = Field(1.5, gt=0, le=60)
    on_failure: Literal["accept", "tempfail"] = "accept"
    max_waiting: int = Field(200, ge=0)
    max_buffered_mib: int = Field(512, ge=64)

    @property
    def address(self) -> UnixSocket | InetSocket:
        return parse_socket(self.socket or f"unix:{places.default_socket(self.state_dir)}")

    @property
    def release_address(self) -> tuple[str, int]:
        host, _, port = self.release_via.rpartition(":")
        return host.strip("[]"), int(port)

    @cached_property
    def allowed(self) -> SenderList:
        return SenderList(self.allow)

    @cached_property
    def blocked(self) -> SenderList:
        return SenderList(self.block)

    @property
    def allow_is_idle(self) -> bool:
        """Whether it lists senders who can never be verified."""
        return bool(self.allowed.names) and not (self.authserv_ids or self.allow_unverified)

    @property
    def holds_mail(self) -> bool:
        return any(scores.quarantine_score for scores in (self, *self.domains.values()))

    @property
    def uses_store(self) -> bool:
        """Whether the daemon does."""
        return bool(self.holds_mail or self.copy_margin or self.database_url)

    @property
    def hand_in_folder(self) -> Path | None:
        """The default folder is the service's alone: another store must not take its labels."""
        return self.hand_in_dir or (places.HAND_IN if self.state_dir == places.SERVICE_STATE else None)

    def model_in_use(self) -> Path | None:
        return self.model or active_model(self.state_dir)

    @field_validator("allow", "block")
    @classmethod
    def _entries_parse(cls, entries: list[str]) -> list[str]:
        SenderList(entries)
        return entries

    @field_validator("domains")
    @classmethod
    def _in_ascii(cls, domains: dict[str, Scores]) -> dict[str, Scores]:
        return {ascii_domain(name.lstrip("*@.")): scores for name, scores in domains.items()}

    @model_validator(mode="after")
    def _url_is_postgresql(self) -> "Config":
        # Checked here, where an error does not repeat the value and its password.
        if self.database_url and not _DATABASE_URL.fullmatch(self.database_url):
            raise ValueError(
                "write database_url like postgresql://USER:PASSWORD@HOST/DATABASE, with %40 for @ and %2F for /"
            )
        return self

    @field_validator("release_via")
    @classmethod
    def _has_port(cls, value: str) -> str:
        if not re.fullmatch(r"[\w.:\[\]-]+:\d{1,5}", value):
            raise ValueError("write HOST:PORT, such as 127.0.0.1:25")
        return value

    @field_validator("socket", "spamd_socket", "metrics_socket")
    @classmethod
    def _socket_parses(cls, value: str | None) -> str | None:
        return value and parse_socket(value) and value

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
    for key in ("socket", "spamd_socket", "metrics_socket"):
        if path and re.match(r"(unix|local):[^/]", values.get(key) or ""):
            raise SpamlensError(f"{path}: {key} cannot be {values[key]!r}: give the whole path, from /.")
    for key in ("state_dir", "model", "hand_in_dir"):
        if path and values.get(key):  # Relative to the file, wherever the command is run.
            values[key] = path.parent / os.path.expanduser(values[key])
    return checked(values | {key: value for key, value in options.items() if value is not None}, Config, "command line")
